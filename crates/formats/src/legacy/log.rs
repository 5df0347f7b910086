//! The task log, and `audit/decisions.jsonl`.

use cleo_model::origin::Fields;

use super::object::Object;

pub struct LogEntry {
    pub id: Option<String>,
    /// An open set.
    pub action: String,
    pub task: Option<String>,
    pub session: Option<String>,
    pub actor: Option<String>,
    pub rest: Fields,
}

pub fn entry(fields: Fields) -> LogEntry {
    let mut line = Object(fields);
    line.time(&["timestamp"]);
    let action = line.text(&["action"]).or_else(|| {
        line.peek(&["operation"]).map(|verb| match verb.as_str() {
            "create" | "update" | "complete" | "delete" | "archive" => format!("task_{verb}d"),
            _ => verb,
        })
    });
    LogEntry {
        id: line.text(&["id"]),
        action: action.unwrap_or_else(|| "unknown".into()),
        task: line.text(&["taskId", "task_id"]),
        session: line.text(&["sessionId", "session_id"]),
        actor: line.text(&["actor", "user", "agent"]),
        rest: line.rest(),
    }
}
