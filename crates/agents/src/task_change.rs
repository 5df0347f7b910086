//! The decisions' rules, applied to a task's change as it is finished.

use std::path::Path;

use cleo_core::prelude::*;
use cleo_core::system::git;
use cleo_core::tasks::change_check::ChangeCheck;
use cleo_core::tasks::hand_in::live_try;
use cleo_model::digest;
use cleo_model::task::Task;

use super::judge;
use super::work::{Activity, Work};

pub struct TaskChange;

impl ChangeCheck for TaskChange {
    fn objections(&self, cx: &Mutation, task: &Task, root: &Path) -> Result<Vec<Error>> {
        let globs = judge::globs(cx.db)?;
        if globs.is_empty() || !git::is_repository(root) {
            return Ok(Vec::new());
        }
        let work = work_on(cx, task, root)?;
        if work.is_empty() {
            return Ok(Vec::new());
        }
        let key = format!(
            "changes {} {}",
            root.display(),
            digest::of_json(&(&work, &globs))
        );
        let root = root.to_owned();
        let changes = cx.unlocked(key, move || work.changes(&root, &globs, &|_| None))?;
        judge::objections_to_whole(cx, &changes)
    }
}

fn work_on(cx: &Mutation, task: &Task, root: &Path) -> Result<Work> {
    let (key, root) = (format!("work in {}", root.display()), root.to_owned());
    if let Some(open) = live_try(cx.db, task.id)? {
        let branch = open.integration_branch();
        return cx.unlocked(format!("{key} beside {branch}"), move || {
            Work::beside(&root, &branch)
        });
    }
    // The same for every task, so that a batch looks once.
    let activity = cx.unlocked(key, move || Activity::in_worktree(&root))?;
    Ok(match task.started_at {
        Some(start) => activity.since(start),
        None => activity.edits_since(task.created_at),
    })
}
