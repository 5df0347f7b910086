//! A project's settings: where its folder is, and what its statuses mean.

use std::path::{Component, Path, PathBuf};

use cleo_model::task::TaskStatus;
use serde::Deserialize;
use serde_json::Value;

use crate::trackers::{row, words};
use crate::{text, yaml};

const ROOT_FILE: &str = "backlog.config.yml";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    #[serde(alias = "projectName")]
    project_name: Value,
    #[serde(alias = "backlogDirectory")]
    backlog_directory: Option<String>,
    #[serde(alias = "defaultStatus")]
    default_status: Value,
    statuses: Value,
}

impl Config {
    /// `None` if there is no such file.
    fn read(file: &Path) -> Option<Result<Self, String>> {
        let read = || yaml::read(&text::read(file).map_err(|error| error.message)?.text);
        let named = |cause: String| format!("{}: {cause}", file.display());
        file.is_file().then(|| read().map_err(named))
    }

    /// The folder that the settings at a project's root name. It cannot lie outside the project.
    pub fn folder_under(root: &Path) -> Option<PathBuf> {
        let config = Self::read(&root.join(ROOT_FILE))?.ok()?;
        let folder = PathBuf::from(config.backlog_directory?.replace('\\', "/"));
        let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        folder
            .components()
            .all(is_inside)
            .then(|| root.join(folder))
    }

    pub fn of(folder: &Path) -> Result<Self, String> {
        let mut roots = folder.ancestors().skip(1);
        let root = roots.find(|root| Self::folder_under(root).is_some_and(|named| named == folder));
        let usual =
            ["config.yml", "config.yaml", "../backlog.config.yml"].map(|name| folder.join(name));
        let mut files = root
            .map(|root| root.join(ROOT_FILE))
            .into_iter()
            .chain(usual);
        files
            .find_map(|file| Self::read(&file))
            .unwrap_or(Ok(Self::default()))
    }

    pub fn name(&self) -> Option<String> {
        row::text(&self.project_name)
    }

    /// What a word means by its place among the project's statuses. `None` leaves it its usual meaning.
    pub fn status(&self, word: &str) -> Option<TaskStatus> {
        let statuses = row::texts(&self.statuses).unwrap_or_default();
        let is_same = |a: &str, b: &str| a.trim().to_lowercase() == b.trim().to_lowercase();
        let place_of = |word: &str| statuses.iter().position(|listed| is_same(listed, word));
        if let Some(usual) = words::status(word) {
            // A board without a column for finished work may end in "Review".
            let is_last = statuses.last().is_some_and(|last| is_same(last, word));
            let has_done = (statuses.iter()).any(|it| words::status(it) == Some(TaskStatus::Done));
            return (usual == TaskStatus::InProgress && is_last && !has_done)
                .then_some(TaskStatus::Done);
        }
        let first = row::text(&self.default_status);
        if first.as_ref().is_some_and(|first| is_same(first, word)) {
            return Some(TaskStatus::Ready);
        }
        let start = first.and_then(|first| place_of(&first)).unwrap_or(0);
        match place_of(word)? {
            place if place + 1 == statuses.len() => Some(TaskStatus::Done),
            place if place > start => Some(TaskStatus::InProgress),
            place if place == start => Some(TaskStatus::Ready),
            _ => Some(TaskStatus::Blocked),
        }
    }
}
