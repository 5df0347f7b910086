//! Telling whoever takes a task that the work it depends on is not in their checkout.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use cleo_model::task::{Task, TaskStatus};

use crate::prelude::*;
use crate::system::git::{git, output};

pub(super) fn warn_of_dependencies(cx: &Mutation, task: &Task) -> Result<()> {
    let awaited = Vec::from_iter(
        cx.db
            .dependencies_of(&[task.id])?
            .into_iter()
            .map(|(_, on)| on),
    );
    let mut finished = Vec::new();
    for done in cx
        .db
        .cards(&awaited)?
        .iter()
        .filter(|it| it.status == TaskStatus::Done)
    {
        let moves = cx.db.execution_records(done.id)?.into_iter().rev();
        let mut moves = moves.filter(|record| record.applied_transition.is_some());
        let commit = moves.find_map(|record| record.git?.head_after);
        finished.extend(commit.map(|commit| (done.id, commit)));
    }
    if finished.is_empty() || cx.is_rehearsal() {
        return Ok(());
    }

    let root = cx.project.root.clone();
    let unmerged = cx.unlocked("unmerged commits".into(), move || {
        Ok(Rc::new(unmerged_commits(&root)))
    })?;
    for (id, commit) in finished {
        if let Some(branch) = unmerged.get(&commit) {
            cx.warn(format!("{} depends on {id}, which was done on {branch}; that is not merged into this checkout", task.id));
        }
    }
    Ok(())
}

/// Each with a branch that has it. One that was squashed, and whose branch is gone, is not among them.
fn unmerged_commits(root: &Path) -> HashMap<String, String> {
    let asked = [
        "log",
        "--no-show-signature",
        "--format=%H %S",
        "--branches",
        "--remotes",
        "--not",
        "HEAD",
    ];
    let commits = output(git(root).args(asked)).unwrap_or_default();
    let commits = commits.lines().filter_map(|line| line.split_once(' '));
    commits
        .map(|(commit, branch)| (commit.to_owned(), branch.to_owned()))
        .collect()
}
