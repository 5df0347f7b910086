//! What an agent sends to a hook, and the answer that adds text to its context.

use std::path::PathBuf;

use serde_json::{Value, json};

/// The arguments in which the agents' file tools name their file.
const PATH_ARGUMENTS: [&str; 4] = ["file_path", "path", "notebook_path", "absolute_path"];

const PATCH_HEADERS: [&str; 4] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

#[derive(Debug, Default)]
pub struct Request {
    /// The agent's working folder.
    pub folder: Option<PathBuf>,
    /// The files that its tool reads or changes, absolute or from that folder.
    pub paths: Vec<String>,
}

impl Request {
    /// Reads any agent's spelling, since some run each other's hooks. What is not understood is absent.
    pub fn parse(input: &str) -> Self {
        let request: Value = serde_json::from_str(input).unwrap_or_default();
        let folders = [&request["cwd"], &request["workspace_roots"][0]];
        let mut folders = folders.into_iter().filter_map(Value::as_str);
        let arguments = request.get("tool_input").or(request.get("toolArgs"));
        Self {
            folder: folders.find(|folder| !folder.is_empty()).map(PathBuf::from),
            paths: arguments.map(paths_in).unwrap_or_default(),
        }
    }
}

fn paths_in(arguments: &Value) -> Vec<String> {
    match arguments {
        // Copilot may send its arguments as JSON within a string.
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => paths_in(&inner),
            _ => patched_paths(text).collect(),
        },
        Value::Object(fields) => {
            let named = PATH_ARGUMENTS
                .iter()
                .find_map(|name| fields.get(*name)?.as_str());
            let texts = fields.values().filter_map(Value::as_str);
            named.map_or_else(
                || texts.flat_map(patched_paths).collect(),
                |path| vec![path.into()],
            )
        }
        _ => Vec::new(),
    }
}

/// The files of an `apply_patch` call.
fn patched_paths(patch: &str) -> impl Iterator<Item = String> {
    patch.lines().filter_map(|line| {
        let path = PATCH_HEADERS
            .iter()
            .find_map(|header| line.strip_prefix(header))?;
        Some(path.trim().to_owned())
    })
}

/// Where an agent looks for the text. No answer holds a decision, so none grants or denies a tool.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    /// `hookSpecificOutput.additionalContext`, beside the event's name.
    HookSpecific,
    /// A field of this name at the top.
    Field(&'static str),
}

impl Answer {
    pub fn with(self, event: &str, text: &str) -> String {
        let answer = match self {
            Self::HookSpecific => {
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
            }
            Self::Field(name) => json!({name: text}),
        };
        answer.to_string()
    }
}
