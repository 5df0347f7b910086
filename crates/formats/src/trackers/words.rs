//! Trackers' words for a status, a type and a priority. Projects add their own, so all share one list.

use cleo_model::task::{Priority, TaskStatus, TaskType};

fn folded(word: &str) -> String {
    word.trim().to_lowercase().replace([' ', '-'], "_")
}

pub fn status(word: &str) -> Option<TaskStatus> {
    Some(match folded(word).as_str() {
        "open" | "to_do" | "todo" | "new" | "backlog" => TaskStatus::Ready,
        "hooked" | "doing" | "inprogress" | "review" | "in_review" | "testing" => {
            TaskStatus::InProgress
        }
        "closed" | "completed" | "complete" | "resolved" => TaskStatus::Done,
        "pinned" | "deferred" | "draft" | "on_hold" => TaskStatus::Blocked,
        "tombstone" | "won't_do" | "wont_do" | "wontfix" => TaskStatus::Cancelled,
        other => other.parse().ok()?,
    })
}

/// A status that nobody here knows must not be offered as ready work.
pub fn status_or_blocked(word: Option<&str>, tool: &str) -> (TaskStatus, Option<String>) {
    let Some(word) = word.filter(|word| !word.trim().is_empty()) else {
        return (TaskStatus::Ready, None);
    };
    let status = status(word).unwrap_or(TaskStatus::Blocked);
    let needs_reason = status == TaskStatus::Blocked || status.is_terminal();
    let reason =
        (needs_reason && status != TaskStatus::Done).then(|| format!("{word:.60} in {tool}"));
    (status, reason)
}

pub fn kind(word: &str) -> TaskType {
    match folded(word).as_str() {
        "epic" | "molecule" => TaskType::Epic,
        "bug" => TaskType::Bug,
        _ => TaskType::Task,
    }
}

pub fn priority(word: &str) -> Option<Priority> {
    match folded(word).as_str() {
        "4" | "p4" => Some(Priority::Low),
        other => other.parse().ok(),
    }
}
