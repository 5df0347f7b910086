//! Where a project keeps its records.

use std::path::Path;

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use super::name::{Name, is_markdown, whole_slug};
use super::skip;
use crate::{text, yaml};

#[rustfmt::skip]
const LOG_NAMES: &[&str] = &[
    "adr", "adrs", "decisions", "decision-records", "decision-log", "architecture-decisions",
    "architectural-decisions", "architecture-decision-records", "architectural-decision-records",
    "design-decisions",
];
/// The top-level folders that are searched. Source trees are not: they can be huge.
#[rustfmt::skip]
const DOCUMENTATION: &[&str] = &[
    "docs", "doc", "documentation", "architecture", "design", "dev-docs", "cleo", "github",
];
const MAX_DEPTH: usize = 4;

/// The ADR folders under `root`, best first: those that a tool's settings name, then the fullest.
pub fn find_folders(root: &Path) -> Vec<String> {
    let named = configured(root).into_iter().filter_map(|dir| {
        let folder = root.join(dir.trim().replace('\\', "/"));
        relative_within(root, &folder).filter(|_| folder.is_dir() && !dir.trim().is_empty())
    });

    let mut folders: Vec<String> = Vec::new();
    for folder in named.chain(conventional(root)) {
        let is_within = |outer: &str, inner: &str| Path::new(inner).starts_with(outer);
        let overlaps = |known: &String| is_within(known, &folder) || is_within(&folder, known);
        if !folders.iter().any(overlaps) {
            folders.push(folder);
        }
    }
    folders
}

#[derive(Deserialize)]
struct AdrsSettings {
    adr_dir: String,
}

#[derive(Deserialize)]
struct Log4brainsSettings {
    project: Log4brainsPart,
}

#[derive(Deserialize)]
struct Log4brainsPart {
    #[serde(rename = "adrFolder")]
    adr_folder: Option<String>,
    packages: Option<Vec<Log4brainsPart>>,
}

fn configured(root: &Path) -> Vec<String> {
    let read = |file: &str| text::read(&root.join(file)).ok().map(|file| file.text);
    let mut dirs = Vec::from_iter(read(".adr-dir"));

    let adrs = read("adrs.toml").and_then(|text| toml::from_str::<AdrsSettings>(&text).ok());
    dirs.extend(adrs.map(|settings| settings.adr_dir));

    let log4brains = read(".log4brains.yml").and_then(|text| yaml::read(&text).ok());
    if let Some(Log4brainsSettings { project }) = log4brains {
        dirs.extend(project.adr_folder);
        let packages = project.packages.into_iter().flatten();
        dirs.extend(packages.filter_map(|package| package.adr_folder));
    }
    dirs
}

fn conventional(root: &Path) -> Vec<String> {
    let name_of = |entry: &DirEntry| whole_slug(&entry.file_name().to_string_lossy());
    let is_entered = |entry: &DirEntry| match entry.depth() {
        0 => true,
        1 => [LOG_NAMES, DOCUMENTATION]
            .concat()
            .contains(&name_of(entry).as_str()),
        _ => entry.file_type().is_dir() && is_searched(entry),
    };
    let walk = WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_entered).flatten();

    let mut found = Vec::new();
    for entry in entries.filter(|entry| entry.depth() > 0 && entry.file_type().is_dir()) {
        let name = name_of(&entry);
        let count = if LOG_NAMES.contains(&Name::of_stem(&name).slug) {
            count_files(entry.path(), MAX_DEPTH, |file| {
                skip::by_name(file).is_none()
            })
        } else if name == "architecture" {
            // Such a folder is a log only if it holds `adr-001-….md` or `0001-….md`.
            count_files(entry.path(), 1, |file| {
                let name = Name::of(file);
                name.number.is_some() && (!name.prefix.is_empty() || name.serial.len() >= 3)
            })
        } else {
            0
        };
        if let (1.., Ok(folder)) = (count, entry.path().strip_prefix(root)) {
            found.push((count, with_slashes(folder)));
        }
    }
    found.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
    found.into_iter().map(|(_, folder)| folder).collect()
}

fn count_files(folder: &Path, depth: usize, is_record: impl Fn(&str) -> bool) -> usize {
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    let files = entries.filter_map(|e| e.path().strip_prefix(folder).ok().map(with_slashes));
    files.filter(|f| is_markdown(f) && is_record(f)).count()
}

/// Hidden entries and installed packages belong to tools.
pub fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !name.starts_with('.') && name != "node_modules"
}

/// The path from `root`, once links are followed; `None` if it is missing or leads outside.
pub fn relative_within(root: &Path, path: &Path) -> Option<String> {
    let (root, path) = (root.canonicalize().ok()?, path.canonicalize().ok()?);
    let relative = with_slashes(path.strip_prefix(root).ok()?);
    Some(if relative.is_empty() {
        ".".to_owned()
    } else {
        relative
    })
}

pub fn with_slashes(path: &Path) -> String {
    let parts: Vec<_> = path
        .iter()
        .filter(|part| *part != ".")
        .map(|part| part.to_string_lossy())
        .collect();
    parts.join("/")
}
