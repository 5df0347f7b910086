//! A try's life in the store. While one is open, only its runner can make the task done.

use cleo_core::prelude::*;
use cleo_core::sharing::allowing;
use cleo_core::tasks::checks;
use cleo_core::tasks::claim::{self, Claim};
use cleo_core::tasks::moves::Move;
use cleo_core::tasks::{board, finish};
use cleo_model::Span;
use cleo_model::journal::Entity;
use cleo_model::run::{DEAD_AFTER, Outcome, Try};
use cleo_model::task::{Task, TaskStatus};

/// Claims the task for the caller. None if it is not as the runner saw it: another was quicker.
pub(super) fn begin(cx: &Mutation, planned: &Try) -> Result<Option<Try>> {
    let task = cx.db.task(planned.task_id)?;
    let earlier = cx.db.tries_of(task.id)?;
    let is_ready = board::around(cx.db, std::slice::from_ref(&task))?.is_ready(&(&task).into());
    let last = earlier.last();
    if !is_ready
        || earlier.len() + 1 != planned.ordinal as usize
        || last.is_some_and(|last| last.outcome.is_none())
    {
        return Ok(None);
    }

    allowing::refuse_barred(cx, task.id, &checks::required(cx.db, &task)?)?;
    claim::claim(
        cx,
        Claim {
            task_id: Some(task.id),
            epic_id: None,
            label: None,
            lease: Some(lease(cx.db)),
        },
    )?;
    let begun = Try {
        started_at: cx.now(),
        heartbeat_at: cx.now(),
        // The agent had finished, and is not run again.
        handed_in: last
            .is_some_and(|last| last.handed_in && last.outcome == Some(Outcome::Interrupted)),
        ..planned.clone()
    };
    cx.db.insert(&begun)?;
    cx.log(
        Entity::Task,
        task.id,
        Event::TryStarted,
        json!({"try": begun.ordinal, "branch": begun.branch}),
    )?;
    Ok(Some(begun))
}

/// Each renewal of a shared lease is a push, so it is long and seldom renewed.
const SHARED_LEASE: Span = Span::minutes(15);
const RENEWED_BELOW: Span = Span::minutes(10);

fn lease(db: &Reader) -> Span {
    if db.is_shared() {
        SHARED_LEASE
    } else {
        DEAD_AFTER
    }
}

/// Tries stay in their clone, so another clone's runner shows only in its claims.
pub(super) fn run_elsewhere(cx: &Query, tasks: &[TaskId]) -> Result<bool> {
    let is_run = |task: &Task| task.lease == Some(SHARED_LEASE) && task.holder(cx.now()).is_some();
    Ok(cx.db.is_shared() && cx.db.tasks_among(tasks)?.iter().any(is_run))
}

/// Whether the task is still where the try's agent has it.
pub(super) fn holds(db: &Reader, open: &Try, task: &Task) -> bool {
    use TaskStatus::*;
    let is_under_way = task.status.is_leased() || matches!(task.status, Verified | ApprovalPending);
    is_under_way && db.is_claimed_by(task, &open.agent)
}

/// A heartbeat is no change of the task, so it is not journaled.
pub(super) fn beat(cx: &Mutation, uid: Uid) -> Result<()> {
    let open = cx.db.try_by_uid(uid)?;
    let task = cx.db.task(open.task_id)?;
    if open.outcome.is_some() {
        return Ok(());
    }
    let is_due = |end: Timestamp| !cx.db.is_shared() || end.since(cx.now()) < RENEWED_BELOW;
    if holds(cx.db, &open, &task)
        && task.status.is_leased()
        && task.lease_expires_at.is_none_or(is_due)
    {
        cx.db.update(&Task {
            lease_expires_at: Some(cx.now().plus(lease(cx.db))),
            ..task
        })?;
    }
    cx.db.update(&Try {
        heartbeat_at: cx.now(),
        ..open
    })
}

/// Ends an open try. A finished one's work must be merged; any other gives its task back.
pub(super) fn end(
    cx: &Mutation,
    uid: Uid,
    outcome: Outcome,
    reason: Option<String>,
) -> Result<Try> {
    let open = cx.db.try_by_uid(uid)?;
    if open.outcome.is_some() {
        return Ok(open);
    }
    let mut task = cx.db.task(open.task_id)?;
    let is_held = holds(cx.db, &open, &task);
    let ended = Try {
        ended_at: Some(cx.now()),
        outcome: Some(outcome),
        reason,
        ..open
    };
    cx.db.update(&ended)?;
    let details = json!({"try": ended.ordinal, "agent": ended.agent, "outcome": outcome, "reason": ended.reason});
    cx.log(Entity::Task, task.id, Event::TryEnded, details)?;

    match (outcome, &ended.stop_reason) {
        (Outcome::Finished, _) if task.needs_proof() => {}
        (Outcome::Finished, _) => finish::complete_merged(cx, &mut task, &ended.branch)?,
        _ if !is_held => {}
        (_, stop_reason) => {
            give_back(cx, &mut task, &ended)?;
            // Else the runner would start it again at once.
            if stop_reason.is_some() {
                Move::by_engine(TaskStatus::Blocked)
                    .because(stop_reason.clone())
                    .make(cx, &mut task)?;
            }
        }
    }
    Ok(ended)
}

fn give_back(cx: &Mutation, task: &mut Task, ended: &Try) -> Result<()> {
    if !task.status.is_leased() {
        Move::by_engine(TaskStatus::VerificationPending).make(cx, task)?;
    }
    let why = ended.reason.as_deref().unwrap_or_default();
    Move::by_engine(TaskStatus::Ready)
        .noting(format!(
            "Try {} by {} ended: {why}",
            ended.ordinal, ended.agent
        ))
        .make(cx, task)
}

/// An outage shows only after several tries have ended as failures.
pub(super) fn blame_outage(cx: &Mutation, uid: Uid) -> Result<()> {
    let ended = cx.db.try_by_uid(uid)?;
    if !matches!(ended.outcome, Some(Outcome::Crashed | Outcome::Unfinished)) {
        return Ok(());
    }
    cx.db.update(&Try {
        outcome: Some(Outcome::Outage),
        ..ended
    })
}
