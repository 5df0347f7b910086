//! What depends on a task, a specification, a decision or a path.

use std::collections::HashMap;

use cleo_core::code::{links, reach};
use cleo_core::decisions::cascade::{self, Item};
use cleo_core::decisions::governing;
use cleo_core::prelude::*;
use cleo_core::tasks::{blockers, board};
use cleo_model::paths::Governed;
use cleo_store::TaskFilter;

use super::target::{RecordId, from_root};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&IMPACT];

pub const IMPACT: Operation<ImpactOf, Impact> =
    Operation::query("reason.impact", Tier::Lifecycle, impact)
        .help("What depends on a task, specification, decision or path, nearest first")
        .example(r#"{"target":"ADR-001"}"#);

params! {
    pub struct ImpactOf {
        /// An id or a path.
        #[serde(alias = "taskId", alias = "decisionId", alias = "path")]
        pub target: String,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Impact {
        pub target: String,
        /// The paths that a decision governs.
        pub governs: Vec<String>,
        /// The files that cite a decision, or that it names.
        pub cited: Vec<String>,
        #[serde(flatten)]
        pub affected: Page<Affected>,
    }

    pub struct Affected {
        pub id: RecordId,
        pub title: String,
        pub status: String,
        pub because: String,
        /// 1 if it depends on the target directly.
        pub distance: usize,
    }
}

/// A record that is affected, before its title is read.
pub(super) struct Reached {
    pub id: RecordId,
    pub because: String,
    pub distance: usize,
}

impl Reached {
    pub fn directly(id: RecordId, because: impl ToString) -> Self {
        Self {
            id,
            because: because.to_string(),
            distance: 1,
        }
    }
}

fn impact(cx: &Query, args: ImpactOf) -> Result<Impact> {
    let (db, window) = (cx.db, window(args.limit, args.offset)?);
    let given = limits::line("target", &args.target)?;
    let record = match given.parse() {
        _ if cx.project.root.join(&given).exists() => None,
        Ok(id) => Some(id),
        Err(_) => cleo_core::calling::current_id(db, &given)?.and_then(|id| id.parse().ok()),
    };

    let (mut governs, mut cited) = (Vec::new(), Vec::new());
    let (target, mut reached) = match record {
        Some(RecordId::Task(id)) => {
            let parts = open_tasks(db, vec![id], format!("is part of {id}"), Some(id))?;
            (db.task(id)?.name(), parts)
        }
        Some(RecordId::Spec(id)) => {
            let of_spec = TaskFilter {
                spec: Some(id),
                ..TaskFilter::default()
            };
            let tasks = open_tasks(db, db.task_ids(&of_spec)?, format!("comes from {id}"), None)?;
            (format!("{id} \"{}\"", db.spec(id)?.title), tasks)
        }
        Some(RecordId::Decision(id)) => {
            let decision = db.decision(id)?;
            governs.clone_from(&decision.governs);
            cited = reach::files_citing(cx, id)?;
            let rests = |item: Item| Reached::directly(item.id.into(), format!("rests on {id}"));
            let items = cascade::resting_on(cx, &decision)?.into_iter();
            (decision.name(), items.map(rests).collect())
        }
        None => {
            let path = from_root(cx, &given);
            let reached = on_path(cx, &path)?;
            (
                if path.is_empty() {
                    "the project".into()
                } else {
                    path
                },
                reached,
            )
        }
    };

    let own = record.and_then(task_in);
    let tasks = reached.iter().filter_map(|near| task_in(near.id));
    let tasks: Vec<_> = own.into_iter().chain(tasks).collect();
    let mut waiting: Vec<_> = (blockers::waiting_for(&board::whole(db)?, &tasks).into_iter())
        .map(|waiter| Reached {
            id: RecordId::Task(waiter.id),
            because: waiter.hold.to_string(),
            distance: waiter.distance + usize::from(own.is_none()),
        })
        .collect();
    reached.append(&mut waiting);

    Ok(Impact {
        target,
        governs,
        cited,
        affected: described(db, reached, window)?,
    })
}

fn task_in(id: RecordId) -> Option<TaskId> {
    match id {
        RecordId::Task(id) => Some(id),
        _ => None,
    }
}

/// The open ones among the tasks and their offspring.
fn open_tasks(
    db: &Reader,
    roots: Vec<TaskId>,
    because: String,
    except: Option<TaskId>,
) -> Result<Vec<Reached>> {
    let cards = db.cards(&cascade::with_offspring(db, roots)?)?.into_iter();
    Ok(cards
        .filter(|card| !card.status.is_terminal() && Some(card.id) != except)
        .map(|card| Reached::directly(RecordId::Task(card.id), &because))
        .collect())
}

fn on_path(cx: &Query, path: &str) -> Result<Vec<Reached>> {
    let paths = [path.to_owned()];
    let governing = governing::by_files(cx.db, &paths)?;
    let linked = links::of_paths(cx, &paths, &governing)?.into_iter();
    let linked = linked.filter(|link| link.is_confident && cx.project.root.join(path).exists());
    let decisions = governing.iter().map(|id| (*id, "governs it"));
    let mut reached: Vec<_> = decisions
        .chain(linked.map(|link| (link.id, link.tie.reason())))
        .map(|(id, because)| Reached::directly(RecordId::Decision(id), because))
        .collect();

    let place = Governed::new(&paths);
    let mut tasks = cx.db.files_of_open_tasks()?;
    tasks.sort();
    for (task, files) in tasks {
        let file = files.iter().find(|file| place.overlaps(file));
        reached.extend(
            file.map(|file| Reached::directly(RecordId::Task(task), format!("names {file}"))),
        );
    }

    if reached.is_empty() && !cx.project.root.join(path).exists() {
        return Err(Code::NotFound
            .because(format!("{path:.200} is no id, and no file of the project"))
            .fix("give an id like T001 or ADR-001, or a path"));
    }
    Ok(reached)
}

/// One page of them, with titles and statuses.
pub(super) fn described(db: &Reader, all: Vec<Reached>, window: Window) -> Result<Page<Affected>> {
    Page::cut(all, window).convert(|page| {
        let ids: Vec<_> = page.iter().filter_map(|one| task_in(one.id)).collect();
        let tasks = db.tasks_among(&ids)?.into_iter();
        let mut tasks: HashMap<_, _> = tasks
            .map(|task| (task.id, (task.title, task.status.to_string())))
            .collect();

        let affected = |one: Reached| {
            let (title, status) = match one.id {
                RecordId::Task(id) => tasks.remove(&id).unwrap_or_default(),
                RecordId::Spec(id) => db.spec(id).map(|it| (it.title, it.status.to_string()))?,
                RecordId::Decision(id) => db
                    .decision(id)
                    .map(|it| (it.title, it.status.to_string()))?,
            };
            Ok(Affected {
                id: one.id,
                title,
                status,
                because: one.because,
                distance: one.distance,
            })
        };
        page.into_iter().map(affected).collect()
    })
}
