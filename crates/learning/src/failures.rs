//! What has gone wrong with tasks, gathered from the journal, the evidence and the tries.

use std::collections::{HashMap, HashSet};

use cleo_core::prelude::*;
use cleo_model::keyword;
use cleo_model::task::TaskStatus;

keyword! {
    FailureKind, "kind of failure" {
        CheckFailed = "check_failed",
        Blocked = "blocked",
        Aborted = "aborted",
        Failed = "failed",
        Reopened = "reopened",
        TryFailed = "try_failed",
    }
}

results! {
    pub struct Failure {
        pub task_id: TaskId,
        pub kind: FailureKind,
        /// Its reason; for a check, its name.
        pub what: String,
        pub at: Timestamp,
    }
}

impl Failure {
    /// An abort or rework. Being blocked is no fault of the work.
    pub fn is_of_the_work(&self) -> bool {
        self.kind != FailureKind::Blocked
    }

    /// `was aborted: nobody knows the format`.
    pub fn clause(&self) -> String {
        let what = clipped(&self.what, 160);
        let verb = match self.kind {
            FailureKind::CheckFailed => return format!("failed the check \"{what}\""),
            FailureKind::Aborted => "was aborted",
            FailureKind::Failed => "failed",
            FailureKind::Blocked => "was blocked",
            FailureKind::Reopened => "was reopened",
            FailureKind::TryFailed => "had a failed try",
        };
        if what.is_empty() {
            verb.into()
        } else {
            format!("{verb}: {what}")
        }
    }
}

fn kind_of(status: TaskStatus) -> Option<FailureKind> {
    match status {
        TaskStatus::Aborted => Some(FailureKind::Aborted),
        TaskStatus::Failed => Some(FailureKind::Failed),
        TaskStatus::Blocked => Some(FailureKind::Blocked),
        // A finished task that is replaced was not done badly.
        TaskStatus::Superseded => None,
        _ => Some(FailureKind::Reopened),
    }
}

/// Oldest first: the newest `most` from each source.
pub(crate) fn recorded(db: &Reader, most: u32) -> Result<Vec<Failure>> {
    let mut failures = setbacks(db, most)?;

    // An imported task has its reason, but no journal here.
    let journaled: HashSet<_> = failures.iter().map(|failure| failure.task_id).collect();
    for task in db
        .halted_tasks(most)?
        .into_iter()
        .filter(|task| !journaled.contains(&task.id))
    {
        let (what, at) = (task.reason.unwrap_or_default(), task.updated_at);
        failures.extend(kind_of(task.status).map(|kind| Failure {
            task_id: task.id,
            kind,
            what,
            at,
        }));
    }
    for bundle in db.short_evidence(most)? {
        let failed = bundle
            .checks
            .into_iter()
            .filter(|check| check.covered_by.is_none() && check.run.is_some());
        let (task_id, at) = (bundle.task_id, bundle.created_at);
        failures.extend(failed.map(|check| Failure {
            task_id,
            kind: FailureKind::CheckFailed,
            what: check.name,
            at,
        }));
    }
    failures.extend(db.failed_tries(most)?.into_iter().map(|failed| Failure {
        task_id: failed.task_id,
        kind: FailureKind::TryFailed,
        what: failed.reason.unwrap_or_default(),
        at: failed.started_at,
    }));

    failures.sort_by_key(|failure| (failure.at, failure.task_id));
    Ok(failures)
}

fn setbacks(db: &Reader, most: u32) -> Result<Vec<Failure>> {
    let entries = db.setbacks(most)?;
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let uids: Vec<_> = entries
        .iter()
        .filter_map(|entry| entry.entity_key.parse().ok())
        .collect();
    let ids: HashMap<_, _> = db.task_ids_by_uid(&uids)?.into_iter().collect();
    let failure = |entry: cleo_model::journal::Entry| {
        let moved = entry.setback()?;
        Some(Failure {
            task_id: *ids.get(&entry.entity_key.parse().ok()?)?,
            kind: kind_of(moved.to)?,
            what: moved.reason.unwrap_or_default(),
            at: entry.created_at,
        })
    };
    Ok(entries.into_iter().rev().filter_map(failure).collect())
}
