//! Making the links between tasks, once all have been taken.

use std::collections::{BTreeMap, HashSet};

use cleo_core::admit::graph::{self, Edge};
use cleo_core::admit::{Objection, governance};
use cleo_core::decisions::governing;
use cleo_core::prelude::*;
use cleo_core::tasks::safeguards;
use cleo_formats::trackers::{ForeignLink, LinkKind};
use cleo_model::Numbered;
use cleo_model::decision::Decision;
use cleo_model::origin::UNLINKED;
use cleo_model::task::{Relation, RelationType, Task};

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
        has_decisions: cx.db.next_id::<Decision, DecisionId>()?.number() > 1,
    };

    let due = linker.resolve(intake)?;
    let (parents, others): (Vec<_>, Vec<_>) =
        (due.into_iter()).partition(|due| due.link.kind == LinkKind::ChildOf);
    let (dependencies, relations): (Vec<_>, Vec<_>) =
        (others.into_iter()).partition(|due| due.link.kind == LinkKind::DependsOn);

    // A task that was here already is judged on its own, where the new ones have their places.
    let (of_new, of_known): (Vec<_>, Vec<_>) =
        (parents.into_iter()).partition(|due| linker.is_new(due.edge.0));
    linker.set_parents(of_new)?;
    if !of_known.is_empty() {
        linker.govern_heirs()?;
        linker.set_parents(of_known)?;
    }
    linker.add_dependencies(dependencies)?;
    relations.iter().try_for_each(|due| linker.relate(due))?;
    linker.govern_heirs()?;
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
        let bar = match (link.kind, link.kind.relation()) {
            (_, Some(kind)) => {
                db.delete(&Relation {
                    task_id: id,
                    kind,
                    other_id,
                })?;
                None
            }
            (LinkKind::DependsOn, _) if db.dependencies_of(&[id])?.contains(&(id, other_id)) => {
                let guard = self.cx.rules().guard_of_waiting_for(other_id)?;
                if guard.is_none() {
                    db.remove_dependency(id, other_id)?;
                    self.cx.admit()?;
                }
                guard
            }
            (LinkKind::ChildOf, _) if db.task(id)?.parent == Some(other_id) => {
                self.move_under(id, None)?
            }
            _ => return Ok(()),
        };
        match bar {
            Some(why) => {
                self.remark(id, link, &format!("it stays so, because {why}"));
                self.tally.count(kind_of(link), Outcome::Skipped);
            }
            None => self.tally.count(kind_of(link), Outcome::Updated),
        }
        Ok(())
    }

    fn set_parents(&mut self, parents: Vec<Due<'a>>) -> Result<()> {
        if parents.is_empty() {
            return Ok(());
        }
        let parents = self.without_made(parents, self.cx.db.all_parents()?);
        let edges = Vec::from_iter(parents.iter().map(|due| due.edge));
        let mut done = 0;
        graph::sift_parents(self.cx.db, &edges, |place, bar| {
            done += 1;
            (self.cx.caller.progress)("linking parents", done, edges.len() as u64);
            let Due { edge, link } = parents[place];
            let bar = match bar {
                Some(bar) => Some(bar.message),
                None => self.move_under(edge.0, Some(edge.1))?,
            };
            match &bar {
                Some(why) => self.leave(edge.0, link, Outcome::Skipped, why),
                None => self.tally.count(kind_of(link), Outcome::Added),
            }
            Ok(bar.is_none())
        })
    }

    /// Counts the edges that exist already, and gives each of the others once.
    fn without_made(&mut self, mut due: Vec<Due<'a>>, made: Vec<Edge>) -> Vec<Due<'a>> {
        let mut made: HashSet<_> = made.into_iter().collect();
        due.retain(|due| {
            let is_new = made.insert(due.edge);
            if !is_new {
                self.tally.count(kind_of(due.link), Outcome::Unchanged);
            }
            is_new
        });
        due
    }

    /// Says why not, if a rule keeps the task where it is.
    fn move_under(&self, id: TaskId, parent: Option<TaskId>) -> Result<Option<String>> {
        let (cx, is_known) = (self.cx, !self.is_new(id));
        let before = cx.db.task(id)?;
        let mut task = Task {
            parent,
            ..before.clone()
        };
        if is_known {
            governance::inherit(cx.db, &before, &mut task)?;
            if let Some(why) =
                (cx.rules().against_task(&before, &task)?.first()).map(Objection::why)
            {
                return Ok(Some(why));
            }
            governing::pin(cx, id, &before)?;
            task.version += 1;
        }
        cx.save(&task, Event::RecordImported, json!({"parent": parent}))?;
        if task.governed != before.governed {
            self.remember(&task)?;
        }
        if is_known {
            if governance::reaches_below(cx.db, &before, &task)? {
                safeguards::govern_below(cx, id)?;
            }
            cx.admit()?;
        }
        if self.has_decisions {
            governing::inherit_flags(cx, &task, parent)?;
        }
        Ok(None)
    }

    /// No other tracker knows of a person who made a task plain, so none is exempt.
    fn govern_heirs(&self) -> Result<()> {
        let new = self.wanted.keys().copied().filter(|id| self.is_new(*id));
        for id in governance::heirs_among(self.cx.db, &Vec::from_iter(new), |_| false)? {
            let mut task = self.cx.db.task(id)?;
            governance::govern(&mut task);
            (self.cx).save(&task, Event::RecordImported, json!({"governed": true}))?;
            self.remember(&task)?;
        }
        Ok(())
    }

    /// It is the import that changed the task, and the next one must not take it for an edit.
    fn remember(&self, task: &Task) -> Result<()> {
        let Some(mut original) = self.cx.db.original(task.uid)? else {
            return Ok(());
        };
        original.digest = Seen {
            task: kept::task_digest(task),
            ..Seen::of(&original)
        }
        .text();
        self.cx.db.update(&original)
    }

    fn add_dependencies(&mut self, dependencies: Vec<Due<'a>>) -> Result<()> {
        if dependencies.is_empty() {
            return Ok(());
        }
        let db = self.cx.db;
        let dependencies = self.without_made(dependencies, db.all_dependencies()?);
        let edges = Vec::from_iter(dependencies.iter().map(|due| due.edge));
        let cycles = graph::cycles_among(db, &edges)?;

        for (place, Due { edge, link }) in dependencies.into_iter().enumerate() {
            (self.cx.caller.progress)("linking dependencies", place as u64, edges.len() as u64);
            match cycles.get(&place) {
                Some(cycle) => self.leave(edge.0, link, Outcome::Skipped, &cycle.message),
                None => {
                    db.add_dependency(edge.0, edge.1)?;
                    self.tally.count(kind_of(link), Outcome::Added);
                }
            }
        }
        Ok(())
    }

    fn relate(&mut self, due: &Due) -> Result<()> {
        let (cx, (task_id, other_id)) = (self.cx, due.edge);
        let kind = due.link.kind.relation().unwrap_or(RelationType::RelatesTo);
        if !cx.db.insert_if_new(&Relation {
            task_id,
            kind,
            other_id,
        })? {
            self.tally.count(kind_of(due.link), Outcome::Unchanged);
            return Ok(());
        }
        self.tally.count(kind_of(due.link), Outcome::Added);

        let is_split = matches!(kind, RelationType::SpawnedFrom | RelationType::Supersedes);
        if is_split && self.has_decisions {
            governing::pin(cx, task_id, &cx.db.task(other_id)?)?;
            governing::inherit_flags(cx, &cx.db.task(task_id)?, Some(other_id))?;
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
