//! When only a person may free a task from what it waits for: when that is guarded work, or needs some.

use std::collections::HashSet;

use cleo_model::board::{Card, Hold};
use cleo_model::nexus::{Standing, Tie};
use cleo_model::task::{Task, TaskStatus};

use super::{Basis, Rules};
use crate::prelude::*;
use crate::remote::status::{self, Seen};
use crate::tasks::hierarchy;

/// Whether checks that are yet to pass guard a task.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checks {
    Guard,
    /// They may have passed in the store that a file comes from.
    MayHavePassed,
}

/// Only a person brings such a task back, so it is freed from nothing.
pub(super) fn is_given_up(status: TaskStatus) -> bool {
    status.is_terminal() && status != TaskStatus::Done
}

impl Rules<'_> {
    /// Why only a person may free what waits for this task, if that is so.
    pub fn guard_of_waiting_for(&self, awaited: TaskId) -> Result<Option<String>> {
        let guarded = self.guarded_work(vec![awaited], Checks::Guard)?;
        Ok(guarded.map(|(id, why)| match id == awaited {
            true => format!("it waits for {id}, which {why}"),
            false => format!("it waits for {awaited}, and so for {id}, which {why}"),
        }))
    }

    /// The same for a link to another project, whose task is judged there. The gate cannot ask this.
    pub fn guard_of_waiting_elsewhere(&self, seen: &Seen) -> Result<Option<String>> {
        let on = seen.id::<TaskId>();
        Ok(match seen.sighting.standing {
            standing if seen.link.tie != Tie::DependsOn || !standing.holds_up() => None,
            Standing::Unknown => Some(format!("it waits for {on}, which {}", seen.sighting.fate)),
            _ => {
                let judge = |db: &Reader| Rules::new(db, Basis::Work).guard_of_waiting_for(on.id);
                let guard = seen.ask_its_project(judge)?;
                guard.map(|why| format!("in {} {why}", on.project))
            }
        })
    }

    /// Whether giving up this task would free other work from guarded work that it waits for.
    pub(super) fn passes_on_a_guard(&self, task: &Task) -> Result<bool> {
        let lineage = hierarchy::lineage(self.db, task)?;
        if !self.is_any_awaited(&Vec::from_iter(lineage.iter().map(|card| card.id)))? {
            return Ok(false);
        }
        let mut awaited = Vec::new();
        for hold in self.holds(task)? {
            match hold {
                Hold::Waits { on, .. } => awaited.push(on),
                Hold::WaitsElsewhere { .. } => return Ok(true),
                _ => {}
            }
        }
        Ok(self.guarded_work(awaited, Checks::Guard)?.is_some())
    }

    /// Why only a person may take a task out from under these, for what they wait for elsewhere or
    /// for what waits for them.
    pub(super) fn guard_of_leaving(&self, task: TaskId, left: &[TaskId]) -> Result<Option<String>> {
        if self.sees_other_projects {
            for seen in status::look(self.db, self.db.remote_links_of(left.iter().copied())?) {
                if let Some(why) = self.guard_of_waiting_elsewhere(&seen)? {
                    return Ok(Some(why));
                }
            }
        }
        if !self.is_any_awaited(left)? {
            return Ok(None);
        }
        let guarded = self.guarded_work(vec![task], Checks::Guard)?;
        Ok(guarded.map(|(id, why)| format!("other work waits for {id}, which {why}")))
    }

    fn is_any_awaited(&self, tasks: &[TaskId]) -> Result<bool> {
        let waiting = self.db.dependencies_on(tasks)?.into_iter();
        let waiting = self.db.cards(&Vec::from_iter(waiting.map(|(id, _)| id)))?;
        Ok(waiting.iter().any(|card| !is_given_up(card.status)))
    }

    /// The nearest guarded task among these, the open ones below them, and all that those wait for.
    pub(super) fn guarded_work(
        &self,
        mut next: Vec<TaskId>,
        checks: Checks,
    ) -> Result<Option<(TaskId, String)>> {
        let mut seen: HashSet<_> = next.iter().copied().collect();
        while !next.is_empty() {
            let mut tasks = self.db.tasks_among(&std::mem::take(&mut next))?;
            tasks.retain(|task| task.status != TaskStatus::Cancelled);
            let board = (self.surroundings(tasks.iter().map(Card::from).collect())?).board;

            let mut unfinished = Vec::new();
            for task in &tasks {
                let holds = board.holds(task.id);
                if let Some(why) = guard(task, &holds, checks) {
                    return Ok(Some((task.id, why)));
                }
                if task.status != TaskStatus::Done {
                    unfinished.push(task.id);
                    next.extend(holds.iter().filter_map(|hold| match hold {
                        Hold::Waits { on, .. } => Some(*on),
                        _ => None,
                    }));
                }
            }
            let below = hierarchy::generations(self.db, &unfinished)?.concat();
            let open = below.iter().filter(|card| !card.status.is_terminal());
            next.extend(open.map(|card| card.id));
            next.retain(|id| seen.insert(*id));
        }
        Ok(None)
    }
}

fn guard(task: &Task, holds: &[Hold], checks: Checks) -> Option<String> {
    let elsewhere = |hold: &&Hold| matches!(hold, Hold::WaitsElsewhere { .. });
    if holds.iter().any(Hold::is_pause) {
        Some("is paused".into())
    } else if task.status == TaskStatus::Done {
        None
    } else if task.governed {
        Some("is governed".into())
    } else if checks == Checks::Guard && !task.checks.is_empty() {
        Some("has checks to pass".into())
    } else {
        holds.iter().find(elsewhere).map(ToString::to_string)
    }
}
