//! Making the links between tasks, once all have been taken.

use std::collections::{BTreeMap, HashSet};

use cleo_core::decisions::governing;
use cleo_core::prelude::*;
use cleo_core::tasks::graph::{Edge, Forest, Waiting};
use cleo_core::tasks::safeguards;
use cleo_formats::trackers::{ForeignLink, LinkKind};
use cleo_model::Numbered;
use cleo_model::decision::Decision;
use cleo_model::origin::UNLINKED;
use cleo_model::task::{Relation, RelationType, Task};

use super::arrival;
use super::intake::Intake;
use super::kept::{self, Seen};
use super::tally::{IntakeReport, Outcome};
use super::wanted::Wanted;

fn kind_of(link: &ForeignLink) -> &'static str {
    match link.kind {
        LinkKind::ChildOf => "parents",
        LinkKind::DependsOn => "dependencies",
        _ => "relations",
    }
}

/// A link whose other end exists.
struct Due<'a> {
    edge: Edge,
    link: &'a ForeignLink,
}

struct Linker<'a> {
    cx: &'a Mutation<'a>,
    tally: &'a mut IntakeReport,
    wanted: &'a BTreeMap<TaskId, Wanted>,
    unlinked: BTreeMap<TaskId, Vec<&'a ForeignLink>>,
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

    linker.set_parents(parents)?;
    linker.add_dependencies(dependencies)?;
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

    fn remark(&mut self, id: TaskId, link: &ForeignLink, what: &str) {
        let old_id = self.wanted.get(&id).map_or("", |wanted| &wanted.old_id);
        let ForeignLink { kind, to } = link;
        self.tally
            .remark(format!("{old_id} ({id}) {kind} {to:.100}: {what}"));
    }

    fn leave(&mut self, id: TaskId, link: &'a ForeignLink, outcome: Outcome, why: &str) {
        self.remark(id, link, &format!("not linked: {why}"));
        self.tally.count(kind_of(link), outcome);
        self.unlinked.entry(id).or_default().push(link);
    }

    fn is_new(&self, id: TaskId) -> bool {
        self.wanted.get(&id).is_some_and(|wanted| wanted.is_new)
    }

    fn remove(&mut self, link: &ForeignLink, (id, other_id): Edge) -> Result<()> {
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
    fn set_parents(&mut self, parents: Vec<Due<'a>>) -> Result<()> {
        if parents.is_empty() {
            return Ok(());
        }
        let db = self.cx.db;
        let mut waiting = Waiting::of_store(db)?;
        for (place, due) in (0..).zip(&parents) {
            waiting.add_parent(due.edge, Some(place));
        }
        let mut cycles = waiting.cut_cycles();
        let mut parents: Vec<_> = (0..).zip(parents).collect();
        parents.sort_by_cached_key(|(_, due)| waiting.rank(due.edge.0));
        drop(waiting);

        let mut forest = Forest::new(db.all_parents()?.into_iter());
        let all = parents.len() as u64;
        for (done, (place, Due { edge, link })) in (1..).zip(parents) {
            (self.cx.caller.progress)("linking parents", done, all);
            let (task, parent) = (db.task(edge.0)?, edge.1);
            if task.parent == Some(parent) {
                self.tally.count(kind_of(link), Outcome::Unchanged);
                continue;
            }

            let mut obstacle = cycles.remove(&place);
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

    fn add_dependencies(&mut self, dependencies: Vec<Due<'a>>) -> Result<()> {
        if dependencies.is_empty() {
            return Ok(());
        }
        let db = self.cx.db;
        let mut waiting = Waiting::of_store(db)?;
        for (place, due) in (0..).zip(&dependencies) {
            waiting.add_dependency(due.edge, Some(place));
        }
        let mut cycles = waiting.cut_cycles();
        drop(waiting);

        let mut made: HashSet<_> = db.all_dependencies()?.into_iter().collect();
        let all = dependencies.len() as u64;
        for (place, Due { edge, link }) in (0..).zip(dependencies) {
            (self.cx.caller.progress)("linking dependencies", place.into(), all);
            if !made.insert(edge) {
                self.tally.count(kind_of(link), Outcome::Unchanged);
            } else if let Some(cycle) = cycles.remove(&place) {
                self.leave(edge.0, link, Outcome::Skipped, &cycle);
            } else {
                db.add_dependency(edge.0, edge.1)?;
                self.tally.count(kind_of(link), Outcome::Added);
            }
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
