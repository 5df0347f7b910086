//! Making the links between tasks, once all have been taken.

use std::collections::{BTreeMap, HashSet};

use cleo_formats::trackers::{ForeignTask, Link, LinkKind};
use cleo_model::Numbered;
use cleo_model::decision::Decision;
use cleo_model::task::{Relation, RelationType, Task};

use super::arrival;
use super::graph::{Edge, Forest, Tangles};
use super::intake::Intake;
use super::kept::{self, Seen, UNLINKED};
use super::tally::{Outcome, Tally};
use crate::decisions::governing;
use crate::prelude::*;
use crate::tasks::{cycles, safeguards};

/// What one row asks of its task's links.
pub(super) struct Wanted {
    old_id: String,
    pub is_new: bool,
    /// Each with whether it is to be made. One that was made before is not: it may have been removed here.
    links: Vec<(Link, bool)>,
    /// Those that an earlier row had, and this one has not.
    dropped: Vec<Link>,
    had_unlinked: bool,
}

impl Wanted {
    pub fn of_new(row: &ForeignTask) -> Self {
        Self {
            is_new: true,
            ..Self::of_known(row, true, Vec::new(), Vec::new())
        }
    }

    pub fn of_known(
        row: &ForeignTask,
        is_news: bool,
        earlier: Vec<Link>,
        unlinked: Vec<Link>,
    ) -> Self {
        let unlinked: HashSet<_> = unlinked.iter().collect();
        let made: HashSet<_> = earlier
            .iter()
            .filter(|link| !unlinked.contains(link))
            .collect();
        let now: HashSet<_> = row.links.iter().collect();
        let is_due = |link| unlinked.contains(link) || is_news && !made.contains(link);
        let is_dropped = |link: &&Link| is_news && made.contains(link) && !now.contains(link);
        Self {
            old_id: row.old_id.clone(),
            is_new: false,
            links: row
                .links
                .iter()
                .map(|link| (link.clone(), is_due(link)))
                .collect(),
            dropped: earlier.iter().filter(is_dropped).cloned().collect(),
            had_unlinked: !unlinked.is_empty(),
        }
    }
}

fn kind_of(link: &Link) -> &'static str {
    match link.kind {
        LinkKind::ChildOf => "parents",
        LinkKind::DependsOn => "dependencies",
        _ => "relations",
    }
}

/// A link whose other end exists.
struct Due<'a> {
    edge: Edge,
    link: &'a Link,
}

struct Linker<'a> {
    cx: &'a Mutation<'a>,
    tally: &'a mut Tally,
    wanted: &'a BTreeMap<TaskId, Wanted>,
    unlinked: BTreeMap<TaskId, Vec<&'a Link>>,
    /// The tasks that hand down being governed.
    governed: HashSet<TaskId>,
    has_decisions: bool,
}

pub(super) fn make(intake: &mut Intake) -> Result<()> {
    let wanted = std::mem::take(&mut intake.wanted);
    let mut tally = std::mem::take(&mut intake.tally);
    let cx = intake.cx;
    let mut linker = Linker {
        cx,
        tally: &mut tally,
        wanted: &wanted,
        unlinked: BTreeMap::new(),
        governed: cx.db.governed_tasks()?.into_iter().collect(),
        has_decisions: cx.db.next_id::<Decision, DecisionId>()?.number() > 1,
    };

    let due = linker.resolve(intake)?;
    let (parents, others): (Vec<_>, Vec<_>) =
        (due.into_iter()).partition(|due| due.link.kind == LinkKind::ChildOf);
    let (dependencies, relations): (Vec<_>, Vec<_>) =
        (others.into_iter()).partition(|due| due.link.kind == LinkKind::DependsOn);

    if !parents.is_empty() || !dependencies.is_empty() {
        let (old_parents, old_dependencies) = (cx.db.all_parents()?, cx.db.all_dependencies()?);
        let tangles = Tangles::new(
            (old_parents.iter().copied()).chain(parents.iter().map(|due| due.edge)),
            (old_dependencies.iter().copied()).chain(dependencies.iter().map(|due| due.edge)),
        );
        linker.set_parents(parents, &old_parents, &tangles)?;
        linker.add_dependencies(dependencies, old_dependencies, &tangles)?;
    }
    relations.iter().try_for_each(|due| linker.relate(due))?;
    linker.keep_unlinked()?;

    intake.tally = tally;
    Ok(())
}

impl<'a> Linker<'a> {
    fn resolve(&mut self, intake: &Intake) -> Result<Vec<Due<'a>>> {
        let mut due = Vec::new();
        for (&id, wanted) in self.wanted {
            for link in &wanted.dropped {
                if let Some(other) = intake.task_called(&link.to)? {
                    self.remove(link, (id, other))?;
                }
            }
            let mut has_parent = false;
            for (link, is_due) in &wanted.links {
                let Some(other) = intake.task_called(&link.to)? else {
                    self.leave(id, link, Outcome::Dangling, "there is no such task");
                    continue;
                };
                let is_second =
                    link.kind == LinkKind::ChildOf && std::mem::replace(&mut has_parent, true);
                if other == id {
                    self.leave(id, link, Outcome::Skipped, "that is the task itself");
                } else if is_second {
                    self.leave(
                        id,
                        link,
                        Outcome::Skipped,
                        "a task has one parent, and this is its second",
                    );
                } else if *is_due {
                    due.push(Due {
                        edge: (id, other),
                        link,
                    });
                } else {
                    self.tally.count(kind_of(link), Outcome::Unchanged);
                }
            }
        }
        Ok(due)
    }

    fn remark(&mut self, id: TaskId, link: &Link, what: &str) {
        let old_id = self.wanted.get(&id).map_or("", |wanted| &wanted.old_id);
        let Link { kind, to } = link;
        self.tally
            .remark(format!("{old_id} ({id}) {kind} {to:.100}: {what}"));
    }

    fn leave(&mut self, id: TaskId, link: &'a Link, outcome: Outcome, why: &str) {
        self.remark(id, link, &format!("not linked: {why}"));
        self.tally.count(kind_of(link), outcome);
        self.unlinked.entry(id).or_default().push(link);
    }

    fn is_new(&self, id: TaskId) -> bool {
        self.wanted.get(&id).is_some_and(|wanted| wanted.is_new)
    }

    fn remove(&mut self, link: &Link, (id, other_id): Edge) -> Result<()> {
        let db = self.cx.db;
        match (link.kind, link.kind.relation()) {
            (_, Some(kind)) => db.remove_relation(Relation {
                task_id: id,
                kind,
                other_id,
            })?,
            (LinkKind::DependsOn, _) => db.remove_dependency(id, other_id)?,
            _ => {
                let task = db.task(id)?;
                if task.parent != Some(other_id) {
                    return Ok(());
                }
                if let Some(why) = safeguards::guard_against_import(db, &task)? {
                    self.remark(id, link, &format!("it stays there, because {why}"));
                    self.tally.count(kind_of(link), Outcome::Skipped);
                    return Ok(());
                }
                self.move_under(task, None)?;
            }
        }
        self.tally.count(kind_of(link), Outcome::Updated);
        Ok(())
    }

    /// From the top down, so that each task finds what its parent hands down.
    fn set_parents(
        &mut self,
        mut parents: Vec<Due<'a>>,
        old: &[Edge],
        tangles: &Tangles,
    ) -> Result<()> {
        let db = self.cx.db;
        let mut forest = Forest::new(old.iter().copied());
        parents.sort_by_key(|due| tangles.rank(due.edge.0));

        let all = parents.len() as u64;
        for (done, Due { edge, link }) in (1..).zip(parents) {
            (self.cx.caller.progress)("linking parents", done, all);
            let (task, parent) = (db.task(edge.0)?, edge.1);
            if task.parent == Some(parent) {
                self.tally.count(kind_of(link), Outcome::Unchanged);
                continue;
            }

            let mut obstacle = None;
            if tangles.may_loop(edge) {
                obstacle = cycle(cycles::check_parent(db, task.id, parent))?;
            }
            if obstacle.is_none() && !forest.has_room_for(edge) {
                obstacle = Some(format!(
                    "the hierarchy would be more than {} levels deep",
                    limits::HIERARCHY_DEPTH
                ));
            }
            if obstacle.is_none() && !self.is_new(task.id) {
                obstacle = safeguards::guard_against_import(db, &task)?.map(String::from);
            }
            match obstacle {
                Some(why) => self.leave(task.id, link, Outcome::Skipped, &why),
                None => {
                    forest.attach(edge);
                    self.move_under(task, Some(parent))?;
                    self.tally.count(kind_of(link), Outcome::Added);
                }
            }
        }
        Ok(())
    }

    fn move_under(&mut self, mut task: Task, parent: Option<TaskId>) -> Result<()> {
        let cx = self.cx;
        if !self.is_new(task.id) {
            governing::pin(cx, task.id, &task)?;
            task.version += 1;
        }
        task.parent = parent;
        self.inherit(&mut task, parent)?;
        cx.save(&task, Event::RecordImported, json!({"parent": parent}))?;
        if self.has_decisions {
            governing::inherit_flags(cx, &task, parent)?;
        }
        Ok(())
    }

    /// Makes the task governed if the other is, and says whether that changed it.
    fn inherit(&mut self, task: &mut Task, from: Option<TaskId>) -> Result<bool> {
        if !from.is_some_and(|from| self.governed.contains(&from)) || !self.governed.insert(task.id)
        {
            return Ok(false);
        }
        arrival::govern(task);
        // It is the import that changed the task, and the next one must not take it for an edit.
        if let Some(mut original) = self.cx.db.original(task.uid)? {
            let task = kept::task_digest(task);
            original.digest = Seen {
                task,
                ..Seen::of(&original)
            }
            .text();
            self.cx.db.update(&original)?;
        }
        Ok(task.governed)
    }

    fn add_dependencies(
        &mut self,
        mut dependencies: Vec<Due<'a>>,
        old: Vec<Edge>,
        tangles: &Tangles,
    ) -> Result<()> {
        let mut made: HashSet<_> = old.into_iter().collect();
        dependencies.sort_by_key(|due| tangles.rank(due.edge.0));

        let all = dependencies.len() as u64;
        for (done, Due { edge, link }) in (1..).zip(dependencies) {
            (self.cx.caller.progress)("linking dependencies", done, all);
            if !made.insert(edge) {
                self.tally.count(kind_of(link), Outcome::Unchanged);
                continue;
            }
            if tangles.may_loop(edge)
                && let Some(why) = cycle(cycles::check_dependency(self.cx.db, edge.0, edge.1))?
            {
                self.leave(edge.0, link, Outcome::Skipped, &why);
                continue;
            }
            self.cx.db.add_dependency(edge.0, edge.1)?;
            self.tally.count(kind_of(link), Outcome::Added);
        }
        Ok(())
    }

    fn relate(&mut self, due: &Due) -> Result<()> {
        let (cx, (task_id, other_id)) = (self.cx, due.edge);
        let kind = due.link.kind.relation().unwrap_or(RelationType::RelatesTo);
        if !cx.db.add_relation(Relation {
            task_id,
            kind,
            other_id,
        })? {
            self.tally.count(kind_of(due.link), Outcome::Unchanged);
            return Ok(());
        }
        self.tally.count(kind_of(due.link), Outcome::Added);

        if matches!(kind, RelationType::SpawnedFrom | RelationType::Supersedes) {
            let mut task = cx.db.task(task_id)?;
            let origin = Some(other_id)
                .filter(|_| kind == RelationType::SpawnedFrom && self.is_new(task_id));
            if self.inherit(&mut task, origin)? {
                cx.save(
                    &task,
                    Event::RecordImported,
                    json!({"spawnedFrom": other_id}),
                )?;
            }
            if self.has_decisions {
                governing::pin(cx, task_id, &cx.db.task(other_id)?)?;
                governing::inherit_flags(cx, &task, Some(other_id))?;
            }
        }
        Ok(())
    }

    fn keep_unlinked(&self) -> Result<()> {
        let db = self.cx.db;
        for (id, wanted) in self.wanted {
            let unlinked = self.unlinked.get(id);
            if unlinked.is_none() && !wanted.had_unlinked {
                continue;
            }
            if let Some(mut original) = db.original(db.task(*id)?.uid)? {
                match unlinked {
                    Some(links) => original.fields.insert(UNLINKED.into(), json!(links)),
                    None => original.fields.shift_remove(UNLINKED),
                };
                db.update(&original)?;
            }
        }
        Ok(())
    }
}

/// The cycle that a check found, in words.
fn cycle(checked: Result<()>) -> Result<Option<String>> {
    match checked {
        Err(error) if error.code == Code::CircularReference => Ok(Some(error.message)),
        other => other.map(|()| None),
    }
}
