//! Where a project's folders are, from any sub-folder or worktree, without starting git.

use std::fs;
use std::path::{Path, PathBuf};

use cleo_model::{Error, Result};

use super::FOLDER;
use crate::system::git;

/// A file in a linked worktree's git folder that names the main worktree. Git itself cannot find that
/// one where its git folder lies elsewhere, as in a submodule.
pub const MAIN_WORKTREE_NOTE: &str = "cleo-main-worktree";

pub struct Layout {
    /// The project's folder in the caller's worktree.
    pub root: PathBuf,
    /// The same folder in the clone's main worktree.
    pub main_root: PathBuf,
}

impl Layout {
    /// The nearest project at or above `start`, within its repository. If there is none,
    /// where a new one belongs: the top of the repository, else `start` itself.
    pub fn around(start: &Path) -> Result<Self> {
        let start =
            dunce::canonicalize(start).map_err(|cause| Error::file("open", start, cause))?;
        let tops = || {
            start
                .ancestors()
                .filter(|folder| folder.join(".git").exists())
        };
        let worktree = tops().find_map(|top| Some((top, main_worktree(top)?)));

        let layout = |root: &Path| Self {
            root: root.to_owned(),
            main_root: match &worktree {
                Some((top, main)) => main
                    .join(root.strip_prefix(top).unwrap_or(root))
                    .components()
                    .collect(),
                None => root.to_owned(),
            },
        };
        let within = |folder: &&Path| {
            worktree
                .as_ref()
                .is_none_or(|(top, _)| folder.starts_with(top))
        };
        let mut layouts = start.ancestors().take_while(within).map(layout);
        let found = layouts.find(|layout| layout.config_file().is_some());
        Ok(found.unwrap_or_else(|| layout(tops().next().unwrap_or(&start))))
    }

    /// A worktree on a branch from before `cleo init` borrows the main one's.
    pub fn config_file(&self) -> Option<PathBuf> {
        let mut files = [&self.root, &self.main_root]
            .into_iter()
            .map(|root| root.join(FOLDER).join("config.toml"));
        files.find(|file| file.is_file())
    }

    pub fn store_file(&self) -> PathBuf {
        self.main_root.join(FOLDER).join("cleo.db")
    }
}

/// None for a submodule, which is part of whatever holds it.
fn main_worktree(top: &Path) -> Option<PathBuf> {
    let git_dir = git::own_folder(top)?;
    if git_dir == top.join(".git") {
        return Some(top.to_owned());
    }
    if let Ok(main) = fs::read_to_string(git_dir.join(MAIN_WORKTREE_NOTE)) {
        return Some(main.into());
    }
    let common = dunce::canonicalize(git::common_folder(&git_dir)?).ok()?;

    // A bare repository has no main worktree; its own folder stands in.
    Some(match common.parent() {
        Some(main) if common.ends_with(".git") => main.to_owned(),
        _ => common,
    })
}
