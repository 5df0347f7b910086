//! The checks of the merged work: the epic's, the policy's, and those given to the run.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use cleo_core::prelude::*;
use cleo_core::sharing::allowing;
use cleo_core::tasks::checks::{self, Trial};
use cleo_model::check::Check;
use cleo_model::task::Task;

use super::branches::Candidate;
use super::runner::Shared;
use super::standing::Obstacle;

pub(super) struct MergeChecks {
    pub names: Vec<String>,
    trial: Trial,
    /// By tree, how each check failed there.
    failures: Mutex<HashMap<String, Vec<Option<String>>>>,
}

impl MergeChecks {
    pub fn new(cx: &Query, epic: &Task, given: &[String]) -> Result<Self> {
        let mut all: Vec<_> = cx.db.policy()?.required_checks().collect();
        for check in &epic.checks {
            // The rest take a person's word, and hold the epic itself.
            let can_run = check.command.is_some() || !check.outputs.is_empty();
            if can_run && !all.contains(check) && !checks::is_waived(cx.db, epic, &check.name)? {
                all.push(check.clone());
            }
        }
        allowing::refuse_barred(cx, epic.id, &all)?;
        for command in given {
            let command = limits::prose("--check", command)?;
            if command.trim().is_empty() {
                return Err(Code::InvalidInput
                    .because("--check is empty")
                    .fix("give a shell line, like --check 'cargo test'"));
            }
            all.push(Check::new(&clipped(&command, 60), &command));
        }
        Ok(Self {
            names: all.iter().map(|check| check.name.clone()).collect(),
            trial: Trial::unexcused(cx, epic.id, all),
            failures: Mutex::default(),
        })
    }

    /// What the merge would break. A check that failed before may wait for a later task.
    pub fn broken_by(&self, shared: &Shared, merge: &Candidate) -> Result<Option<String>> {
        let after = self.failures_at(shared, &merge.commit)?;
        if after.iter().all(Option::is_none) {
            return Ok(None);
        }
        let before = self.failures_at(shared, &merge.tip)?;
        let mut pairs = before.into_iter().zip(after);
        Ok(pairs.find_map(|(before, after)| after.filter(|_| before.is_none())))
    }

    /// How checks fail on all that is merged.
    pub fn failing(&self, shared: &Shared) -> Result<Vec<String>> {
        if self.names.is_empty() {
            return Ok(Vec::new());
        }
        let at_tip = |tip: &str| self.failures_at(shared, tip);
        let failures = shared.branches.at_tip(&shared.place, at_tip)?;
        Ok(failures.into_iter().flatten().collect())
    }

    pub fn unmet(&self, shared: &Shared) -> Result<Vec<Obstacle>> {
        let epic = shared.settings.epic;
        let obstacle = |failure| Obstacle {
            tasks: vec![epic],
            why: format!("is not finished, since on the merged work {failure}"),
            command: format!("cleo add TITLE --parent {epic}"),
            needs_person: false,
        };
        Ok(self.failing(shared)?.into_iter().map(obstacle).collect())
    }

    /// Call it with merging locked.
    fn failures_at(&self, shared: &Shared, commit: &str) -> Result<Vec<Option<String>>> {
        if self.names.is_empty() {
            return Ok(Vec::new());
        }
        let tree = shared.branches.tree_of(commit)?;
        let mut known = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(failures) = known.get(&tree) {
            return Ok(failures.clone());
        }
        let root = shared.branches.check_out(&shared.place, commit)?;
        let failures: Vec<_> = self
            .trial
            .run_in(&root)
            .iter()
            .map(checks::failure)
            .collect();
        known.insert(tree, failures.clone());
        Ok(failures)
    }
}
