//! An epic's `_manifest.json`, in both layouts.

use cleo_model::Timestamp;
use cleo_model::origin::Fields;
use cleo_model::pipeline::StageStatus;
use serde_json::Value;

use super::object::Object;

pub struct Stages {
    pub epic: Option<String>,
    pub created_at: Option<Timestamp>,
    pub entries: Vec<StageEntry>,
}

pub struct StageEntry {
    /// Not always one that cleo has.
    pub name: String,
    pub status: StageStatus,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub artifacts: Vec<String>,
    /// The entry, as it was written.
    pub written: Value,
}

impl StageEntry {
    pub fn at(&self) -> Option<Timestamp> {
        self.completed_at.or(self.started_at)
    }
}

pub fn stages(document: &Fields) -> Stages {
    let layouts = ["stages", "status"].iter();
    let entries = layouts.filter_map(|name| document.get(*name)?.as_object());
    let mut top = Object(document.clone());
    Stages {
        epic: top.text(&["epicId", "taskId"]),
        created_at: top.time(&["createdAt"]),
        entries: entries.flatten().map(entry).collect(),
    }
}

fn entry((name, written): (&String, &Value)) -> StageEntry {
    let mut stage = Object(match written {
        Value::Object(fields) => fields.clone(),
        status => Fields::from_iter([("status".into(), status.clone())]),
    });
    let status = stage.word(&["status", "state"], |word| {
        matches!(word, "blocked" | "failed" | "active").then_some(StageStatus::InProgress)
    });
    StageEntry {
        name: name.clone(),
        status: status.unwrap_or(StageStatus::NotStarted),
        started_at: stage.time(&["startedAt"]),
        completed_at: stage.time(&["completedAt", "skippedAt"]),
        artifacts: stage.list(&["artifacts"]),
        written: written.clone(),
    }
}
