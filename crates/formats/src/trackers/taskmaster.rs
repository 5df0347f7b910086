//! Task Master: `.taskmaster/tasks/tasks.json`, with a list of tasks under each tag.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cleo_model::origin::Fields;
use cleo_model::task::{Priority, TaskStatus, TaskType};
use cleo_model::{Code, Error, Result};
use serde_json::Value;

use super::row::{Row, text, texts, time};
use super::{ForeignTask, Found, LinkKind, words};

/// The file is one JSON value, and is read whole.
const MAX_FILE_BYTES: u64 = 64 << 20;
const TOOL: &str = "Task Master";
const MAIN_TAG: &str = "master";
const OWN_KEYS: [&str; 4] = ["subtasks", "testStrategy", "details", "dependencies"];

pub fn recognise(path: &Path) -> Option<PathBuf> {
    let usual = path.join(".taskmaster/tasks/tasks.json");
    if usual.is_file() {
        return Some(usual);
    }
    let has_its_shape = |task: &Value| {
        text(&task["id"]).is_some_and(|id| id.parse::<u32>().is_ok())
            && OWN_KEYS.iter().any(|key| task.get(key).is_some())
    };
    let holds_tasks = |file: &PathBuf| {
        let is_json = file
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("json"));
        // One with a syntax error is known by its keys, so that reading it can name the error.
        let has_its_keys = |text: String| {
            let has = |key: &&str| text.contains(&format!("\"{key}\""));
            has(&"tasks")
                && OWN_KEYS.iter().any(has)
                && serde_json::from_str::<Value>(&text).is_err()
        };
        is_json
            && match tags(file) {
                Ok(tags) => tags.iter().flat_map(|(_, tasks)| tasks).any(has_its_shape),
                Err(_) => crate::text::read(file).is_ok_and(|read| has_its_keys(read.text)),
            }
    };
    let places = [
        path.to_owned(),
        path.join("tasks.json"),
        path.join("tasks/tasks.json"),
    ];
    places.into_iter().find(holds_tasks)
}

/// The main tag comes first. Early versions wrote one list, without a tag.
fn tags(file: &Path) -> Result<Vec<(String, Vec<Value>)>> {
    let refused = |why: String| {
        Code::InvalidInput
            .because(format!("{} {why}", file.display()))
            .fix("name the tasks.json that Task Master wrote, or take it back from git")
    };
    let metadata = file
        .metadata()
        .map_err(|cause| Error::file("read", file, cause))?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(refused("is not a file of at most 64 MiB".into()));
    }
    let bytes = std::fs::read(file).map_err(|cause| Error::file("read", file, cause))?;
    let mut top: Fields = serde_json::from_str(&crate::text::decode(&bytes).exact(file)?)
        .map_err(|cause| refused(format!("is not a JSON object: {cause}")))?;

    let list = |value: Option<&mut Value>| Some(std::mem::take(value?.as_array_mut()?));
    let untagged = list(top.get_mut("tasks")).map(|tasks| (MAIN_TAG.to_owned(), tasks));
    let tagged = top
        .into_iter()
        .filter_map(|(tag, mut value)| Some((tag, list(value.get_mut("tasks"))?)));
    let mut tags: Vec<_> = untagged.into_iter().chain(tagged).collect();
    if tags.is_empty() {
        return Err(refused("has no list of tasks".into()));
    }
    tags.sort_by_key(|(tag, _)| tag != MAIN_TAG);
    Ok(tags)
}

pub fn read(file: &Path, mut each: impl FnMut(Found) -> Result<()>) -> Result<()> {
    let tags = tags(file)?;
    let all = tags.iter().map(|(_, tasks)| tasks.len() as u64).sum();
    let mut done = 0;
    for (tag, tasks) in tags {
        let ids = ids_in(&tasks, &tag);
        let mut give = |place: String, mut task: Result<ForeignTask, String>, done| {
            if let Ok(task) = &mut task {
                task.hold_for_missing(TOOL, |id| ids.contains(id));
            }
            let place = format!("{} ({tag}, {place})", file.display());
            each(Found {
                place,
                task,
                progress: (done, all),
            })
        };
        // Subtasks come last, so that the tasks can keep their numbers.
        let mut families = Vec::new();
        for (mut value, place) in tasks.into_iter().zip(1..) {
            let subtasks = value
                .get_mut("subtasks")
                .and_then(Value::as_array_mut)
                .map(std::mem::take);
            let subtasks = subtasks.unwrap_or_default();
            let parent = Parent {
                id: text(&value["id"]).unwrap_or(format!("entry-{place}")),
                priority: value["priority"]
                    .as_str()
                    .and_then(words::priority)
                    .unwrap_or_default(),
                has_ended: (value["status"].as_str().and_then(words::status))
                    .is_some_and(TaskStatus::is_terminal),
                children: subtasks
                    .iter()
                    .filter_map(|child| text(&child["id"]))
                    .collect(),
            };
            families.push((parent, subtasks));
            done += 1;
            give(format!("entry {place}"), task(value, &tag, None), done)?;
        }
        for (parent, subtasks) in families {
            for (value, place) in subtasks.into_iter().zip(1..) {
                let place = format!("entry {place} under task {}", parent.id);
                give(place, task(value, &tag, Some(&parent)), done)?;
            }
        }
    }
    Ok(())
}

/// The old ids of a tag's tasks and subtasks.
fn ids_in(tasks: &[Value], tag: &str) -> HashSet<String> {
    let mut ids = HashSet::new();
    for (task, id) in tasks.iter().filter_map(|it| Some((it, text(&it["id"])?))) {
        let children = task["subtasks"].as_array().into_iter().flatten();
        let children = children.filter_map(|child| text(&child["id"]));
        ids.extend(children.map(|child| old_id(tag, Some(&id), &child)));
        ids.insert(old_id(tag, None, &id));
    }
    ids
}

/// `3`, `3.1` or `mobile:3`. A subtask's id may name its parent already.
fn old_id(tag: &str, parent: Option<&str>, id: &str) -> String {
    let id = match parent.filter(|_| !id.contains('.')) {
        Some(parent) => format!("{}.{}", parent.trim(), id.trim()),
        None => id.trim().to_owned(),
    };
    match tag {
        MAIN_TAG => id,
        tag => format!("{tag}:{id}"),
    }
}

struct Parent {
    id: String,
    has_ended: bool,
    priority: Priority,
    children: HashSet<String>,
}

fn task(value: Value, tag: &str, parent: Option<&Parent>) -> Result<ForeignTask, String> {
    let Value::Object(fields) = value else {
        return Err("it is not a JSON object".into());
    };
    let mut row = Row::new(fields);
    let mut task = row.begin("id")?;

    let own_id = task.old_id.clone();
    task.old_id = old_id(tag, parent.map(|parent| &*parent.id), &own_id);
    task.wanted_id = task.old_id.parse().ok();
    if let Some(parent) = parent {
        (task.kind, task.priority) = (TaskType::Subtask, parent.priority);
        task.link(LinkKind::ChildOf, old_id(tag, None, &parent.id));
    }
    // In a subtask, a bare number is a sibling's if there is one.
    for id in row.take("dependencies", texts).into_iter().flatten() {
        let shared = parent.filter(|parent| parent.children.contains(&id) && id != own_id);
        task.link(
            LinkKind::DependsOn,
            old_id(tag, shared.map(|parent| &*parent.id), &id),
        );
    }

    let parts = ["description", "details"]
        .into_iter()
        .filter_map(|key| row.take(key, text));
    task.description = parts
        .filter(|part| !part.trim().is_empty())
        .collect::<Vec<_>>()
        .join("\n\n");
    task.acceptance = row.take("testStrategy", texts).unwrap_or_default();
    (task.status, task.reason) =
        words::status_or_blocked(row.peek("status", text).as_deref(), TOOL);
    if let Some(parent) = parent.filter(|parent| parent.has_ended) {
        task.hold_back(format!("its task {:.60} has ended in {TOOL}", parent.id));
    }
    row.peek("status", |word| words::status(word.as_str()?));
    task.priority =
        (row.map("priority", words::priority, |it| it.to_string().into())).unwrap_or(task.priority);
    task.labels = row.take("tags", texts).unwrap_or_default();
    task.labels
        .extend((tag != MAIN_TAG).then(|| tag.to_owned()));
    task.assignee = row.peek("assignee", text);
    task.updated_at = row.take("updatedAt", time);
    // `createdAt` stays beside the task: it comes and goes, so it must not decide which task this is.

    ["parentId", "parentTaskId"]
        .iter()
        .for_each(|key| row.forget(key));
    row.take("subtasks", |rest| {
        rest.as_array().filter(|rest| rest.is_empty()).map(drop)
    });
    Ok(row.end(task))
}
