//! What stands behind a change, beside its rows.

use std::collections::{HashMap, HashSet};

use cleo_model::approval::{Action, Level, Role, Statement};
use cleo_model::task::Task;
use cleo_store::Changes;

use crate::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Basis {
    /// Work that is done here and now.
    #[default]
    Work,
    /// The same, with checks supposed to pass. It is never committed.
    Rehearsal,
    /// Rows from a file. A record that is new here may have any past.
    History,
    /// The same, as the remote's default branch has them: what it shows of finished checks counts.
    DefaultBranch,
}

impl Basis {
    pub fn is_history(self) -> bool {
        matches!(self, Self::History | Self::DefaultBranch)
    }
}

#[derive(Default)]
pub struct Authority {
    basis: Basis,
    acts: Vec<(Action, Level)>,
    grants: HashMap<Uid, Vec<Grant>>,
    /// The tasks that earlier steps of the same import brought. They still count as new.
    arrived: HashSet<TaskId>,
}

/// What an approval says of one record.
pub(super) struct Grant {
    pub action: Action,
    pub level: Level,
    pub role: Role,
    pub hash: Option<String>,
}

impl Authority {
    pub fn new(basis: Basis) -> Self {
        Self {
            basis,
            ..Self::default()
        }
    }

    pub fn basis(&self) -> Basis {
        self.basis
    }

    pub fn add_approval(&mut self, statement: &Statement, level: Level) {
        let action = statement.action;
        self.acts.push((action, level));
        for subject in &statement.subjects {
            self.grants.entry(subject.uid).or_default().push(Grant {
                action,
                level,
                role: subject.role,
                hash: subject.hash.clone(),
            });
        }
    }

    /// For a step that has been admitted.
    pub fn add_arrivals(&mut self, changes: &Changes) -> Result<()> {
        if self.basis.is_history() {
            for task in changes.each::<Task>() {
                let task = task?;
                let new = task.after.filter(|_| task.before.is_none());
                self.arrived.extend(new.map(|task| task.id));
            }
        }
        Ok(())
    }

    pub(super) fn has_arrived(&self, task: TaskId) -> bool {
        self.arrived.contains(&task)
    }

    pub(super) fn acts(&self) -> &[(Action, Level)] {
        &self.acts
    }

    pub(super) fn has(&self, action: Action) -> bool {
        self.acts.iter().any(|(given, _)| *given == action)
    }

    /// Also those whose signature came in a file.
    pub(super) fn on_decision(&self, decision: Uid) -> impl Iterator<Item = &Grant> {
        self.grants.get(&decision).into_iter().flatten()
    }

    /// Of another clone's rulings, only a reconciliation frees work here.
    pub(super) fn on_work(&self, item: Uid) -> impl Iterator<Item = &Grant> {
        self.on_decision(item)
            .filter(|grant| !self.basis.is_history() || grant.action == Action::Reconcile)
    }

    pub(super) fn allows(&self, item: Uid, action: Action) -> bool {
        self.on_work(item).any(|grant| grant.action == action)
    }
}
