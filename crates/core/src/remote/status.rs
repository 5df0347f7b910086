//! How linked records stand. They are read where they live, once in each transaction,
//! so nothing has to be synced, and nothing stored here can say that a decision still holds.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use cleo_model::Numbered;
use cleo_model::board::{Card, Hold};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::nexus::{ProjectName, Remote, RemoteLink, Sighting, Standing, Tie};
use cleo_model::task::{RelationType, Task, TaskStatus};

use super::projects;
use crate::calling::ReadWarnings;
use crate::decisions::cascade;
use crate::prelude::*;
use crate::tasks::hierarchy;

results! {
    pub struct LinkView {
        pub task_id: TaskId,
        pub tie: Tie,
        /// Like api:T012, by its present number and this machine's name for the project.
        pub target: String,
        pub project_id: Uid,
        pub target_uid: Uid,
        pub title: String,
        pub standing: Standing,
        /// Its status in words, or why that is not known.
        pub fate: String,
    }
}

#[derive(Clone)]
pub struct Seen {
    pub link: RemoteLink,
    pub sighting: Sighting,
}

impl Seen {
    pub fn id<Id: Numbered>(&self) -> Remote<Id> {
        let Sighting {
            project, number, ..
        } = &self.sighting;
        project.with(Id::from_number(*number))
    }

    /// Reads the store that the record was seen in.
    pub(crate) fn ask_its_project<T>(&self, read: impl FnMut(&Reader) -> Result<T>) -> Result<T> {
        projects::visit(&projects::named(&self.sighting.project)?, read)
    }

    pub fn view(&self) -> LinkView {
        let Self { link, sighting } = self;
        LinkView {
            task_id: link.task_id,
            tie: link.tie,
            target: match link.tie {
                Tie::DependsOn => self.id::<TaskId>().to_string(),
                Tie::RestsOn => self.id::<DecisionId>().to_string(),
            },
            project_id: link.project_id,
            target_uid: link.target_uid,
            title: sighting.title.clone(),
            standing: sighting.standing,
            fate: sighting.fate.clone(),
        }
    }

    fn hold(&self) -> Option<Hold> {
        let (standing, fate) = (self.sighting.standing, self.sighting.fate.clone());
        standing.holds_up().then(|| match self.link.tie {
            Tie::DependsOn => Hold::WaitsElsewhere {
                on: self.id(),
                fate,
            },
            Tie::RestsOn => Hold::PausedElsewhere {
                decision: self.id(),
                title: self.sighting.title.clone(),
                fate,
                has_ended: standing.has_ended(),
            },
        })
    }
}

/// What a transaction has seen, by the project's id and the record's uid.
#[derive(Default)]
struct Sightings(RefCell<BTreeMap<(Uid, Uid), Sighting>>);

pub fn look(db: &Reader, links: Vec<RemoteLink>) -> Vec<Seen> {
    let sightings = db.memo::<Sightings>();
    let mut known = sightings.0.borrow_mut();
    let mut unseen = BTreeMap::<Uid, BTreeMap<Uid, &RemoteLink>>::new();
    for link in links
        .iter()
        .filter(|link| !known.contains_key(&link.target()))
    {
        unseen
            .entry(link.project_id)
            .or_default()
            .insert(link.target_uid, link);
    }

    for (project, links) in unseen {
        // A project that has failed once is not waited for again.
        let mut earlier = known.range((project, Uid::nil())..=(project, Uid::max()));
        let failed = earlier.find_map(|(_, one)| Some((one.project.clone(), one.fault.clone()?)));
        let links: Vec<_> = links.into_values().collect();
        let sightings = failed.map_or_else(|| look_at(project, &links), Err);
        let sightings = sightings.unwrap_or_else(|(name, fault)| {
            ReadWarnings::add(db, fault.to_string());
            let unread = |link: &&RemoteLink| Sighting {
                fault: Some(fault.clone()),
                ..unknown(
                    &name,
                    link,
                    format!("cannot be checked, since {}", fault.message),
                )
            };
            links.iter().map(unread).collect()
        });
        known.extend(links.iter().map(|link| link.target()).zip(sightings));
    }

    let seen = |link: RemoteLink| {
        let sighting = known.get(&link.target())?.clone();
        Some(Seen { link, sighting })
    };
    links.into_iter().filter_map(seen).collect()
}

/// `links` are at least one, and all lead into this project.
fn look_at(project: Uid, links: &[&RemoteLink]) -> Result<Vec<Sighting>, (ProjectName, Error)> {
    let once_called = &links[0].project_name;
    let all = projects::registered().map_err(|error| (once_called.clone(), error))?;
    let Some(registration) = all.iter().find(|one| one.project_id == project) else {
        let is_anothers = all.iter().any(|one| one.name == *once_called);
        let cause = match is_anothers {
            true => format!(
                "the project that was linked as {once_called} is not registered; another has that name"
            ),
            false => format!("the project {once_called} is not registered"),
        };
        let fault = Code::NexusProjectNotFound.because(cause);
        let fix = "run `cleo nexus register NAME` in a clone of it";
        return Err((once_called.clone(), fault.fix(fix)));
    };

    let name = &registration.name;
    let read = |db: &Reader| links.iter().map(|link| look_up(db, name, link)).collect();
    projects::visit(registration, read).map_err(|error| (name.clone(), error))
}

fn unknown(project: &ProjectName, link: &RemoteLink, fate: String) -> Sighting {
    Sighting {
        project: project.clone(),
        number: link.target_number,
        title: link.title.clone(),
        standing: Standing::Unknown,
        fate,
        changed_at: link.created_at,
        fault: None,
    }
}

fn look_up(db: &Reader, project: &ProjectName, link: &RemoteLink) -> Result<Sighting> {
    let found = match link.tie {
        Tie::DependsOn => task_meant(db, link.target_uid)?
            .map(|task| of_task(db, project, task))
            .transpose()?,
        Tie::RestsOn => {
            let decision = db.decision_by_uid(link.target_uid)?;
            decision
                .map(|one| of_decision(db, project, one))
                .transpose()?
        }
    };
    let absent = || format!("is not in the registered copy of {project}");
    Ok(found.unwrap_or_else(|| unknown(project, link, absent())))
}

/// As at home, what waited for a superseded task waits for its replacement.
pub(super) fn task_meant(db: &Reader, uid: Uid) -> Result<Option<Task>> {
    let (mut meant, mut passed) = (db.task_by_uid(uid)?, BTreeSet::new());
    while let Some(old) = meant
        .as_ref()
        .filter(|task| task.status == TaskStatus::Superseded)
    {
        let mut edges = db.relations(&[old.id])?.into_iter();
        match edges.find(|edge| edge.kind == RelationType::Supersedes && edge.other_id == old.id) {
            Some(edge) if passed.insert(old.id) => meant = Some(db.task(edge.task_id)?),
            _ => break,
        }
    }
    Ok(meant)
}

fn of_task(db: &Reader, project: &ProjectName, task: Task) -> Result<Sighting> {
    let flags = db.open_flags_on([ItemId::Task(task.id)])?;
    let pause = flags.iter().find(|flag| flag.pauses);
    Ok(Sighting {
        project: project.clone(),
        number: task.id.number(),
        standing: match task.status.meets_dependency() && pause.is_none() {
            true => Standing::Met,
            false => Standing::Waiting,
        },
        fate: match pause {
            Some(flag) => format!(
                "is {}, and paused until {project}:{} is reconciled",
                task.status, flag.decision_id
            ),
            None => format!("is {}", task.status),
        },
        changed_at: task.updated_at,
        title: task.title,
        fault: None,
    })
}

fn of_decision(db: &Reader, project: &ProjectName, decision: Decision) -> Result<Sighting> {
    let successors = cascade::successors(db, decision.id)?;
    let names = joined(successors.iter().map(|one| project.with(one.name())));
    Ok(Sighting {
        project: project.clone(),
        number: decision.id.number(),
        standing: match decision.status {
            DecisionStatus::Accepted => Standing::Met,
            DecisionStatus::Superseded => Standing::Superseded,
            DecisionStatus::Deprecated => Standing::Deprecated,
            DecisionStatus::Proposed | DecisionStatus::Rejected => Standing::Unknown,
        },
        fate: match &decision.reason {
            _ if !names.is_empty() => format!("{names} superseded"),
            Some(reason) => format!("is {}: {reason}", decision.status),
            None => format!("is {}", decision.status),
        },
        changed_at: decision.updated_at.unwrap_or(decision.created_at),
        title: decision.title,
        fault: None,
    })
}

pub(crate) fn holds(db: &Reader, links: Vec<RemoteLink>) -> HashMap<TaskId, Vec<Hold>> {
    let mut holds = HashMap::<_, Vec<_>>::new();
    for seen in look(db, links) {
        if let Some(hold) = seen.hold() {
            holds.entry(seen.link.task_id).or_default().push(hold);
        }
    }
    holds
}

/// The refusal of work that another project holds up.
pub(crate) fn refusal(task: TaskId, hold: &Hold) -> Option<Error> {
    let (code, fix) = match hold {
        Hold::PausedElsewhere {
            decision,
            has_ended: true,
            ..
        } => (
            Code::CascadeFailed,
            format!(
                "ask a person to run `cleo reconcile {decision}`; `cleo next` lists other work"
            ),
        ),
        Hold::PausedElsewhere { decision, .. } => (
            Code::CascadeFailed,
            format!(
                "register an up-to-date clone of {}; if it is gone for good, a person can run `cleo reconcile {decision}`",
                decision.project
            ),
        ),
        Hold::WaitsElsewhere { on, .. } => (
            Code::DependencyError,
            format!(
                "{} must be finished in {} first; `cleo next` lists other work",
                on.id, on.project
            ),
        ),
        _ => return None,
    };
    Some(code.because(format!("{task} {hold}")).fix(fix))
}

/// Whether an ended decision flags a task in this status. As at home, what was given up is not.
pub(super) fn can_be_flagged(status: TaskStatus) -> bool {
    status == TaskStatus::Done || !status.is_terminal()
}

/// For some tasks, the links of each and of the tasks above it.
#[derive(Default)]
pub(crate) struct Ties(HashMap<TaskId, (TaskStatus, Vec<Seen>)>);

impl Ties {
    pub fn of(db: &Reader, tasks: &[Card]) -> Result<Self> {
        let mut ties = Self::default();
        if !db.has_remote_links()? {
            return Ok(ties);
        }
        let lineages = tasks.iter().map(|task| hierarchy::lineage(db, *task));
        let lineages = lineages.collect::<Result<Vec<_>>>()?;
        let ids = BTreeSet::from_iter(lineages.iter().flatten().map(|card| card.id));
        let mut own = HashMap::<_, Vec<_>>::new();
        for seen in look(db, db.remote_links_of(ids)?) {
            own.entry(seen.link.task_id).or_default().push(seen);
        }

        for (task, lineage) in tasks.iter().zip(lineages) {
            let mut targets = BTreeSet::new();
            let all = lineage
                .iter()
                .filter_map(|card| own.get(&card.id))
                .flatten();
            let distinct = all.filter(|seen| targets.insert(seen.link.target()));
            ties.0
                .insert(task.id, (task.status, distinct.cloned().collect()));
        }
        Ok(ties)
    }

    fn seen(&self, task: TaskId) -> impl Iterator<Item = &Seen> {
        self.0.get(&task).into_iter().flat_map(|(_, seen)| seen)
    }

    /// Its own.
    pub fn dependencies(&self, task: TaskId) -> Vec<Remote<TaskId>> {
        self.seen(task)
            .filter(|seen| seen.link.tie == Tie::DependsOn && seen.link.task_id == task)
            .map(Seen::id)
            .collect()
    }

    pub fn is_flagged(&self, task: TaskId) -> bool {
        self.0.get(&task).is_some_and(|(status, seen)| {
            can_be_flagged(*status) && seen.iter().any(|one| one.sighting.standing.has_ended())
        })
    }

    pub fn views(&self, task: TaskId) -> Vec<LinkView> {
        self.seen(task).map(Seen::view).collect()
    }
}
