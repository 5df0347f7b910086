//! beads: `.beads/issues.jsonl`, with one issue on each line.

mod read;
mod write;

use cleo_model::check::Check;
use cleo_model::origin::Fields;
use cleo_model::task::{Priority, Size, TaskStatus, TaskType};
use cleo_model::{TaskId, Uid};
pub(crate) use read::task;
pub use read::{Memory, read, recognise};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use write::issue;

use super::row::{flag, text};
use super::{ForeignTask, LinkKind, words};

/// The types of issue that `bd ready` leaves out, since they are not work.
const NO_WORK: [&str; 6] = ["gate", "message", "merge-request", "agent", "role", "rig"];

/// What beads cannot say of a task. It travels under the key `cleo`.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Extra {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<TaskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uid: Option<Uid>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<TaskType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<TaskStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<Size>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<Check>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    governed: bool,
    /// Where `assignee` holds the claim of someone else. Empty if it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    assignee: Option<String>,
}

/// The status and its reason, from beads' word and the other fields that decide what is ready.
fn standing(word: &str, task: &ForeignTask, fields: &Fields) -> (TaskStatus, Option<String>) {
    let has_date = word.trim().eq_ignore_ascii_case("deferred") && task.not_before.is_some();
    let plain = words::status_or_blocked(Some(word).filter(|_| !has_date), "beads");

    let is_set = |key: &str| fields.get(key).and_then(flag) == Some(true);
    let kind = fields.get("issue_type").and_then(text).unwrap_or_default();
    let held = match kind.trim().to_lowercase() {
        _ if is_set("is_template") => "a template".to_owned(),
        // Blocking an epic would hold back the work under it too.
        _ if is_set("pinned") && task.kind != TaskType::Epic => "pinned".to_owned(),
        kind if NO_WORK.contains(&kind.as_str()) => format!("of the type {kind}"),
        _ => return plain,
    };
    match plain.0 {
        TaskStatus::Ready => (TaskStatus::Blocked, Some(format!("{held} in beads"))),
        _ => plain,
    }
}

fn status_word(status: TaskStatus) -> &'static str {
    use TaskStatus::*;
    match status {
        Draft | Sized | Ready => "open",
        InProgress | VerificationPending | Verified | ApprovalPending => "in_progress",
        Blocked | Aborted => "blocked",
        Done | Failed | Superseded | Cancelled => "closed",
    }
}

fn kind_word(kind: TaskType) -> &'static str {
    match kind {
        TaskType::Epic => "epic",
        TaskType::Bug => "bug",
        TaskType::Task | TaskType::Subtask | TaskType::Discovery => "task",
    }
}

fn priority_number(priority: Priority) -> Value {
    (priority as u8).into()
}

fn edge_word(kind: LinkKind) -> &'static str {
    match kind {
        LinkKind::ChildOf => "parent-child",
        LinkKind::DependsOn => "blocks",
        LinkKind::RelatesTo => "relates-to",
        LinkKind::SpawnedFrom => "discovered-from",
        LinkKind::DeferredTo => "deferred-to",
        LinkKind::Supersedes => "supersedes",
        LinkKind::Duplicates => "duplicates",
    }
}

fn link_of(edge: &Value) -> Option<super::ForeignLink> {
    let word = edge["type"].as_str().unwrap_or("blocks");
    let kind = match word.trim().to_lowercase().replace(['_', ' '], "-").as_str() {
        "parent-child" => LinkKind::ChildOf,
        "blocks" | "conditional-blocks" | "waits-for" | "" => LinkKind::DependsOn,
        "discovered-from" => LinkKind::SpawnedFrom,
        other => other.parse().unwrap_or(LinkKind::RelatesTo),
    };
    let to = text(&edge["depends_on_id"])?;
    Some(super::ForeignLink { kind, to })
}
