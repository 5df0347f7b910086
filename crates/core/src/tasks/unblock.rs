//! Unblocking many tasks at once.

use cleo_model::task::TaskStatus;

use super::finish::{Transition, transition};
use super::hierarchy;
use super::view::{TaskSummary, summaries_of};
use crate::calling::OneOrMany;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&UNBLOCK];

pub const UNBLOCK: Operation<Unblock, Page<TaskSummary>> =
    Operation::mutate("tasks.unblock", Tier::Rare, unblock)
        .help("Send blocked tasks back to where they were, all or none")
        .example(r#"{"taskIds":["T002","T003"]}"#);

params! {
    pub struct Unblock {
        /// One that is not blocked itself, such as an epic, stands for the blocked tasks below it.
        pub task_ids: OneOrMany<TaskId>,
        pub reason: Option<String>,
    }
}

/// The task itself, unless only tasks below it are blocked.
pub fn meant_by(db: &Reader, id: TaskId) -> Result<Vec<TaskId>> {
    if db.task(id)?.status == TaskStatus::Blocked {
        return Ok(vec![id]);
    }
    let below = hierarchy::generations(db, &[id])?.into_iter().flatten();
    let blocked = below.filter(|card| card.status == TaskStatus::Blocked);
    let blocked: Vec<_> = blocked.map(|card| card.id).collect();
    Ok(if blocked.is_empty() {
        vec![id]
    } else {
        blocked
    })
}

fn unblock(cx: &Mutation, args: Unblock) -> Result<Page<TaskSummary>> {
    let mut ids = Vec::new();
    for id in args.task_ids.0 {
        ids.extend(meant_by(cx.db, id)?);
    }
    ids.sort();
    ids.dedup();
    for &task_id in &ids {
        let back = Transition {
            task_id,
            to: None,
            reason: args.reason.clone(),
            replacement_id: None,
        };
        transition(cx, back)?;
    }
    summaries_of(cx.db, &ids).map(Page::whole)
}
