//! What a session leaves for the next, worked out from the journal.

use cleo_model::SessionId;
use cleo_model::session::{Handoff, Mention, Session};
use cleo_model::task::{Task, TaskStatus};

use super::lifecycle::{self, OfSession};
use crate::prelude::*;
use crate::tasks::view::summaries;
use crate::tasks::{claim, next};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SHOW];

pub const SHOW: Operation<OfSession, Option<HandoffView>> = Operation::query(
    "session.handoff.show",
    Tier::Lifecycle,
    show,
)
.help("A session's completed tasks, decisions, blockers and next actions; null if there was none")
.example(r#"{"sessionId":"S001"}"#);

const READY_TASKS_NAMED: u32 = 3;

results! {
    pub struct HandoffView {
        pub session_id: SessionId,
        pub agent: String,
        pub ended_at: Option<Timestamp>,
        #[serde(flatten)]
        pub handoff: Handoff,
    }
}

fn show(cx: &Query, args: OfSession) -> Result<Option<HandoffView>> {
    let session = match lifecycle::latest(cx, args.session_id)? {
        None => cx.db.last_ended_session(&None)?,
        own => own,
    };
    let view = |session: Session| {
        let stored = session
            .handoff
            .clone()
            .filter(|_| session.ended_at.is_some());
        let handoff = stored.map_or_else(|| compute(cx.db, &session), Ok)?;
        Ok(HandoffView {
            session_id: session.id,
            agent: session.agent,
            ended_at: session.ended_at,
            handoff,
        })
    };
    session.map(view).transpose()
}

/// The tasks that are claimed under that name in any clone, the one last touched first.
pub(super) fn in_hand(db: &Reader, agent: &str) -> Result<Vec<Task>> {
    let mut tasks = db.leased_tasks()?;
    tasks.retain(|task| task.claimed_by.as_deref() == Some(agent));
    tasks.sort_by_key(|task| std::cmp::Reverse(task.updated_at));
    Ok(tasks)
}

fn mention(id: impl ToString, text: impl AsRef<str>) -> Mention {
    Mention {
        id: id.to_string(),
        text: clipped(text.as_ref(), 200),
    }
}

pub(super) fn compute(db: &Reader, session: &Session) -> Result<Handoff> {
    let tasks_that_met = |events: &[Event]| {
        let ids: Vec<TaskId> = db
            .touched_in(session.id, events)?
            .iter()
            .filter_map(|id| id.parse().ok())
            .collect();
        db.tasks_among(&ids)
    };
    let mut worked_on = tasks_that_met(&[
        Event::TaskMoved,
        Event::TaskCompleted,
        Event::TaskTakenOver,
        Event::TaskNoted,
    ])?;
    let held: Vec<_> = in_hand(db, &session.agent)?
        .into_iter()
        .filter(|task| claim::is_open_to(db, task, &session.agent))
        .filter(|task| !worked_on.iter().any(|known| known.id == task.id))
        .collect();
    worked_on.extend(held);

    let mut handoff = Handoff {
        note: session.note.clone(),
        ..Handoff::default()
    };
    handoff.next_actions.extend(session.next_action.clone());
    let completed = tasks_that_met(&[Event::TaskCompleted])?
        .into_iter()
        .filter(|task| task.status == TaskStatus::Done);
    handoff.completed = completed.map(|task| mention(task.id, task.title)).collect();

    for (task, summary) in worked_on.iter().zip(summaries(db, worked_on.clone())?) {
        let blocker = match task.status {
            TaskStatus::Blocked | TaskStatus::Aborted => Some(format!(
                "{}: {}",
                task.status,
                task.reason.as_deref().unwrap_or_default()
            )),
            TaskStatus::ApprovalPending => Some(format!("waits for `cleo approve {}`", task.id)),
            _ => summary.holds.first().cloned(),
        };
        handoff
            .blockers
            .extend(blocker.map(|blocker| mention(task.id, format!("{} ({blocker})", task.title))));
        if task.status.is_leased() {
            handoff.in_progress.push(mention(task.id, &task.title));
            handoff
                .next_actions
                .push(format!("go on with {}", task.name()));
        }
    }
    handoff.decisions = decisions(db, session, &tasks_that_met(&[Event::LedgerAppended])?)?;

    let offers = next::offers(db, session.epic_id, None, Window::first(READY_TASKS_NAMED))?.items;
    handoff.next_actions.extend(offers.iter().map(|offer| {
        format!(
            "claim {} \"{}\"",
            offer.task.id,
            clipped(&offer.task.title, 120)
        )
    }));
    Ok(handoff)
}

/// The ADRs that the session touched, and the ledger entries made since it began on tasks that it decided on.
fn decisions(db: &Reader, session: &Session, decided_on: &[Task]) -> Result<Vec<Mention>> {
    let events = [
        Event::DecisionProposed,
        Event::DecisionRecorded,
        Event::DecisionRejected,
        Event::DecisionSuperseded,
        Event::DecisionDeprecated,
    ];
    let ids: Vec<DecisionId> = db
        .touched_in(session.id, &events)?
        .iter()
        .filter_map(|id| id.parse().ok())
        .collect();
    let adrs = db.decisions_among(&ids)?.into_iter();
    let mut mentions: Vec<_> = adrs
        .map(|decision| {
            mention(
                decision.id,
                format!("{} ({})", decision.title, decision.status),
            )
        })
        .collect();

    for task in decided_on {
        let entries = db
            .ledger(task.id)?
            .into_iter()
            .filter(|entry| entry.stamp.created_at >= session.started_at);
        mentions.extend(entries.map(|entry| {
            mention(
                task.id,
                format!("{}: {}", entry.decision_type, entry.summary),
            )
        }));
    }
    Ok(mentions)
}
