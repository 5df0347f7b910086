//! Queries for lint and compliance.

use cleo_model::metrics::Compliance;
use cleo_model::origin::{Original, Source};
use cleo_model::task::TaskType;
use cleo_model::{Result, TaskId, Uid};

use crate::column::params;
use crate::transaction::Reader;

impl Reader<'_> {
    /// Those of tasks that may have this field. A value that spells its name matches too.
    pub fn task_originals_with(&self, field: &str) -> Result<Vec<Original>> {
        let pattern = format!("%\"{field}\":%");
        self.select(
            "WHERE fields_json LIKE ?1 AND uid IN (SELECT uid FROM tasks)",
            params![pattern],
        )
    }

    /// What stands beside a record that a tool other than cleo wrote.
    pub fn foreign_original(&self, uid: Uid) -> Result<Option<Original>> {
        self.select_one(
            "WHERE uid = ?1 AND source <> ?2",
            params![uid, Source::Cleo],
        )
    }

    /// The epics that migrated stages name, and that are no task here.
    pub fn lost_epics(&self) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT epic_id FROM lifecycle_pipelines WHERE epic_id NOT IN (SELECT id FROM tasks)",
            &[],
        )
    }

    /// Whether the epic has an entry of this type with the file or the title.
    pub fn has_entry(&self, epic: TaskId, kind: &str, file: &str, title: &str) -> Result<bool> {
        let sql = "SELECT number FROM document_manifest
                   WHERE epic_id = ?1 AND agent_type = ?2 AND (file_path = ?3 OR title = ?4) LIMIT 1";
        let (kind, file, title) = (kind.to_owned(), file.to_owned(), title.to_owned());
        let found = self.value::<u32>(sql, params![epic, kind, file, title])?;
        Ok(found.is_some())
    }

    pub fn latest_score(&self, source: String) -> Result<Option<Compliance>> {
        self.select_one(
            "WHERE source_id = ?1 ORDER BY id DESC LIMIT 1",
            params![source],
        )
    }

    pub fn epic_titles(&self) -> Result<Vec<(TaskId, String)>> {
        self.pairs(
            "SELECT id, title FROM tasks WHERE type = ?1",
            params![TaskType::Epic],
        )
    }

    /// Each manifest entry, decision and specification that has an epic, with it.
    pub fn epics_of_documents(&self) -> Result<Vec<(Uid, TaskId)>> {
        self.pairs(
            "SELECT uid, epic_id FROM document_manifest WHERE epic_id IS NOT NULL
             UNION ALL SELECT uid, epic_id FROM decisions WHERE epic_id IS NOT NULL
             UNION ALL SELECT uid, epic_id FROM specifications",
            &[],
        )
    }
}
