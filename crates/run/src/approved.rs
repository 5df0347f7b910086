//! Governed work waits on its own branch, and is merged once a person has approved it.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use cleo_core::calling::Cleo;
use cleo_core::prelude::*;
use cleo_core::system::git;
use cleo_core::tasks::hierarchy;
use cleo_model::run::Outcome;
use cleo_model::task::{Task, TaskStatus};

use super::branches::{Candidate, Merge, integration_of};
use super::runner::Shared;
use super::standing::Obstacle;

/// The done tasks of which nothing is left to merge.
#[derive(Default)]
pub(super) struct Settled(Mutex<HashSet<TaskId>>);

struct Approved {
    task: Task,
    branch: String,
    /// Of the files that the person was shown.
    tree_hash: Option<String>,
}

/// Gives what only a person can merge.
pub(super) fn merge(shared: &Shared) -> Result<Vec<Obstacle>> {
    let Shared {
        place, branches, ..
    } = shared;
    let (epic, settled) = (shared.settings.epic, &shared.settled.0);
    let mut settled = settled.lock().unwrap_or_else(PoisonError::into_inner);
    let cleo = Cleo::new(branches.root.clone(), shared.caller.clone());

    let mut stuck = Vec::new();
    for Approved {
        task,
        branch,
        tree_hash,
    } in cleo.read(|cx| unsettled(cx.db, epic, &mut settled))?
    {
        let Some(work) = branches.unmerged(place, &branch)? else {
            settled.insert(task.id);
            continue;
        };
        let is_as_approved =
            tree_hash == Some(git::hash_of(&git::files_at(&branches.root, &work)?));
        let trouble = match is_as_approved {
            true => merge_checked(shared, &task, &work)?,
            false => Some("no longer holds what was approved".to_owned()),
        };
        let Some(trouble) = trouble else {
            settled.insert(task.id);
            continue;
        };
        stuck.push(Obstacle {
            tasks: vec![task.id],
            why: format!("is approved, but its branch {branch} {trouble}"),
            command: format!(
                "git switch {} && git merge {work} && git switch -",
                integration_of(epic)
            ),
            needs_person: true,
        });
    }
    Ok(stuck)
}

/// Gives what kept it from being merged. Other work may have come in since its own checks ran.
fn merge_checked(shared: &Shared, task: &Task, work: &str) -> Result<Option<String>> {
    let message = format!("Merge {}: {}", task.id, clipped(&task.title, 200));
    let mut broken = None;
    let mut is_wanted = |merge: &Candidate| {
        broken = shared.checks.broken_by(shared, merge)?;
        Ok(broken.is_none())
    };
    let merged = (shared.branches).merge(&shared.place, work, &message, &mut is_wanted)?;
    Ok(match merged {
        Merge::Clean => None,
        Merge::Conflict { files } => Some(format!(
            "conflicts in {} with work that was merged meanwhile",
            joined(files)
        )),
        Merge::Withheld => {
            broken.map(|failure| format!("breaks a check: once it is merged, {failure}"))
        }
    })
}

fn unsettled(db: &Reader, epic: TaskId, settled: &mut HashSet<TaskId>) -> Result<Vec<Approved>> {
    let below = hierarchy::generations(db, &[epic])?.into_iter().flatten();
    let done = below.filter(|card| card.status == TaskStatus::Done && !settled.contains(&card.id));
    let done: Vec<_> = done.map(|card| card.id).collect();

    let mut found = Vec::new();
    for task in db.tasks_among(&done)? {
        let last = task
            .needs_proof()
            .then(|| db.tries_of(task.id))
            .transpose()?;
        let last = last.and_then(|mut tries| tries.pop());
        match last.filter(|last| last.outcome == Some(Outcome::Finished)) {
            Some(last) => found.push(Approved {
                tree_hash: db.latest_evidence(task.id)?.and_then(|it| it.tree_hash),
                branch: last.branch,
                task,
            }),
            None if db.open_try_of(task.id)?.is_some() => {}
            None => drop(settled.insert(task.id)),
        }
    }
    Ok(found)
}
