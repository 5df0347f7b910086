//! What an agent sends to a hook, and the answers that it understands.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::edit;
pub use super::edit::{Edit, FileUse};

#[derive(Debug, Default)]
pub struct Request {
    /// The agent's working folder.
    pub folder: Option<PathBuf>,
    pub session: Option<String>,
    /// A subagent shares the session, but none of what was said in it.
    pub subagent: Option<String>,
    /// As the agent names it, if it does.
    pub event: Option<String>,
    /// Why the session starts, such as `startup` or `compact`.
    pub source: String,
    /// The user's words.
    pub prompt: String,
    /// The agent went on because a hook refused its last stop.
    pub was_kept_going: bool,
    /// Those that its tool reads or changes.
    pub files: Vec<FileUse>,
}

impl Request {
    /// Reads any agent's spelling, since some run each other's hooks. What is not understood is absent.
    pub fn parse(input: &str) -> Self {
        let request: Value = serde_json::from_str(input).unwrap_or_default();
        let text = |pointers: &[&str]| {
            let mut texts = pointers
                .iter()
                .filter_map(|at| request.pointer(at)?.as_str());
            texts.find(|text| !text.is_empty()).map(str::to_owned)
        };
        let tool = text(&["/tool_name", "/toolName"]).unwrap_or_default();
        let arguments = request.get("tool_input").or(request.get("toolArgs"));
        // Gemini CLI puts what earlier hooks said ahead of the prompt.
        let prompt = text(&["/prompt"]).unwrap_or_default();
        let prompt = prompt.rsplit("</hook_context>").next().unwrap_or_default();
        Self {
            folder: text(&["/cwd", "/workspace_roots/0"]).map(PathBuf::from),
            session: text(&["/conversation_id", "/session_id", "/sessionId"]),
            subagent: text(&["/agent_id"]),
            event: text(&["/hook_event_name"]),
            source: text(&["/source"]).unwrap_or_default(),
            prompt: prompt.trim().to_owned(),
            was_kept_going: request["stop_hook_active"] == true
                || request["loop_count"].as_u64() > Some(0),
            files: arguments.map_or_else(Vec::new, |given| edit::uses_in(&tool, given)),
        }
    }
}

/// No answer grants a tool.
pub enum Answer {
    /// Text for the model's context.
    Inform(String),
    RefuseEdit(String),
    RefuseStop(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Dialect {
    /// Codex speaks it too.
    Claude,
    Cursor,
    Gemini,
    /// The command line reads fields at the top, and VS Code the same ones as Claude Code nests them.
    Copilot,
}

impl Answer {
    pub fn to_json(&self, dialect: Dialect, event: &str) -> String {
        let fields = match (self, dialect) {
            (Self::Inform(text), Dialect::Cursor) => json!({"additional_context": text}),
            (Self::Inform(text), _) => json!({"additionalContext": text}),
            (Self::RefuseEdit(why), Dialect::Cursor) => {
                json!({"permission": "deny", "user_message": why, "agent_message": why})
            }
            (Self::RefuseEdit(why), Dialect::Gemini) => json!({"decision": "deny", "reason": why}),
            (Self::RefuseEdit(why), _) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": why})
            }
            (Self::RefuseStop(why), Dialect::Cursor) => json!({"followup_message": why}),
            (Self::RefuseStop(why), _) => json!({"decision": "block", "reason": why}),
        };
        let mut nested = fields.clone();
        nested["hookEventName"] = json!(event);

        let answer = match (self, dialect) {
            (_, Dialect::Copilot) => {
                let mut both = fields;
                both["hookSpecificOutput"] = nested;
                both
            }
            (Self::Inform(_), Dialect::Claude | Dialect::Gemini)
            | (Self::RefuseEdit(_), Dialect::Claude) => json!({"hookSpecificOutput": nested}),
            _ => fields,
        };
        answer.to_string()
    }
}
