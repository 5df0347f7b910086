//! A task of `todo.json` or of its archive.

use std::sync::LazyLock;

use cleo_model::origin::Fields;
use cleo_model::task::{RelationType, TaskStatus};
use cleo_model::{Timestamp, digest};
use regex::Regex;
use serde_json::Value;

use super::object::{Object, text_of, time_of};
use crate::trackers::{ForeignNote, ForeignTask, LinkKind};

pub fn task(fields: Fields, is_archived: bool) -> ForeignTask {
    let mut old = Object(fields);
    let id = old.text(&["id"]);
    let id = id.unwrap_or_else(|| format!("task-{:.12}", digest::of_json(&old.0)));
    let title = old.text(&["title"]).unwrap_or_else(|| "Untitled".into());

    let mut task = ForeignTask {
        wanted_id: id.parse().ok(),
        description: old.text(&["description"]).unwrap_or_default(),
        kind: old.word(&["type"], |_| None).unwrap_or_default(),
        priority: old.word(&["priority"], |_| None).unwrap_or_default(),
        size: old.word(&["size"], |_| None),
        labels: old.list(&["labels"]),
        files: old.list(&["files"]),
        acceptance: old.list(&["acceptance"]),
        notes: items(&mut old, "notes", note),
        created_by: old.text(&["createdBy"]),
        created_at: old.time(&["createdAt"]),
        ..ForeignTask::new(id, title)
    };
    read_state(&mut task, &mut old, is_archived);

    if let Some(parent) = old.text(&["parentId"]) {
        task.link(LinkKind::ChildOf, parent);
    }
    for other in old.list(&["depends"]) {
        task.link(LinkKind::DependsOn, other);
    }
    for (kind, other) in items(&mut old, "relates", relation) {
        task.link(kind, other);
    }
    task.fields = old.rest();
    task
}

fn read_state(task: &mut ForeignTask, old: &mut Object, is_archived: bool) {
    let time = |object: &Object, name| time_of(&object.peek(&[name])?);
    let (completed_at, written) = (time(old, "completedAt"), old.0.get("status").cloned());
    let archived_at = old.within("_archive", |archive| time(archive, "archivedAt"));
    // Finishing a task did not always touch `updatedAt`.
    task.updated_at = (old.time(&["updatedAt"]))
        .max(completed_at)
        .max(time(old, "cancelledAt"))
        .max(archived_at);

    let ended = match completed_at {
        Some(_) => TaskStatus::Done,
        None => TaskStatus::Cancelled,
    };
    let status = old.word(&["status"], |word| match word {
        "completed" => Some(TaskStatus::Done),
        "archived" => Some(ended),
        _ => None,
    });
    task.status = status.unwrap_or(TaskStatus::Ready);
    if is_archived && !task.status.is_terminal() {
        task.status = ended;
        old.0
            .extend(written.map(|status| ("status".into(), status)));
    }

    match task.status {
        TaskStatus::Done => task.completed_at = old.time(&["completedAt"]),
        TaskStatus::Blocked => task.reason = old.text(&["blockedBy"]),
        TaskStatus::Cancelled => task.reason = old.text(&["cancelReason", "cancellationReason"]),
        _ => {}
    }
}

/// The list stays in the task unless `read` leaves nothing of any item.
fn items<T>(old: &mut Object, name: &str, read: fn(&mut Object) -> Option<T>) -> Vec<T> {
    let list = match old.0.get(name) {
        Some(Value::Array(list)) => list.clone(),
        other => other.cloned().into_iter().collect(),
    };
    let (mut found, mut all_fit) = (Vec::new(), true);
    for item in list {
        let mut item = Object(match item {
            Value::Object(fields) => fields,
            bare => Fields::from_iter([(BARE.into(), text_of(&bare).into())]),
        });
        found.extend(read(&mut item));
        all_fit &= item.rest().is_empty();
    }
    if all_fit {
        old.0.shift_remove(name);
    }
    found
}

/// The name under which [`items`] hands on an item that is no object.
const BARE: &str = "";

fn note(item: &mut Object) -> Option<ForeignNote> {
    let text = item.text(&[BARE, "content", "text"])?;
    Some(ForeignNote {
        created_at: item.time(&["timestamp"]).or_else(|| time_in(&text)),
        author: None,
        text,
    })
}

/// A note may begin `2030-01-31 12:00:00 UTC:` or `[COMPLETED 2030-01-31T12:00:00Z]`.
fn time_in(note: &str) -> Option<Timestamp> {
    static LEADING_TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"^(?:\[[A-Z ]*)?([0-9-]{10}[ T][0-9:]{8})(?:\.[0-9]+)?(?:Z| UTC)").ok()
    });
    time_of(&LEADING_TIME.as_ref()?.captures(note)?[1])
}

fn relation(item: &mut Object) -> Option<(LinkKind, String)> {
    let other = item.text(&[BARE, "taskId"])?;
    let kind = item.word(&["type"], |_| None::<RelationType>);
    Some((kind.map_or(LinkKind::RelatesTo, LinkKind::from), other))
}
