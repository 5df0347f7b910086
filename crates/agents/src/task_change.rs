//! The decisions' rules, applied to a task's change as it is finished.

use std::path::Path;

use cleo_check::Extent;
use cleo_core::calling::Cleo;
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
        if !git::is_repository(root) || !cx.db.has_decisions()? {
            return Ok(Vec::new());
        }
        let (key, place) = (format!("work in {}", root.display()), root.to_owned());
        if let Some(open) = live_try(cx.db, task.id)? {
            let branch = open.integration_branch();
            let key = format!("{key} beside {branch}");
            let work = cx.unlocked(key, move || Work::beside(&place, &branch))?;
            return judged(cx, work, root, Extent::Task);
        }
        // The same for every task, so that a batch looks once.
        let activity = cx.unlocked(key, move || Activity::in_worktree(&place))?;
        for objection in judged(cx, activity.ahead_of(task), root, Extent::Turn)? {
            let (id, cause) = (task.id, objection.message);
            cx.warn(format!(
                "edited before {id} was started, and not counted: {cause}"
            ));
        }
        judged(cx, activity.on_task(task), root, Extent::Task)
    }
}

fn judged(cx: &Mutation, work: Work, root: &Path, extent: Extent) -> Result<Vec<Error>> {
    if work.is_empty() {
        return Ok(Vec::new());
    }
    let key = format!("{extent:?} {} {}", root.display(), digest::of_json(&work));
    let (root, caller) = (root.to_owned(), cx.caller.clone());
    cx.unlocked(key, move || {
        let changes = work.changes(&root)?;
        // A reader, unlike this writer, also sees the rules that so far only the files have.
        let cleo = Cleo::new(root, caller);
        cleo.read(|cx| judge::objections_to_work(cx, work.start(), &changes, extent))
    })
}
