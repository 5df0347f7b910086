//! Copying a whole store into another, whichever engines they have.

use cleo_model::Result;

use crate::record::insert_sql;
use crate::transaction::{Reader, Writer};

/// Hears of each table that has been copied, and how many rows it has.
pub type Progress<'a> = &'a dyn Fn(&str, u64);

/// Every table of records, each after those that it refers to.
const TABLES: &[&str] = &[
    "audit_logs",
    "tasks",
    "task_dependencies",
    "decisions",
    "decision_supersessions",
    "decision_evidence",
    "task_decisions",
    "remote_links",
    "document_manifest",
    "specifications",
    "review_flags",
    "lifecycle_pipelines",
    "lifecycle_stages",
    "lifecycle_transitions",
    "lifecycle_gate_results",
    "lifecycle_evidence",
    "approvers",
    "approvals",
    "approval_subjects",
    "approval_requests",
    "compliance",
    "token_usage",
    "task_notes",
    "task_relations",
    "ledger_entries",
    "execution_records",
    "grounding_bundles",
    "evidence_bundles",
    "sessions",
    "session_contexts",
    "brain_decisions",
    "brain_patterns",
    "brain_learnings",
    "brain_memory_links",
    "brain_memory_anchors",
    "originals",
    "aliases",
    "agents",
    "tries",
    "suggestion_answers",
    "merge_bases",
    "imported_proofs",
];

impl Writer<'_> {
    /// Makes this store hold what `source` holds, and nothing else. Both must be up to date.
    pub fn replace_with(&self, source: &Reader, progress: Progress) -> Result<()> {
        source.engine.before_copy()?;
        self.engine.before_copy()?;
        for table in TABLES.iter().rev().chain(&["schema_meta"]) {
            self.send(&format!("DELETE FROM {table}"), &[])?;
        }
        for table in TABLES {
            progress(table, self.copy_table(source, table)?);
        }
        self.engine.after_copy()?;
        self.replace_meta_with(source);
        self.rebuild_search_index()
    }

    fn copy_table(&self, source: &Reader, table: &str) -> Result<u64> {
        let (mut insert, mut rows) = (None, 0);
        source
            .engine
            .query(&format!("SELECT * FROM {table}"), &[], &mut |row| {
                let (sql, width) = insert.get_or_insert_with(|| {
                    let names = row.names();
                    let names: Vec<_> = names.iter().map(String::as_str).collect();
                    (insert_sql(table, &names), names.len())
                });
                let values: Result<Vec<_>> = (0..*width).map(|column| row.value(column)).collect();
                rows += 1;
                self.send(sql, &values?)
            })?;
        Ok(rows)
    }
}
