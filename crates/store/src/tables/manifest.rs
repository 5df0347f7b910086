//! `document_manifest`.

use cleo_model::manifest::{ManifestEntry, ManifestStatus};
use cleo_model::{ManifestId, Result, TaskId};

use crate::filter::{Conditions, Found, Window};
use crate::record::record;
use crate::transaction::Reader;

record!(ManifestEntry, "document_manifest", numbered {
    id,
    uid,
    title,
    file as "file_path",
    date,
    status,
    agent_type,
    epic_id,
    task_id,
    topics as "topics_json",
    findings as "key_findings_json",
    actionable,
    needs_followup as "needs_followup_json",
    linked_tasks as "linked_tasks_json",
    consensus as "consensus_json",
    from_draft,
    created_by,
    created_at,
});

#[derive(Debug, Default)]
pub struct ManifestFilter {
    pub epic: Option<TaskId>,
    pub task: Option<TaskId>,
    pub agent_type: Option<String>,
    pub status: Option<ManifestStatus>,
    pub topic: Option<String>,
}

impl Reader<'_> {
    pub fn manifest_entry(&self, id: ManifestId) -> Result<ManifestEntry> {
        self.by_id(id, "cleo research list")
    }

    pub fn manifest(
        &self,
        filter: &ManifestFilter,
        window: Window,
    ) -> Result<Found<ManifestEntry>> {
        let conditions = Conditions::default()
            .with("epic_id = ?", &filter.epic)
            .with("task_id = ?", &filter.task)
            .with("agent_type = ?", &filter.agent_type)
            .with("status = ?", &filter.status)
            .listing("topics_json", &filter.topic);
        self.page(&conditions, "number", window)
    }

    pub fn manifest_of_epic(&self, epic: TaskId) -> Result<Vec<ManifestEntry>> {
        let filter = ManifestFilter {
            epic: Some(epic),
            ..ManifestFilter::default()
        };
        Ok(self.manifest(&filter, Window::ALL)?.items)
    }
}
