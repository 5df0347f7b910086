//! Failures, and what was made of suggestions.

use cleo_model::evidence::EvidenceBundle;
use cleo_model::journal::Entry;
use cleo_model::risk::{Answer, Answered};
use cleo_model::run::{Outcome, Try};
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{Keyword, Result, TaskId, Uid};

use super::tasks::statuses;
use crate::column::{columns, params};
use crate::filter::among;
use crate::record::record;
use crate::transaction::Reader;

columns!(keywords: Answer);

record!(Answered, "suggestion_answers", { key, answer, by as "answered_by", at as "created_at" });

/// Each of these lists gives the newest, up to `most`.
impl Reader<'_> {
    /// The journal's entries of tasks that were aborted, failed, blocked or reopened.
    pub fn setbacks(&self, most: u32) -> Result<Vec<Entry>> {
        self.select(
            "WHERE is_setback = 1 ORDER BY id DESC LIMIT ?1",
            params![most],
        )
    }

    /// The bundles in which a check was not covered.
    pub fn short_evidence(&self, most: u32) -> Result<Vec<EvidenceBundle>> {
        self.select(
            "WHERE falls_short = 1 ORDER BY id DESC LIMIT ?1",
            params![most],
        )
    }

    pub fn failed_tries(&self, most: u32) -> Result<Vec<Try>> {
        let failures = among(
            Outcome::ALL
                .iter()
                .copied()
                .filter(|outcome| outcome.is_failure()),
        );
        self.select(
            &format!("WHERE outcome IN {failures} ORDER BY uid DESC LIMIT ?1"),
            params![most],
        )
    }

    pub fn halted_tasks(&self, most: u32) -> Result<Vec<Task>> {
        use TaskStatus::*;
        let halted = statuses(|status| matches!(status, Blocked | Aborted | Failed));
        self.select(
            &format!("WHERE status IN {halted} ORDER BY number DESC LIMIT ?1"),
            params![most],
        )
    }

    pub fn task_ids_by_uid(&self, uids: &[Uid]) -> Result<Vec<(Uid, TaskId)>> {
        self.pairs(
            &format!(
                "SELECT uid, id FROM tasks WHERE uid IN {}",
                among(uids.iter().copied())
            ),
            &[],
        )
    }

    pub fn suggestion_answers(&self) -> Result<Vec<Answered>> {
        self.select("", &[])
    }
}
