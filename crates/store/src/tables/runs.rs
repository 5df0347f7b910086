//! Agents' tries at tasks.

use cleo_model::run::{Outcome, Try};
use cleo_model::{Code, Result, TaskId, Uid};

use crate::column::{columns, params};
use crate::record::{Keyed, record};
use crate::transaction::Reader;

columns!(keywords: Outcome);

record!(Try, "tries", {
    uid,
    task_id,
    ordinal,
    agent,
    clone,
    branch,
    log,
    started_at,
    heartbeat_at,
    handed_in,
    stop_reason,
    ended_at,
    outcome,
    reason,
    escalated,
});
impl Keyed for Try {}

impl Reader<'_> {
    pub fn try_by_uid(&self, uid: Uid) -> Result<Try> {
        self.select_one("WHERE uid = ?1", params![uid])?
            .ok_or_else(|| Code::NotFound.because(format!("there is no try {uid}")))
    }

    /// Oldest first.
    pub fn tries_of(&self, task: TaskId) -> Result<Vec<Try>> {
        self.select("WHERE task_id = ?1 ORDER BY ordinal", params![task])
    }

    pub fn open_tries(&self) -> Result<Vec<Try>> {
        self.select("WHERE outcome IS NULL ORDER BY started_at, uid", &[])
    }

    pub fn open_try_of(&self, task: TaskId) -> Result<Option<Try>> {
        self.select_one("WHERE task_id = ?1 AND outcome IS NULL", params![task])
    }
}
