//! What comparing tasks and telling a record's history need.

use cleo_model::journal::{Audited, Entry};
use cleo_model::sharing::FIRST_OFFLINE_NUMBER;
use cleo_model::{Result, TaskId};

use crate::column::params;
use crate::filter::among;
use crate::transaction::Reader;

impl Reader<'_> {
    pub fn highest_task_number(&self) -> Result<u32> {
        let sql = "SELECT COALESCE(MAX(number), 0) FROM tasks WHERE number < ?1";
        Ok(self.value(sql, params![FIRST_OFFLINE_NUMBER])?.unwrap_or(0))
    }

    /// Those of the tasks, or of all, that have exactly this label or file.
    pub fn tasks_tagged(&self, tag: &str, tasks: Option<&[TaskId]>) -> Result<Vec<TaskId>> {
        let only = tasks.map(|ids| format!("id IN {} AND", among(ids.iter().copied())));
        let sql = format!(
            "SELECT id FROM tasks
             WHERE {} replace(labels_json || files_json, ?1, '') <> labels_json || files_json
             ORDER BY number",
            only.unwrap_or_default()
        );
        let json = serde_json::Value::from(tag).to_string();
        self.column(&sql, params![json])
    }

    /// In order, and by the record's key, since its short id may once have been another's.
    pub fn history_of<T: Audited>(&self, record: &T) -> Result<Vec<Entry>> {
        let (entity, key, label) = (T::ENTITY.to_string(), record.key(), record.label());
        self.select(
            "WHERE entity_type = ?1 AND (entity_key = ?2 OR entity_key = '' AND entity_id = ?3)
             ORDER BY id",
            params![entity, key, label],
        )
    }
}
