//! Telling from sizes and times, without reading a file, that a worktree's logs are as they were.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::decisions::{projection, propose};
use crate::prelude::*;
use crate::project::FOLDER;
use crate::system::{files, git};

/// Up to this many files, even a glance looks at each.
const FEW_FILES: usize = 32;

/// From this many on, looking at each takes longer than starting a thread for it.
const MANY_FILES: usize = 200;

/// A first log usually appears right below one of these.
const USUAL_PARENTS: [&str; 2] = ["docs", "doc"];

/// A new log in any further folder is noticed once git knows of it.
const MOST_PLACES: usize = 128;

/// File times come from a clock that may be this far behind.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The folders of the logs, and the files in them.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Survey {
    logs: Vec<String>,
    folders: Vec<PathBuf>,
    of_folders: u64,
    files: usize,
    of_files: u64,
}

impl Survey {
    pub fn of(root: &Path, logs: &[String]) -> Self {
        let mut survey = Self {
            logs: logs.to_vec(),
            ..Self::default()
        };
        let others = [propose::DEFAULT_FOLDER, projection::APPROVALS];
        let others = others
            .into_iter()
            .filter(|other| !logs.iter().any(|log| log == other));
        let mut waiting =
            Vec::from_iter(logs.iter().map(PathBuf::from).chain(others.map(Into::into)));
        while let Some(folder) = waiting.pop() {
            for entry in fs::read_dir(root.join(&folder))
                .into_iter()
                .flatten()
                .flatten()
            {
                let name = entry.file_name();
                if name.as_encoded_bytes().starts_with(b".") || name == "node_modules" {
                    continue;
                }
                let found = match entry.file_type() {
                    Ok(kind) if kind.is_dir() => {
                        waiting.push(folder.join(name));
                        continue;
                    }
                    Ok(kind) if kind.is_symlink() => fs::metadata(entry.path()),
                    _ => entry.metadata(),
                };
                survey.files += 1;
                survey.of_files ^= stamp(&name, found);
            }
            survey.folders.push(folder);
        }
        survey.folders.extend(USUAL_PARENTS.map(PathBuf::from));
        survey.of_folders = stamp_of_all(root, &survey.folders);
        survey
    }

    pub fn is_long(&self) -> bool {
        self.files >= MANY_FILES
    }

    pub fn is_current(&self, root: &Path, glances: bool) -> bool {
        match glances && self.files > FEW_FILES {
            true => stamp_of_all(root, &self.folders) == self.of_folders,
            false => Self::of(root, &self.logs) == *self,
        }
    }
}

/// Where a new log would show: git's index, and the places that the search for logs looked at.
#[derive(Serialize, Deserialize)]
pub(super) struct Surroundings {
    places: Vec<PathBuf>,
    /// None if one was written as the search ran, which may have missed that.
    of_places: Option<u64>,
    of_index: Option<u64>,
}

impl Surroundings {
    pub fn of(root: &Path, mut places: Vec<PathBuf>, searched_at: SystemTime) -> Self {
        // The store's own folder changes all the time.
        places.retain(|place| place != Path::new(FOLDER) && place.to_str().is_some());
        places.truncate(MOST_PLACES);
        places.push(PathBuf::new());

        let settled = |paths: &[PathBuf]| {
            let stamp = stamp_of_all(root, paths);
            let meanwhile = searched_at - CLOCK_TICK..=SystemTime::now();
            let mut times = paths
                .iter()
                .flat_map(|path| root.join(path).metadata()?.modified());
            (!times.any(|time| meanwhile.contains(&time))).then_some(stamp)
        };
        Self {
            of_places: settled(&places),
            of_index: settled(index(root).as_slice()),
            places,
        }
    }

    pub fn are_current(&self, root: &Path, glances: bool) -> bool {
        self.of_index == Some(stamp_of_all(root, index(root).as_slice()))
            && (glances || self.of_places == Some(stamp_of_all(root, &self.places)))
    }
}

fn index(root: &Path) -> Option<PathBuf> {
    Some(git::own_folder(git::top_of_repository(root)?)?.join("index"))
}

fn stamp_of_all(root: &Path, paths: &[PathBuf]) -> u64 {
    let stamps = paths
        .iter()
        .map(|path| stamp(path, fs::metadata(root.join(path))));
    stamps.fold(0, u64::wrapping_add)
}

fn stamp(name: &impl Hash, found: std::io::Result<fs::Metadata>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (name, found.ok().map(|found| files::fingerprint(&found))).hash(&mut hasher);
    hasher.finish()
}
