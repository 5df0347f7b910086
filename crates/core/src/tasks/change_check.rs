//! Holding a task's change against the decisions' rules, which an extension knows how to do.

use std::path::Path;
use std::sync::OnceLock;

use cleo_model::task::{Task, TaskType};

use crate::prelude::*;

pub trait ChangeCheck: Sync {
    /// What the decisions forbid in the change that was made for the task in this worktree.
    fn objections(&self, cx: &Mutation, task: &Task, root: &Path) -> Result<Vec<Error>>;
}

pub(crate) static CHANGE_CHECK: OnceLock<&dyn ChangeCheck> = OnceLock::new();

/// An epic has no change but its tasks'.
pub(super) fn objections(cx: &Mutation, task: &Task, root: &Path) -> Result<Vec<Error>> {
    match CHANGE_CHECK.get() {
        Some(check) if task.kind != TaskType::Epic && !cx.is_rehearsal() => {
            check.objections(cx, task, root)
        }
        _ => Ok(Vec::new()),
    }
}
