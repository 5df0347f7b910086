//! Where a project keeps its records.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use super::name::{self, LOG_NAMES, Name, whole_slug};
use super::parts::{self, Evidence};
use super::skip;
use crate::{text, yaml};

/// Under these top-level folders a log needs no numbers to be known for one.
#[rustfmt::skip]
const DOCUMENTATION: &[&str] = &[
    "docs", "doc", "documentation", "architecture", "design", "dev-docs", "cleo", "github",
];
/// What holds other projects' files, or samples.
#[rustfmt::skip]
const FOREIGN: &[&str] = &[
    "git", "node-modules", "vendor", "vendored", "third-party", "external", "deps", "target", "build",
    "dist", "venv", "site-packages", "test", "tests", "testdata", "fixtures", "example", "examples",
    "sample", "samples", "template", "templates", "skills", "worktrees",
];
const MAX_DEPTH: usize = 4;
const MAX_COMPONENT_DEPTH: usize = 6;
const SETTINGS: [&str; 3] = [".adr-dir", "adrs.toml", ".log4brains.yml"];

/// The logs under `root`, best first: the folders that a tool's settings name, the usual ones from
/// the fullest down, those of components, and last the files that hold a whole log.
pub fn find_folders(root: &Path) -> Vec<String> {
    search(root).logs
}

pub struct Search {
    /// As [`find_folders`] gives them.
    pub logs: Vec<String>,
    /// The folders and settings that were looked at, from the root, the likeliest place for a new log first.
    pub places: Vec<PathBuf>,
}

pub fn search(root: &Path) -> Search {
    let named = named_in(root, root).chain(conventional(root));
    let mut places = Vec::new();
    let (components, files) = elsewhere(root, &mut places);

    let mut folders: Vec<String> = Vec::new();
    for folder in named.chain(components) {
        let is_within = |outer: &str, inner: &str| Path::new(inner).starts_with(outer);
        let overlaps = |known: &String| is_within(known, &folder) || is_within(&folder, known);
        if !folders.iter().any(overlaps) {
            folders.push(folder);
        }
    }
    let numbers = std::cell::LazyCell::new(|| {
        HashSet::<u32>::from_iter(folders.iter().flat_map(|folder| numbers_in(root, folder)))
    });
    let is_covered = |file: &String| {
        folders
            .iter()
            .any(|folder| folder == "." || Path::new(file).starts_with(folder))
    };
    let files = files.into_iter().filter(|file| !is_covered(file));
    let files: Vec<_> = files
        .filter(|file| folders.is_empty() || !is_index(root, file, &numbers))
        .collect();
    places.sort_by_cached_key(|place| {
        let name = whole_slug(&place.file_name().unwrap_or_default().to_string_lossy());
        let is_likely = LOG_NAMES.contains(&&*name) || DOCUMENTATION.contains(&&*name);
        let depth = place.components().count();
        (depth > 1 && !is_likely, depth, place.clone())
    });
    Search {
        logs: [folders, files].concat(),
        places,
    }
}

/// The numbers in the names of the documents under a folder, whether or not cleo reads them.
pub fn numbers_in(root: &Path, folder: &str) -> Vec<u32> {
    let walk = WalkDir::new(root.join(folder)).into_iter();
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || is_searched(entry));
    let number_of = |entry: DirEntry| {
        let file = with_slashes(entry.path().strip_prefix(root).ok()?);
        let number = match skip::lacks_extension(&entry) {
            true => Name::of(&file).number,
            false => name::number_in(&file),
        };
        number.filter(|_| !skip::is_template(&file))
    };
    entries.flatten().filter_map(number_of).collect()
}

/// Whether a file has no clear records of its own, or only a table of those that have these `numbers`.
fn is_index(root: &Path, file: &str, numbers: &HashSet<u32>) -> bool {
    let Ok(read) = text::read(&root.join(file)) else {
        return false;
    };
    let markdown = super::Markup::of(file)
        .unwrap_or_default()
        .as_markdown(&read.text);
    let parts = parts::split(file, &markdown);
    let ids = parts
        .iter()
        .filter(|part| part.evidence == Evidence::Row)
        .filter_map(|part| part.id.as_ref());
    let listed = ids.filter(|id| !id.is_distinct() && numbers.contains(&id.number));
    let is_unclear = parts.iter().all(|part| part.evidence == Evidence::Heading);
    is_unclear || listed.count() * 2 > parts.len()
}

/// The folders that the settings in `place` name.
fn named_in(root: &Path, place: &Path) -> impl Iterator<Item = String> {
    configured(place).into_iter().filter_map(move |dir| {
        let folder = place.join(dir.trim().replace('\\', "/"));
        relative_within(root, &folder).filter(|_| folder.is_dir() && !dir.trim().is_empty())
    })
}

/// The logs of components and tools, and the files that are named like a log.
fn elsewhere(root: &Path, places: &mut Vec<PathBuf>) -> (Vec<String>, Vec<String>) {
    let mut walk = ignore::WalkBuilder::new(root);
    // Only what the repository itself ignores, so that every clone finds the same.
    walk.standard_filters(false)
        .git_ignore(true)
        .require_git(false);
    walk.max_depth(Some(MAX_COMPONENT_DEPTH));
    walk.filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        match entry.file_type().is_some_and(|kind| kind.is_dir()) {
            true => {
                !FOREIGN.contains(&whole_slug(&name).as_str())
                    && !entry.path().join(".git").exists()
            }
            false => SETTINGS.contains(&&*name) || name::is_log_file(&name),
        }
    });

    let (mut folders, mut files) = (Vec::new(), Vec::new());
    for entry in walk.build().flatten().filter(|entry| entry.depth() > 0) {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let relative = path
            .strip_prefix(root)
            .map(with_slashes)
            .unwrap_or_default();
        places.push(PathBuf::from(&relative));
        if entry.file_type().is_some_and(|kind| kind.is_dir()) {
            let is_log = LOG_NAMES.contains(&whole_slug(&name).as_str());
            let is_numbered = |file: &str| {
                let name = Name::of(file);
                let is_long = name.serial.len() >= 3 || name.stem == name.serial;
                is_long && skip::by_name(file).is_none()
            };
            folders.extend((is_log && count_files(path, 2, is_numbered) > 0).then_some(relative));
        } else if SETTINGS.contains(&&*name) {
            folders.extend(
                path.parent()
                    .into_iter()
                    .flat_map(|place| named_in(root, place)),
            );
        } else if !relative.starts_with(".cleo/") {
            // Deeper down, such a name is as often that of a prompt or a page about decisions.
            let is_near = entry.depth() == 1 || entry.depth() == 2 && !relative.starts_with('.');
            files.extend(
                (is_near || !is_index(root, &relative, &HashSet::new())).then_some(relative),
            );
        }
    }
    folders.sort();
    files.sort();
    (folders, files)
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
    let is_document = |file: &str| name::is_readable(file) || name::number_in(file).is_some();
    files.filter(|f| is_document(f) && is_record(f)).count()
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
