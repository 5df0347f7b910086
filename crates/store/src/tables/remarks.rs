//! Remarks on decisions, specifications and tasks.

use cleo_model::remark::{Remark, RemarkKind};
use cleo_model::{Result, Uid};

use super::tasks::statuses;
use crate::column::{columns, params};
use crate::record::record;
use crate::transaction::Reader;

columns!(keywords: RemarkKind);

record!(Remark, "remarks", { uid, subject_uid, kind, text, author, recipient, reviewed, created_at });

impl Reader<'_> {
    /// Oldest first.
    pub fn remarks_on(&self, subject: Uid) -> Result<Vec<Remark>> {
        self.select(
            "WHERE subject_uid = ?1 ORDER BY created_at, uid",
            params![subject],
        )
    }

    /// Those on proposals and on open tasks, oldest first.
    pub fn remarks_on_open_records(&self) -> Result<Vec<Remark>> {
        let open = statuses(|status| !status.is_terminal());
        let condition = format!(
            "WHERE EXISTS (SELECT 1 FROM decisions WHERE uid = subject_uid AND status = 'proposed')
                OR EXISTS (SELECT 1 FROM tasks WHERE uid = subject_uid AND status IN {open})
             ORDER BY created_at, uid"
        );
        self.select(&condition, &[])
    }
}
