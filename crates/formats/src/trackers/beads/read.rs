//! Issues as tasks.

use std::path::{Path, PathBuf};

use cleo_model::origin::Fields;
use cleo_model::{Date, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Extra, kind_word, link_of, priority_number, standing, status_word};
use crate::jsonl;
use crate::trackers::row::{self, Row, flag, text, texts, time};
use crate::trackers::{EPHEMERAL, ForeignNote, ForeignTask, Found, LinkKind, words};

/// How many lines of a file may be damaged before the first that shows its format.
const LINES_LOOKED_AT: usize = 20;

pub fn recognise(path: &Path) -> Option<PathBuf> {
    if !path.is_dir() {
        return holds_issues(path).then(|| path.to_owned());
    }
    let in_own_folder = [".beads/issues.jsonl", ".beads/beads.jsonl"].map(|name| path.join(name));
    let loose = ["issues.jsonl", "beads.jsonl"].map(|name| path.join(name));
    let found = in_own_folder.into_iter().find(|file| file.is_file());
    found.or_else(|| loose.into_iter().find(|file| holds_issues(file)))
}

fn holds_issues(file: &Path) -> bool {
    let (mut found, mut seen) = (false, 0);
    // The only way to stop the reader early is an error, and any other also means "no".
    let _ = jsonl::each_line(file, |line| {
        let has_keys = |fields: Fields| {
            let has = |key: &&str| fields.contains_key(*key);
            ["id", "title"].iter().all(has)
                && (has(&"issue_type") || ["status", "created_at", "updated_at"].iter().all(has))
        };
        found = line
            .parse()
            .is_ok_and(|fields| Memory::of(&fields).is_some() || has_keys(fields));
        seen += 1;
        match found || seen == LINES_LOOKED_AT {
            true => Err(cleo_model::Code::GeneralError.because("seen enough")),
            false => Ok(()),
        }
    });
    found
}

/// What `bd remember` stored.
#[derive(Serialize)]
#[serde(tag = "_type", rename = "memory")]
pub struct Memory {
    pub key: String,
    pub value: String,
}

impl Memory {
    fn of(fields: &Fields) -> Option<Self> {
        let said = |key: &str| text(fields.get(key)?);
        said("_type").filter(|kind| kind.trim().eq_ignore_ascii_case("memory"))?;
        let (key, value) = said("key").zip(said("value"))?;
        Some(Self { key, value })
    }
}

/// Gives the issues to `each`, and returns the memories.
pub fn read(file: &Path, mut each: impl FnMut(Found) -> Result<()>) -> Result<Vec<Memory>> {
    let mut memories = Vec::new();
    jsonl::each_line(file, |line| {
        let fields = line.parse();
        if let Some(memory) = fields.as_ref().ok().and_then(Memory::of) {
            memories.push(memory);
            return Ok(());
        }
        each(Found {
            place: format!("{}:{}", file.display(), line.number),
            task: fields.and_then(task),
            progress: line.progress,
        })
    })?;
    Ok(memories)
}

pub(crate) fn task(fields: Fields) -> Result<ForeignTask, String> {
    let mut row = Row::new(fields);
    let other = row.peek("_type", text).filter(|kind| kind != "issue");
    let mut task = row.begin("id").map_err(|why| match other {
        Some(other) => format!("it is a {other:.60}, not an issue"),
        None => why,
    })?;

    task.description = row.take("description", text).unwrap_or_default();
    task.labels = row.take("labels", texts).unwrap_or_default();
    if row.take("ephemeral", flag).or(row.peek("wisp", flag)) == Some(true) {
        task.labels.push(EPHEMERAL.into());
    }
    task.assignee = row.take("assignee", text);
    task.not_before = row
        .peek("defer_until", time)
        .filter(|at| at.millis() > 0)
        .map(Date);
    task.created_by = row.take("created_by", text);
    task.created_at = row.take("created_at", time);
    task.updated_at = row.take("updated_at", time);
    task.started_at = row.take("started_at", time);

    let kind = |word: &str| Some(words::kind(word));
    task.kind = (row.map("issue_type", kind, |kind| kind_word(kind).into())).unwrap_or_default();
    task.priority = (row.map("priority", words::priority, priority_number)).unwrap_or_default();
    if let Some(criteria) = row.take("acceptance_criteria", text) {
        task.acceptance = row::items(&criteria);
        if row::as_list(&task.acceptance) != criteria {
            row.keep("acceptance_criteria", criteria);
        }
    }

    status(&mut row, &mut task);
    links(&mut row, &mut task);
    comments(&mut row, &mut task);
    if let Some(extra) = row.take("cleo", |value| Extra::deserialize(value).ok()) {
        restore(extra, &mut task);
    }
    Ok(row.end(task))
}

fn status(row: &mut Row, task: &mut ForeignTask) {
    let word = row.get("status").and_then(text);
    (task.status, task.reason) = standing(word.as_deref().unwrap_or_default(), task, row.fields());
    let is_unread = |until: &Value| !until.is_null() && until != "" && time(until).is_none();
    if task.status == cleo_model::task::TaskStatus::Ready
        && row.get("defer_until").is_some_and(is_unread)
    {
        (task.status, task.reason) = words::status_or_blocked(Some("deferred"), "beads");
    }
    row.map("status", words::status, |status| status_word(status).into());

    task.deleted = word.is_some_and(|word| word.trim().eq_ignore_ascii_case("tombstone"));
    if task.deleted {
        task.updated_at = task.updated_at.max(row.peek("deleted_at", time));
    }
    if task.status == cleo_model::task::TaskStatus::Done {
        task.completed_at = row.take("closed_at", time);
    }
}

/// The edges stay in the row, for their authors, times and exact types.
fn links(row: &mut Row, task: &mut ForeignTask) {
    if let Some(parent) = row.take("parent", text).filter(|id| !id.is_empty()) {
        task.link(LinkKind::ChildOf, parent);
    }
    let edges = row.peek("dependencies", |edges| edges.as_array().cloned());
    for edge in edges.iter().flatten() {
        let is_own = edge["issue_id"].as_str().is_none_or(|id| id == task.old_id);
        match link_of(edge).filter(|_| is_own) {
            Some(link) => task.links.push(link),
            None => row.remark(format!(
                "{:.100} is no edge from this issue; it is kept beside the task",
                edge.to_string()
            )),
        }
    }
}

fn comments(row: &mut Row, task: &mut ForeignTask) {
    let note = |comment: &Value| {
        Some(ForeignNote {
            text: text(&comment["text"])?,
            author: text(&comment["author"]),
            created_at: time(&comment["created_at"]),
        })
    };
    let notes = |comments: &Value| comments.as_array()?.iter().map(note).collect();
    task.notes = row.take("comments", notes).unwrap_or_default();

    let declared = row.get("comment_count").and_then(Value::as_u64);
    if let Some(declared) = declared.filter(|count| *count > task.notes.len() as u64) {
        row.remark(format!(
            "comment_count is {declared}, but the file holds {} of them",
            task.notes.len()
        ));
    }
}

/// The type and the status count only while beads' own fields still agree with them.
fn restore(extra: Extra, task: &mut ForeignTask) {
    let kind = extra.kind;
    task.kind = (kind.filter(|kind| kind_word(*kind) == kind_word(task.kind))).unwrap_or(task.kind);

    let status = extra.status.unwrap_or(task.status);
    if status_word(status) == status_word(task.status) && !task.deleted {
        task.status = status;
        task.reason = extra.reason.or(task.reason.take());
    }
    if let Some(assignee) = extra.assignee.filter(|_| task.status.is_leased()) {
        task.claimant = task.assignee.replace(assignee);
    }
    (task.wanted_id, task.uid, task.size) = (extra.id, extra.uid, extra.size);
    (task.files, task.checks, task.governed) = (extra.files, extra.checks, extra.governed);
}
