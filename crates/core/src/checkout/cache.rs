//! Keeping a worktree's differences until a file or a decision changes. The cache may be deleted at any time.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::decisions::differences::{self, Differences};
use crate::decisions::{projection, propose, sync};
use crate::prelude::*;
use crate::project::FOLDER;
use crate::system::files;

/// Git ignores it, with the store.
const FILE: &str = "cleo.db-checkout";

/// Up to this many files, even a glance looks at each.
const FEW_FILES: usize = 32;

/// A first log usually appears right below one of these.
const USUAL_PARENTS: [&str; 2] = ["docs", "doc"];

#[derive(Serialize, Deserialize)]
struct Cache {
    /// All that the differences depend on, beside the files.
    basis: String,
    logs: Vec<String>,
    survey: Survey,
    differences: Differences,
}

/// The sizes and times of some folders, and of the files in them.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Survey {
    folders: Vec<PathBuf>,
    of_folders: u64,
    files: usize,
    of_files: u64,
}

pub(super) fn differences(cx: &Query, glances: bool) -> Result<Differences> {
    let root = &cx.project.root;
    let file = root.join(FOLDER).join(FILE);
    let basis = format!(
        "{} {} {:?} {:?} {:?}",
        env!("CARGO_PKG_VERSION"),
        cx.db.decisions_version()?,
        cx.project.config.adr_dir,
        cx.project.config.statuses,
        cx.db.adr_folders()?
    );

    let is_current = |cache: &Cache| {
        let Cache { logs, survey, .. } = cache;
        cache.basis == basis
            && match glances && survey.files > FEW_FILES {
                true => stamp_of_folders(root, &survey.folders) == survey.of_folders,
                false => Survey::of(root, logs) == *survey,
            }
            && (glances || sync::usual_folders(cx, root).is_ok_and(|now| now == *logs))
    };
    let known = fs::read(&file).ok();
    let known = known.and_then(|json| serde_json::from_slice(&json).ok());
    if let Some(cache) = known.filter(is_current) {
        return Ok(cache.differences);
    }

    // The survey comes first, so that an edit during the reading shows next time.
    let logs = sync::usual_folders(cx, root)?;
    let cache = Cache {
        basis,
        survey: Survey::of(root, &logs),
        differences: differences::work_out(cx, &logs)?,
        logs,
    };
    // Where it cannot be written, or git would not ignore it, the next command works it out again.
    if let (true, Ok(json)) = (
        file.with_file_name(".gitignore").exists(),
        serde_json::to_vec(&cache),
    ) {
        // Made anew, since a repository may have committed a link under this name.
        let _ = fs::remove_file(&file);
        let _ = fs::File::create_new(&file).and_then(|mut file| file.write_all(&json));
    }
    Ok(cache.differences)
}

impl Survey {
    fn of(root: &Path, logs: &[String]) -> Self {
        let mut survey = Self::default();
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
        survey.of_folders = stamp_of_folders(root, &survey.folders);
        survey
    }
}

fn stamp_of_folders(root: &Path, folders: &[PathBuf]) -> u64 {
    let stamps = folders
        .iter()
        .map(|folder| stamp(folder, fs::metadata(root.join(folder))));
    stamps.fold(0, u64::wrapping_add)
}

fn stamp(name: &impl Hash, found: std::io::Result<fs::Metadata>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (name, found.ok().map(|found| files::fingerprint(&found))).hash(&mut hasher);
    hasher.finish()
}
