//! Backlog.md: a folder with one markdown file for each task.

mod body;
mod config;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cleo_model::task::{TaskStatus, TaskType};
use cleo_model::{Code, Result};
use regex::{Captures, Regex};

use self::config::Config;
use super::row::{Row, text, texts, time};
use super::{ForeignTask, Found, LinkKind, words};
use crate::yaml;

const TOOL: &str = "Backlog.md";
/// Those in the archive were given up. They come last, because their ids are used again.
const FOLDERS: [&str; 5] = [
    "tasks",
    "completed",
    "drafts",
    "archive/tasks",
    "archive/drafts",
];

/// The folder that holds `tasks/`.
pub fn recognise(path: &Path) -> Option<PathBuf> {
    let above = path.parent().filter(|_| path.ends_with("tasks"));
    let places = [path.join("backlog"), path.join(".backlog"), path.to_owned()];
    let is_backlog = |folder: &PathBuf| {
        let is_task = |file: PathBuf| {
            read_task(&file, &Config::default()).is_ok_and(|task| task.created_at.is_some())
        };
        configured_name(folder).is_some() && folder.join("tasks").is_dir()
            || FOLDERS
                .iter()
                .flat_map(|name| files_in(&folder.join(name)))
                .take(20)
                .any(is_task)
    };
    let named = Config::folder_under(path).filter(|folder| folder.is_dir());
    if named.is_some() {
        return named;
    }
    places
        .into_iter()
        .chain(above.map(Path::to_owned))
        .find(is_backlog)
}

pub fn configured_name(folder: &Path) -> Option<String> {
    Config::of(folder).ok()?.name()
}

/// A remark on each folder whose files are not tasks, and so are not read.
pub fn left_out(folder: &Path) -> impl Iterator<Item = String> {
    ["docs", "milestones", "archive/milestones"]
        .into_iter()
        .filter_map(move |name| {
            let place = folder.join(name);
            let count = files_in(&place).len();
            let files = cleo_model::prose::counted(count, "file");
            (count > 0).then(|| {
                format!(
                    "{}: left out: {files} that cleo has no place for",
                    place.display()
                )
            })
        })
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
    let is_shown =
        |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let entries = walk.filter_entry(is_shown).flatten();
    let is_task = |file: &PathBuf| {
        let name = file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        name.ends_with(".md") && name != "readme.md"
    };
    let mut files: Vec<_> = entries
        .map(|entry| entry.into_path())
        .filter(is_task)
        .collect();
    files.sort_by_cached_key(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        (
            numbers(name.split(' ').next().unwrap_or_default()),
            file.clone(),
        )
    });
    files
}

fn numbers(id: &str) -> Vec<u32> {
    let parts = id.split(|sign: char| !sign.is_ascii_digit());
    parts.filter_map(|digits| digits.parse().ok()).collect()
}

pub fn read(folder: &Path, mut each: impl FnMut(Found) -> Result<()>) -> Result<()> {
    let config = Config::of(folder).map_err(|cause| {
        Code::InvalidInput
            .because(cause)
            .fix("correct it, since it says what each status means")
    })?;
    let files: Vec<_> = (FOLDERS.iter())
        .flat_map(|name| {
            files_in(&folder.join(name))
                .into_iter()
                .map(move |file| (*name, file))
        })
        .collect();
    let (mut ids, mut tasks) = (HashSet::new(), Vec::new());
    for (name, file) in &files {
        tasks.push(read_task(file, &config).map(|mut task| {
            match *name {
                "tasks" => {}
                "completed" if !task.status.is_terminal() => {
                    (task.status, task.reason) = (TaskStatus::Done, None)
                }
                "drafts" if !task.status.is_terminal() && task.status != TaskStatus::Blocked => {
                    (task.status, task.reason) = words::status_or_blocked(Some("Draft"), TOOL);
                }
                "completed" | "drafts" => {}
                _ => archive(&mut task, &ids),
            }
            ids.insert(unpadded(&task.old_id));
            task
        }));
    }

    let first_to_last = tasks
        .iter()
        .flatten()
        .map(|it| (unpadded(&it.old_id), it.old_id.clone()));
    let spellings: HashMap<_, _> = first_to_last.rev().collect();
    for ((mut task, (_, file)), done) in tasks.into_iter().zip(&files).zip(1..) {
        if let Ok(task) = &mut task {
            for link in task.links.iter_mut() {
                let spelled = spellings.get(&unpadded(&link.to));
                if let Some(id) = spelled.filter(|id| !id.eq_ignore_ascii_case(&link.to)) {
                    link.to.clone_from(id);
                }
            }
            task.hold_for_missing(TOOL, |id| ids.contains(&unpadded(id)));
        }
        each(Found {
            place: file.display().to_string(),
            task,
            progress: (done, files.len() as u64),
        })?;
    }
    Ok(())
}

/// `TASK-007.01` and `task-7.1` are one id.
fn unpadded(id: &str) -> String {
    let id = id.trim().to_lowercase();
    let parts = id.split_inclusive(['-', '.']);
    parts.map(|part| part.trim_start_matches('0')).collect()
}

fn archive(task: &mut ForeignTask, ids: &HashSet<String>) {
    if !task.status.is_terminal() {
        task.status = TaskStatus::Cancelled;
        task.reason = Some("archived in Backlog.md".into());
    }
    let id = task.old_id.clone();
    let mut others = (1..).map(|place| format!("{id}-archived-{place}"));
    if ids.contains(&unpadded(&id)) {
        task.old_id = others
            .find(|id| !ids.contains(&unpadded(id)))
            .unwrap_or_default();
    }
}

fn read_task(file: &Path, config: &Config) -> Result<ForeignTask, String> {
    let content = crate::text::read(file).and_then(|decoded| decoded.exact(file));
    let content = content.map_err(|error| error.message)?;
    if content.lines().any(|line| line.starts_with("<<<<<<< ")) && content.contains("\n>>>>>>> ") {
        return Err("it holds a merge conflict".into());
    }
    let (front, body) = split(&content).ok_or("it has no front matter between two `---` lines")?;
    let mut row = Row::new(yaml::read(&with_quoted_names(front))?);
    let mut task = row.begin("id")?;

    let word = row.peek("status", text);
    (task.status, task.reason) = words::status_or_blocked(word.as_deref(), TOOL);
    match word.and_then(|word| config.status(&word)) {
        Some(TaskStatus::Blocked) => {}
        Some(status) => (task.status, task.reason) = (status, None),
        None => _ = row.peek("status", |word| words::status(word.as_str()?)),
    }
    task.priority =
        (row.map("priority", words::priority, |it| it.to_string().into())).unwrap_or_default();
    let kind = row.map(
        "type",
        |word| Some(words::kind(word)),
        |it| it.to_string().into(),
    );
    task.labels = row.take("labels", texts).unwrap_or_default();
    task.files = row.take("modified_files", texts).unwrap_or_default();
    task.assignee = row
        .peek("assignee", texts)
        .and_then(|names| names.into_iter().next());
    task.created_by = row.take("reporter", text);
    task.created_at = row.take("created_date", time);
    task.updated_at = row.take("updated_date", time).or(task.created_at);

    let parent = row.take("parent_task_id", text).filter(|id| !id.is_empty());
    task.kind = match (kind.unwrap_or_default(), &parent) {
        (TaskType::Task, Some(_)) => TaskType::Subtask,
        (kind, _) => kind,
    };
    let awaited = row.take("dependencies", texts).into_iter().flatten();
    let links = parent.map(|id| (LinkKind::ChildOf, id)).into_iter();
    for (kind, id) in links.chain(awaited.map(|id| (LinkKind::DependsOn, id))) {
        task.link(kind, spelled_like(&id, &task.old_id));
    }

    body::read(body, &mut row, &mut task);
    Ok(row.end(task))
}

fn split(content: &str) -> Option<(&str, &str)> {
    static FENCES: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?ms)\A\s*---[ \t]*(\n.*?)^---[ \t]*$(.*)\z").ok());
    let (_, [front, body]) = FENCES.as_ref()?.captures(content)?.extract();
    Some((front, body))
}

/// Backlog.md takes `assignee: @name`, which YAML does not.
fn with_quoted_names(front: &str) -> String {
    let is_bare = |line: &str| line.contains('@') && !line.contains(['"', '\'']);
    let names_people = |line: &str| {
        ["assignee:", "reporter:", "- @"]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    static NAME: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"([:\[,-]\s*)(@[^,\]]*)").ok());

    let quoted = |line: &str| match NAME
        .as_ref()
        .filter(|_| is_bare(line) && names_people(line))
    {
        Some(name) => name
            .replace_all(line, |found: &Captures| {
                format!("{}'{}'", &found[1], found[2].trim())
            })
            .into(),
        None => line.to_owned(),
    };
    front.lines().map(quoted).collect::<Vec<_>>().join("\n")
}

/// A link may name `task-7` as `7`.
fn spelled_like(id: &str, own_id: &str) -> String {
    let is_bare = id.starts_with(|sign: char| sign.is_ascii_digit());
    match own_id.rsplit_once('-').filter(|_| is_bare) {
        Some((prefix, _)) => format!("{prefix}-{id}"),
        None => id.to_owned(),
    }
}
