//! `MANIFEST.jsonl`: one line for each document that an agent produced.

use cleo_model::manifest::ManifestStatus;
use cleo_model::origin::Fields;
use cleo_model::prose::clipped;
use cleo_model::{TaskId, Timestamp};

use super::object::{Object, TIMES, text_of, time_of};

const FILES: &[&str] = &[
    "file",
    "output",
    "outputFile",
    "output_file",
    "path",
    "artifact",
    "files",
];

pub struct Entry {
    pub id: Option<String>,
    pub title: String,
    /// From the project's root, or from the manifest's folder.
    pub file: Option<String>,
    /// The writer's own day, which may not be the same in UTC.
    pub date: Option<String>,
    pub status: ManifestStatus,
    pub agent_type: String,
    pub author: Option<String>,
    pub epic: Option<String>,
    pub task: Option<String>,
    pub topics: Vec<String>,
    pub findings: Vec<String>,
    pub actionable: bool,
    pub needs_followup: Vec<String>,
    pub linked_tasks: Vec<String>,
    pub rest: Fields,
}

pub fn entry(fields: Fields) -> Entry {
    let mut line = Object(fields);
    let id = line.text(&["id"]);
    let file = line.text(FILES).or_else(|| {
        let mut files = FILES.iter().filter_map(|name| line.0.get(*name));
        files.find_map(|files| {
            files
                .get(0)
                .filter(|first| first.is_string())
                .and_then(text_of)
        })
    });
    let date = ["date"].iter().chain(TIMES).find_map(|name| {
        let written = line.peek(&[name])?;
        let day = written.get(.."2030-01-31".len())?;
        time_of(day).map(Timestamp::date)
    });

    line.time(TIMES);

    let gist = line.peek(&["summary", "description"]);
    let title = (line.text(&["title"]))
        .or(gist.map(|gist| clipped(&gist, 120)))
        .or(id.clone())
        .or(file.clone());
    let named_by_id = id.as_deref().and_then(|id| {
        let first_word = id.split(['-', '_']).next()?;
        TaskId::named_in(first_word).next()
    });

    let mut findings = line.list(&["key_findings", "keyFindings", "findings"]);
    findings.extend(line.list(&["summary", "description"]));
    let kind = line.text(&["agent_type", "agentType", "type", "role"]);

    Entry {
        title: title.unwrap_or_else(|| "Untitled".into()),
        file,
        date,
        status: (line.word(&["status"], nearest_status)).unwrap_or(ManifestStatus::Complete),
        agent_type: kind.map_or("unknown".into(), |kind| kind.to_lowercase()),
        author: line.text(&["agent", "author"]),
        epic: line.text(&["epic", "epicId", "epic_id"]),
        task: (line.text(&["task", "taskId", "task_id", "linkedTask"]))
            .or(named_by_id.map(|task| task.to_string())),
        topics: line.list(&["topics"]),
        findings,
        actionable: line.flag(&["actionable"]).unwrap_or_default(),
        needs_followup: line.list(&["needs_followup", "needsFollowup", "follow_ups"]),
        linked_tasks: line.list(&["linked_tasks", "linkedTasks", "tasks", "task_ids"]),
        id,
        rest: line.rest(),
    }
}

fn nearest_status(word: &str) -> Option<ManifestStatus> {
    Some(match word {
        "completed" | "done" | "archived" => ManifestStatus::Complete,
        "deferred" | "failed" => ManifestStatus::Blocked,
        _ => ManifestStatus::Partial,
    })
}
