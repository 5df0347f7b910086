//! What an agent's file tool is about to do, in any agent's spelling.

use serde_json::Value;

use crate::text;

const PATH: &[&str] = &[
    "file_path",
    "path",
    "filePath",
    "notebook_path",
    "absolute_path",
];
const WHOLE: &[&str] = &["content", "contents", "file_text"];
const OLD: &[&str] = &["old_string", "old_str", "oldString"];
const NEW: &[&str] = &[
    "new_string",
    "new_str",
    "newString",
    "new_source",
    "insert_text",
    "code",
];
const EVERYWHERE: &[&str] = &["replace_all", "allow_multiple"];

#[derive(Debug)]
pub struct FileUse {
    /// Absolute, or from the agent's folder.
    pub path: String,
    /// The file whose text it starts with, if that one is moved here.
    pub moved_from: Option<String>,
    /// None where the file is only read.
    pub edit: Option<Edit>,
}

#[derive(Debug)]
pub enum Edit {
    Write(String),
    Replace(Vec<Replacement>),
    Delete,
}

#[derive(Debug, Default)]
pub struct Replacement {
    old: String,
    new: String,
    is_everywhere: bool,
}

impl Edit {
    /// The text before and after. Agents forgive a passage that does not match exactly,
    /// so such a one is taken to stand at the end.
    pub fn sides(&self, present: &str) -> (String, String) {
        let (mut before, mut after) = (present.to_owned(), present.to_owned());
        match self {
            Self::Write(content) => after = text::decode(content.as_bytes()).text,
            Self::Delete => after.clear(),
            Self::Replace(replacements) => {
                for replacement in replacements {
                    let (old, new) = (
                        text::with_lf(&replacement.old),
                        text::with_lf(&replacement.new),
                    );
                    if old.is_empty() || !after.contains(&*old) {
                        append(&mut before, &old);
                        append(&mut after, &new);
                    } else if replacement.is_everywhere {
                        after = after.replace(&*old, &new);
                    } else {
                        after = after.replacen(&*old, &new, 1);
                    }
                }
            }
        }
        (before, after)
    }
}

fn append(text: &mut String, lines: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(lines);
}

pub(super) fn uses_in(tool: &str, arguments: &Value) -> Vec<FileUse> {
    if let Some(text) = arguments.as_str() {
        // Copilot may send its arguments as JSON within a string.
        return match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => uses_in(tool, &inner),
            _ => patched(text),
        };
    }
    if let Some(path) = text_in(arguments, PATH) {
        return vec![FileUse::of(path, edit_in(tool, arguments))];
    }
    let values = arguments
        .as_object()
        .into_iter()
        .flat_map(|all| all.values());
    let within = |value: &Value| match value {
        Value::String(patch) => patched(patch),
        Value::Array(calls) => calls.iter().flat_map(|call| uses_in(tool, call)).collect(),
        _ => Vec::new(),
    };
    values.flat_map(within).collect()
}

fn text_in<'a>(arguments: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| arguments[name].as_str())
}

fn edit_in(tool: &str, arguments: &Value) -> Option<Edit> {
    let replacement = |part: &Value| {
        let (old, new) = (text_in(part, OLD), text_in(part, NEW));
        old.or(new).map(|_| Replacement {
            old: old.unwrap_or_default().into(),
            new: new.unwrap_or_default().into(),
            is_everywhere: EVERYWHERE.iter().any(|name| part[name] == true),
        })
    };
    let several = arguments["edits"].as_array().into_iter().flatten();
    let replacements: Vec<_> = several.chain([arguments]).filter_map(replacement).collect();

    let tool = tool.to_lowercase();
    let is_named = |words: &[&str]| words.iter().any(|word| tool.contains(word));
    match text_in(arguments, WHOLE) {
        Some(content) => Some(Edit::Write(content.into())),
        None if !replacements.is_empty() => Some(Edit::Replace(replacements)),
        None if is_named(&["delete"]) => Some(Edit::Delete),
        None if is_named(&["write", "edit"]) && arguments["command"] != "view" => {
            Some(Edit::Replace(replacements))
        }
        None => None,
    }
}

impl FileUse {
    fn of(path: &str, edit: Option<Edit>) -> Self {
        Self {
            path: path.trim().to_owned(),
            moved_from: None,
            edit,
        }
    }
}

/// The files of an `apply_patch` call.
fn patched(patch: &str) -> Vec<FileUse> {
    let mut files = Vec::new();
    for line in patch.lines() {
        let header = line
            .strip_prefix("*** ")
            .and_then(|rest| rest.split_once(": "));
        let update = || Some(Edit::Replace(Vec::new()));
        match header {
            Some(("Add File", path)) => {
                files.push(FileUse::of(path, Some(Edit::Write(String::new()))))
            }
            Some(("Update File", path)) => files.push(FileUse::of(path, update())),
            Some(("Delete File", path)) => files.push(FileUse::of(path, Some(Edit::Delete))),
            Some(("Move to", path)) => {
                let moved_from = files.last_mut().map(|source| {
                    source.edit = Some(Edit::Delete);
                    source.path.clone()
                });
                files.push(FileUse {
                    moved_from,
                    ..FileUse::of(path, update())
                });
            }
            _ => match files.last_mut().and_then(|file| file.edit.as_mut()) {
                Some(Edit::Write(content)) => {
                    content.extend(line.strip_prefix('+').into_iter().flat_map(|it| [it, "\n"]));
                }
                Some(Edit::Replace(hunks)) => add_to(hunks, line),
                _ => {}
            },
        }
    }
    files
}

fn add_to(hunks: &mut Vec<Replacement>, line: &str) {
    if hunks.is_empty() || line.starts_with("@@") {
        hunks.push(Replacement::default());
    }
    let (sign, text) = line.split_at_checked(1).unwrap_or((" ", line));
    if let Some(hunk) = hunks.last_mut() {
        hunk.old
            .extend(matches!(sign, " " | "-").then(|| format!("{text}\n")));
        hunk.new
            .extend(matches!(sign, " " | "+").then(|| format!("{text}\n")));
    }
}
