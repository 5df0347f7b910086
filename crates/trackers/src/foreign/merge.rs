//! What a row may do to the task that an earlier import made of it.

use cleo_core::admit::{Objection, governance};
use cleo_core::prelude::*;
use cleo_formats::trackers::ForeignTask;
use cleo_model::task::Task;

use super::kept::{self, Seen};

pub(super) enum Verdict {
    Same,
    Take(Box<Task>),
    Refuse(String),
}

/// `arriving` is the task that the row would be if it were new.
pub(super) fn judge(
    cx: &Mutation,
    here: &Task,
    row: &ForeignTask,
    arriving: Task,
    seen: &Seen,
) -> Result<Verdict> {
    let reopens = here.status.is_terminal() && !arriving.status.is_terminal();
    let is_known = seen.row == kept::row_digest(row);
    let mut merged = merged(here, row, arriving, seen);
    let differs = kept::task_digest(&merged) != kept::task_digest(here);

    let is_edited_here = seen.task != kept::task_digest(here);
    let is_stale = row.updated_at < seen.updated_at
        || reopens && row.updated_at == seen.updated_at
        || differs && is_edited_here && row.updated_at <= Some(here.updated_at);
    // A task that was exported from here has no row on record.
    let is_own = seen.row.is_empty() && !differs && row.updated_at <= Some(here.updated_at);

    if is_own || is_known && !reopens {
        return Ok(Verdict::Same);
    }
    if is_stale {
        return Ok(Verdict::Refuse(format!(
            "it is stale: {} has changed since, and stays {}",
            here.id, here.status
        )));
    }

    if reopens && row.governed {
        governance::govern(&mut merged);
    }
    governance::inherit(cx.db, here, &mut merged)?;
    let objections = cx.rules().against_task(here, &merged)?;
    Ok(match objections.first().map(Objection::why) {
        Some(why) => Verdict::Refuse(format!("{} stays as it is, because {why}", here.id)),
        None => Verdict::Take(Box::new(merged)),
    })
}

/// What only cleo knows of the task stays: its checks, its place, its review and being governed.
fn merged(here: &Task, row: &ForeignTask, arriving: Task, seen: &Seen) -> Task {
    let mut task = Task {
        title: arriving.title,
        description: arriving.description,
        kind: arriving.kind,
        priority: arriving.priority,
        size: arriving.size.or(here.size),
        labels: arriving.labels,
        acceptance: arriving.acceptance,
        assignee: match row.assignee == seen.assignee {
            true => here.assignee.clone(),
            false => arriving.assignee,
        },
        not_before: match row.not_before == seen.not_before {
            true => here.not_before,
            false => arriving.not_before,
        },
        version: here.version + 1,
        updated_at: arriving.updated_at.max(here.updated_at),
        ..here.clone()
    };
    if !arriving.files.is_empty() {
        task.files = arriving.files;
    }

    // How far open, governed work has come is for the engine here to say.
    let is_ours =
        here.needs_proof() && !here.status.is_terminal() && !arriving.status.is_terminal();
    let is_gone_already = row.deleted && here.status.is_terminal();
    if arriving.status != here.status && !is_ours && !is_gone_already {
        task.status = arriving.status;
        task.reason = arriving.reason;
        task.blocked_from = arriving.blocked_from;
        task.claimed_by = arriving.claimed_by;
        (task.lease, task.claimed_in, task.handed_off_lease) = (None, None, None);
        task.lease_expires_at = arriving.lease_expires_at;
        task.started_at = arriving.started_at.or(here.started_at);
        task.completed_at = arriving.completed_at;
    }
    task
}
