//! What an import writes down beside a task, for people and for the next import.

use cleo_core::prelude::*;
use cleo_formats::trackers::{ForeignLink, ForeignTask};
use cleo_model::origin::{Original, UNLINKED};
use cleo_model::task::Task;
use cleo_model::{Date, digest};

/// The kept field with the rows that had the same id, and lost.
pub(super) const REPEATED: &str = "repeated";

/// How the row and the task stood when the row was last taken. It is the original's `digest`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Seen {
    pub project: String,
    pub row: String,
    pub updated_at: Option<Timestamp>,
    pub task: String,
    pub links: Vec<ForeignLink>,
    /// These two tell a value that the row took away from one that was set here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Date>,
}

impl Seen {
    pub fn of(original: &Original) -> Self {
        serde_json::from_str(&original.digest).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

fn short_digest(value: &impl Serialize) -> String {
    let mut digest = digest::of_json(value);
    digest.truncate(16);
    digest
}

pub(super) fn row_digest(row: &ForeignTask) -> String {
    short_digest(row)
}

/// All of a task that a newer row replaces.
pub(super) fn replaceable(task: &Task) -> serde_json::Value {
    json!({
        "title": task.title,
        "description": task.description,
        "type": task.kind,
        "status": task.status,
        "priority": task.priority,
        "labels": task.labels,
        "acceptance": task.acceptance,
    })
}

pub(super) fn task_digest(task: &Task) -> String {
    short_digest(&replaceable(task))
}

pub(super) fn unlinked(original: &Original) -> Vec<ForeignLink> {
    let links = original.fields.get(UNLINKED).map(Vec::deserialize);
    links.and_then(Result::ok).unwrap_or_default()
}
