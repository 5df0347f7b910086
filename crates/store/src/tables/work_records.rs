//! What the work engine keeps about a task: ledger, execution records and bundles.

use cleo_model::evidence::{EvidenceBundle, Grounding};
use cleo_model::ledger::{ExecutionRecord, LedgerEntry, OnTask};
use cleo_model::{Result, TaskId};

use crate::column::params;
use crate::record::{Keyed, record};
use crate::transaction::Reader;

record!(OnTask<LedgerEntry>, "ledger_entries", { task_id, body as "body_json" });

record!(OnTask<ExecutionRecord>, "execution_records", { task_id, body as "body_json" });

record!(Grounding, "grounding_bundles", {
    uid,
    task_id,
    decisions as "decisions_json",
    specifications as "specifications_json",
    files as "files_json",
    memories as "memories_json",
    allowed_commands as "allowed_commands_json",
    created_at,
});

record!(EvidenceBundle, "evidence_bundles", {
    uid,
    task_id,
    status,
    signal,
    task_hash,
    tree_hash,
    changed_files as "changed_files_json",
    reach as "reach_json",
    checks as "checks_json",
    created_at,
}, derived "falls_short" = shortfall_flag);

fn shortfall_flag(bundle: &EvidenceBundle) -> Option<bool> {
    let mut checks = bundle.checks.iter();
    checks
        .any(|check| check.covered_by.is_none())
        .then_some(true)
}

impl Keyed for EvidenceBundle {}

impl Reader<'_> {
    pub fn ledger(&self, task: TaskId) -> Result<Vec<LedgerEntry>> {
        self.column(
            "SELECT body_json FROM ledger_entries WHERE task_id = ?1 ORDER BY id",
            params![task],
        )
    }

    pub fn execution_records(&self, task: TaskId) -> Result<Vec<ExecutionRecord>> {
        self.column(
            "SELECT body_json FROM execution_records WHERE task_id = ?1 ORDER BY id",
            params![task],
        )
    }

    /// The tasks that were completed or verified while this commit was checked out.
    pub fn completed_on(&self, commit: &str) -> Result<Vec<TaskId>> {
        let sql = "SELECT task_id FROM execution_records WHERE body_json LIKE ?1 GROUP BY task_id ORDER BY MIN(id)";
        self.column(
            sql,
            params![format!("%\"exit_code\":0,%\"head_after\":\"{commit}\"%")],
        )
    }

    pub fn evidence_of(&self, task: TaskId) -> Result<Vec<EvidenceBundle>> {
        self.select("WHERE task_id = ?1 ORDER BY id", params![task])
    }

    pub fn latest_evidence(&self, task: TaskId) -> Result<Option<EvidenceBundle>> {
        self.select_one("WHERE task_id = ?1 ORDER BY id DESC LIMIT 1", params![task])
    }
}
