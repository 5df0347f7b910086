//! Admitting changed tasks, with their edges and ledgers.

use std::collections::{HashMap, HashSet};

use cleo_model::approval::Action;
use cleo_model::ledger::{EntryType, LedgerEntry, OnTask};
use cleo_model::task::{Dependency, Relation, RelationType, Task, TaskStatus};
use cleo_store::{Changed, Changes};

use super::graph::Edge;
use super::objection::{only_a_person, sides};
use super::waiting::is_given_up;
use super::{Authority, Bar, Basis, Gate, Part, cycles, governance};
use crate::prelude::*;

/// What the gate needs of the changed tasks. It keeps none of an import's new ones whole.
#[derive(Default)]
pub(super) struct ChangedTasks {
    pub newly_governed: HashSet<TaskId>,
    inserted: HashSet<TaskId>,
    new_parents: Vec<Edge>,
    /// Before and after.
    edited: Vec<(Task, Task)>,
    made_here: Vec<Task>,
    imported: Vec<TaskId>,
}

impl ChangedTasks {
    pub fn of(changes: &Changes, authority: &Authority) -> Result<Self> {
        let mut tasks = Self::default();
        for change in changes.each::<Task>() {
            let change = change?;
            let (before, after) = sides(&change, Task::name)?;
            let id = after.id;
            let has_moved = before.is_none_or(|before| before.parent != after.parent);
            let parent = after.parent.filter(|_| has_moved);
            tasks.new_parents.extend(parent.map(|parent| (id, parent)));
            tasks.inserted.extend(before.is_none().then_some(id));
            if after.governed && before.is_some_and(|before| !before.governed) {
                tasks.newly_governed.insert(id);
            }
            match change.before.filter(|_| !authority.has_arrived(id)) {
                Some(before) => tasks.edited.extend(change.after.map(|it| (before, it))),
                None if authority.basis().is_history() => tasks.imported.push(id),
                None => tasks.made_here.extend(change.after),
            }
        }
        Ok(tasks)
    }
}

impl Gate<'_> {
    pub(super) fn admit_tasks(&self, tasks: &ChangedTasks) -> Result<()> {
        let dependencies = self.changes.of::<Dependency>()?;
        let waits = Vec::from_iter(added(&dependencies).map(|it| (it.task_id, it.depends_on_id)));
        cycles::check_edges(self.db, &tasks.new_parents, &waits, &tasks.inserted)?;

        for (before, after) in &tasks.edited {
            self.admit_change(before, after)?;
        }
        let mut origins = HashMap::<_, Vec<_>>::new();
        for edge in added(&self.changes.of::<Relation>()?) {
            if edge.kind == RelationType::SpawnedFrom {
                origins.entry(edge.task_id).or_default().push(edge.other_id);
            }
        }
        if self.rules.is_history() {
            self.admit_history(&tasks.imported, origins.into_keys())?;
        } else {
            for task in &tasks.made_here {
                self.admit_new(task, &origins.remove(&task.id).unwrap_or_default())?;
            }
            self.admit_ledger()?;
        }

        let removed = dependencies.iter().filter(|change| change.after.is_none());
        removed
            .filter_map(|change| change.before.as_ref())
            .try_for_each(|gone| self.admit_removal(gone))
    }

    fn admit_change(&self, before: &Task, after: &Task) -> Result<()> {
        for objection in self.rules.against_task(before, after)? {
            let is_lifted = match &objection.bar {
                Bar::Person(_) => self.is_approved(objection.part, after),
                // The order of work depends on the clock. A pause does not, and ends only by a person.
                Bar::Rule(rule) => {
                    self.only_acts
                        && objection.part == Part::Status
                        && rule.code != Code::CascadeFailed
                }
            };
            if !is_lifted {
                return Err(objection.refusal(after.id));
            }
        }

        // A file's rows come in any order, and those below may be yet to come.
        if self.rules.is_history() || !governance::reaches_below(self.db, before, after)? {
            return Ok(());
        }
        let below = self.rules.below(after.id)?;
        let heir = below.iter().find(|task| governance::is_heir(task));
        heir.map_or(Ok(()), |heir| Err(stays_plain(heir.id)))
    }

    fn is_approved(&self, part: Part, task: &Task) -> bool {
        let is_approval = task.needs_proof()
            && task.status == TaskStatus::Done
            && self.rules.basis != Basis::Rehearsal;
        let mut grants = self.authority.on_work(task.uid);
        grants.any(|grant| match part {
            Part::Status if is_approval => {
                grant.action == Action::ApproveTask && grant.hash == Some(task.content_hash())
            }
            Part::Status => matches!(grant.action, Action::MoveTask | Action::Reconcile),
            _ => grant.action == Action::LoosenTask,
        })
    }

    /// It is judged as if it had been made in its first status, and moved from there.
    fn admit_new(&self, task: &Task, origins: &[TaskId]) -> Result<()> {
        let sources = origins.iter().copied().chain(task.parent);
        if !task.governed && governance::is_due(self.db, task.kind, sources)? {
            return Err(stays_plain(task.id));
        }
        for origin in self.db.tasks_among(origins)? {
            if let Some(epic) = (self.rules).gate_left_behind(&origin, task.kind, task.parent)? {
                return Err(Code::LifecycleGateFailed
                    .because(format!(
                        "work that comes from {} stays under {epic}, which has not passed the gate to implementation",
                        origin.id
                    ))
                    .fix(format!("add it with --parent {epic}, or with --type discovery")));
            }
        }
        if task.status == task.first_status() {
            return Ok(());
        }
        let as_made = Task {
            status: task.first_status(),
            blocked_from: None,
            ..task.clone()
        };
        self.admit_change(&as_made, task)
    }

    /// Imported tasks may have any past. Those that are still open are work, and inherit like any.
    fn admit_history(&self, new: &[TaskId], split: impl Iterator<Item = TaskId>) -> Result<()> {
        let mut arrivals: HashSet<_> = new.iter().copied().collect();
        arrivals.extend(split.filter(|id| self.authority.has_arrived(*id)));
        if arrivals.is_empty() {
            return Ok(());
        }
        let came_along = |id| arrivals.contains(&id) || self.authority.has_arrived(id);
        let ids = Vec::from_iter(arrivals.iter().copied());
        let heirs = governance::heirs_among(self.db, &ids, came_along)?;
        heirs.first().map_or(Ok(()), |heir| Err(stays_plain(*heir)))
    }

    fn admit_removal(&self, gone: &Dependency) -> Result<()> {
        let (task, on) = (gone.task_id, gone.depends_on_id);
        let waiting = self.db.task(task)?;
        if is_given_up(waiting.status) {
            return Ok(());
        }
        let Some(why) = self.rules.guard_of_waiting_for(on)? else {
            return Ok(());
        };
        // What waited for a task that a person superseded waits for its replacement.
        let is_approved = (self.authority).allows(waiting.uid, Action::LoosenTask)
            || (self.authority).allows(self.db.task(on)?.uid, Action::MoveTask);
        match is_approved {
            true => Ok(()),
            false => Err(only_a_person(format!("free {task}, since {why}"))),
        }
    }

    /// The entries that open a gate. Imported ones are marked, and open none.
    fn admit_ledger(&self) -> Result<()> {
        for OnTask { task_id, body } in added(&self.changes.of::<OnTask<LedgerEntry>>()?) {
            let action = match body.decision_type {
                EntryType::Approval => Action::ApproveTask,
                _ if !body.waived_acceptance_checks.is_empty() => Action::WaiveCheck,
                _ => continue,
            };
            if !self.authority.allows(self.db.task(*task_id)?.uid, action) {
                return Err(only_a_person(format!("{action} {task_id}")));
            }
        }
        Ok(())
    }
}

fn added<T>(changes: &[Changed<T>]) -> impl Iterator<Item = &T> {
    let new = changes.iter().filter(|change| change.before.is_none());
    new.filter_map(|change| change.after.as_ref())
}

fn stays_plain(task: TaskId) -> Error {
    only_a_person(format!("leave {task} plain where work is governed"))
}
