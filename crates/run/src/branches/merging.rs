//! Merging into the integration branch, one merge at a time, and the worktree in which merges are checked.

use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::system::git::output;

use super::{Branches, Worktree, head, line};
use crate::place::Place;

/// Each push may lose to another runner's, and then merges anew.
const MOST_PUSHES: usize = 50;

/// No task has this name.
const CHECKED_IN: &str = "merged";

pub(crate) enum Merge {
    Clean,
    Conflict {
        files: Vec<String>,
    },
    /// The caller did not want the candidate.
    Withheld,
}

/// A merge commit that no branch has yet.
pub(crate) struct Candidate {
    /// The integration branch before it.
    pub tip: String,
    pub commit: String,
}

impl Branches {
    /// Brings what others have finished into the worktree, so that checks see the two together.
    pub fn update(&self, place: &Place, tree: &Worktree) -> Result<Merge> {
        let tip = place.lock_git().and_then(|_lock| self.integration_tip())?;
        let merged = self.merged_tree(&tip, &head(&tree.branch))?;
        if merged.is_ok() {
            output(
                self.git_in(&tree.top)
                    .args(["merge", "--quiet", "--ff", "--no-edit", &tip]),
            )?;
        }
        Ok(merged.map_or_else(|files| Merge::Conflict { files }, |_| Merge::Clean))
    }

    /// The merged tree, or the files in conflict. No worktree is used.
    fn merged_tree(&self, ours: &str, theirs: &str) -> Result<Result<String, Vec<String>>> {
        let mut merge = self.git();
        merge.args([
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
            ours,
            theirs,
        ]);
        let merged = merge
            .output()
            .map_err(|cause| Error::file("run", Path::new("git"), cause))?;
        let text = String::from_utf8_lossy(&merged.stdout);
        let mut words = text
            .split('\0')
            .filter(|word| !word.is_empty())
            .map(str::to_owned);
        match (merged.status.code(), words.next()) {
            (Some(0), Some(tree)) => Ok(Ok(tree)),
            (Some(1), Some(_)) => Ok(Err(words.collect())),
            _ => Err(Code::DependencyError.because(format!(
                "git could not merge: {}",
                clipped(&String::from_utf8_lossy(&merged.stderr), 300)
            ))),
        }
    }

    /// `is_wanted` may take long: it holds up other merges, and no other use of git.
    pub fn merge(
        &self,
        place: &Place,
        work: &str,
        message: &str,
        is_wanted: &mut dyn FnMut(&Candidate) -> Result<bool>,
    ) -> Result<Merge> {
        let _merging = place.lock_merging()?;
        let mut refusal = None;
        for _ in 0..MOST_PUSHES {
            let tip = place.lock_git().and_then(|_lock| self.integration_tip())?;
            // A push that failed with the remote standing still did not lose a race.
            if let Some((_, error)) = refusal.take().filter(|(earlier, _)| *earlier == tip) {
                return Err(error);
            }
            if self.contains(&tip, work) {
                return Ok(Merge::Clean);
            }
            let tree = match self.merged_tree(&tip, work)? {
                Ok(tree) => tree,
                Err(files) => return Ok(Merge::Conflict { files }),
            };
            let commit = ["commit-tree", "-m", message, "-p", &tip, "-p", work, &tree];
            let commit = line(self.git().args(commit))?;
            let candidate = Candidate { tip, commit };
            if !is_wanted(&candidate)? {
                return Ok(Merge::Withheld);
            }

            let Candidate { tip, commit } = candidate;
            let _lock = place.lock_git()?;
            self.refuse_if_checked_out()?;
            match self.push(&commit, &self.integration) {
                Ok(()) => {
                    let update = ["update-ref", &head(&self.integration), &commit, &tip];
                    return output(self.git().args(update)).map(|_| Merge::Clean);
                }
                Err(error) => refusal = Some((tip, error)),
            }
        }
        Err(Code::ConcurrentModification
            .because(format!(
                "other runners pushed {} first, {MOST_PUSHES} times",
                self.integration
            ))
            .fix("run again"))
    }

    /// The branch's commit, unless the branch is gone or the integration branch has it.
    pub fn unmerged(&self, place: &Place, branch: &str) -> Result<Option<String>> {
        let _lock = place.lock_git()?;
        let (tip, work) = (self.integration_tip()?, self.newest(branch, true)?);
        Ok(work.filter(|work| !self.contains(&tip, work)))
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        line(
            self.git()
                .args(["rev-parse", &format!("{commit}^{{tree}}")]),
        )
    }

    /// Looks at the integration branch's commit, while nothing is merged.
    pub fn at_tip<T>(&self, place: &Place, look: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let _merging = place.lock_merging()?;
        look(&place.lock_git().and_then(|_lock| self.integration_tip())?)
    }

    /// The project's folder at this commit. What git ignores stays, so that builds go on from the last.
    /// Call it with merging locked.
    pub fn check_out(&self, place: &Place, commit: &str) -> Result<PathBuf> {
        let tree = self.worktree(place, CHECKED_IN);
        let _lock = place.lock_git()?;
        let git = |args: &[&str]| output(self.git_in(&tree.top).args(args)).is_ok();
        let is_reused = tree.is_whole()
            && git(&["checkout", "--quiet", "--force", "--detach", commit])
            && git(&["clean", "--quiet", "--force", "-d"]);
        if !is_reused {
            self.remove(&tree)?;
            self.add(place, &tree, &["--detach"], commit)?;
        }
        Ok(tree.root)
    }

    /// Ends a run: the local branch is as the remote's, and no worktree is left.
    pub fn tidy(&self, place: &Place) -> Result<()> {
        let (_merging, _lock) = (place.lock_merging()?, place.lock_git()?);
        self.remove(&self.worktree(place, CHECKED_IN))?;
        self.refuse_if_checked_out()?;
        self.integration_tip().map(drop)
    }
}
