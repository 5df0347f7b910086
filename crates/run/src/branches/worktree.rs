//! A task's own branch and worktree.

use std::fs;
use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::project::MAIN_WORKTREE_NOTE;
use cleo_core::system::files;
use cleo_core::system::git::output;
use cleo_model::run::INTEGRATION;

use super::{Branches, head, line};
use crate::place::Place;

pub(crate) struct Worktree {
    pub branch: String,
    pub(super) top: PathBuf,
    /// The project's folder in it.
    pub root: PathBuf,
}

impl Worktree {
    /// Exists while the checkout is whole. A half-made one would be committed as deletions.
    fn mark(&self) -> PathBuf {
        self.top.with_extension("whole")
    }

    pub(super) fn is_whole(&self) -> bool {
        self.mark().exists() && self.top.join(".git").exists()
    }

    pub fn reference(&self) -> String {
        head(&self.branch)
    }
}

impl Branches {
    pub(super) fn worktree(&self, place: &Place, name: &str) -> Worktree {
        let top = place.folder.join(name);
        Worktree {
            branch: self.integration.replace(INTEGRATION, name),
            root: top.join(&self.prefix),
            top,
        }
    }

    /// Goes on from what an earlier try left, here or on the remote, else from the integration branch.
    pub fn open(&self, place: &Place, name: &str, may_be_elsewhere: bool) -> Result<Worktree> {
        let tree = self.worktree(place, name);
        let _lock = place.lock_git()?;

        if tree.is_whole() {
            // The task's lock is ours, so this one was left by a git that was killed.
            let stale =
                line(
                    self.git_in(&tree.top)
                        .args(["rev-parse", "--git-path", "index.lock"]),
                )?;
            files::remove(&tree.top.join(stale))?;
            self.commit(&tree, "Keep what an interrupted try left")?;
        }
        self.remove(&tree)?;

        let start = self.newest(&tree.branch, may_be_elsewhere)?;
        let start = start.map_or_else(|| self.integration_tip(), Ok)?;
        self.add(place, &tree, &["-B", &tree.branch], &start)?;
        Ok(tree)
    }

    pub(super) fn add(
        &self,
        place: &Place,
        tree: &Worktree,
        how: &[&str],
        start: &str,
    ) -> Result<()> {
        let mut add = self.git();
        add.args(["worktree", "add", "--quiet"]).args(how);
        output(add.arg(&tree.top).arg(start))?;

        let note = ["rev-parse", "--git-path", MAIN_WORKTREE_NOTE];
        let note = tree.top.join(line(self.git_in(&tree.top).args(note))?);
        let depth = Path::new(&self.prefix).components().count();
        let main = place.main_root.ancestors().nth(depth);
        let main = main.unwrap_or(&place.main_root).to_string_lossy();
        fs::write(note, main.as_bytes())
            .and_then(|()| fs::create_dir_all(&tree.root))
            .and_then(|()| fs::write(tree.mark(), ""))
            .map_err(|cause| Error::file("create", &tree.root, cause))
    }

    pub(super) fn remove(&self, tree: &Worktree) -> Result<()> {
        files::remove(&tree.mark())?;
        // Git refuses where it knows of no such worktree.
        let _ = output(
            self.git()
                .args(["worktree", "remove", "--force", "--force"])
                .arg(&tree.top),
        );
        match fs::remove_dir_all(&tree.top) {
            Err(cause) if tree.top.exists() => Err(Error::file("remove", &tree.top, cause)),
            _ => Ok(()),
        }
    }

    /// Commits all that is there onto the task's branch, wherever the agent left HEAD.
    pub fn commit(&self, tree: &Worktree, message: &str) -> Result<()> {
        let git = || self.git_in(&tree.top);
        let status = output(git().args([
            "status",
            "--porcelain=v2",
            "--branch",
            "--untracked-files=normal",
        ]))?;
        if status.lines().any(|line| !line.starts_with('#')) {
            output(git().args(["add", "--all"]))?;
            output(git().args(["commit", "--quiet", "--allow-empty", "--message", message]))?;
        }
        if !status
            .lines()
            .any(|line| line.strip_prefix("# branch.head ") == Some(&tree.branch))
        {
            output(git().args(["checkout", "--quiet", "-B", &tree.branch]))?;
        }
        Ok(())
    }

    pub fn commit_of(&self, tree: &Worktree) -> Option<String> {
        self.tip(&tree.reference())
    }

    pub fn has_work(&self, tree: &Worktree) -> bool {
        !self.contains(&head(&self.integration), &head(&tree.branch))
    }

    /// So that a runner elsewhere can go on from it, and a person elsewhere can approve it.
    pub fn share(&self, place: &Place, tree: &Worktree) -> Result<()> {
        let _lock = place.lock_git()?;
        self.push(&format!("+{}", head(&tree.branch)), &tree.branch)
    }

    /// A branch with work that is not merged is always kept.
    pub fn close(&self, place: &Place, tree: &Worktree, keeps_branch: bool) -> Result<()> {
        let _lock = place.lock_git()?;
        self.remove(tree)?;
        if !keeps_branch && !self.has_work(tree) {
            output(self.git().args(["update-ref", "-d", &head(&tree.branch)]))?;
        }
        Ok(())
    }
}
