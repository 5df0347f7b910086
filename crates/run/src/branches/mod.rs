//! A run's integration branch, here and on the remote. Nothing here touches a branch or a worktree of the user's.

mod merging;
mod worktree;

use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) use self::merging::{Candidate, Merge};
pub(super) use self::worktree::Worktree;
use cleo_core::prelude::*;
use cleo_core::system::git::{git, output};
use cleo_core::system::history;
use cleo_model::run::INTEGRATION;

use super::place::Place;

pub(super) fn integration_of(epic: TaskId) -> String {
    format!("cleo/{epic}/{INTEGRATION}")
}

pub(super) struct Branches {
    pub root: PathBuf,
    /// The project's folder within the repository.
    prefix: String,
    integration: String,
    remote: Option<String>,
    /// Settings for the runner's own commits.
    settings: Vec<&'static str>,
}

fn head(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

fn line(command: &mut Command) -> Result<String> {
    Ok(output(command)?.trim().to_owned())
}

impl Branches {
    /// Changes nothing yet.
    pub fn new(root: &Path, epic: TaskId, remote: Option<String>) -> Result<Self> {
        let prefix = line(git(root).args(["rev-parse", "--show-prefix"])).map_err(|error| {
            error.fix("`cleo run` gives each task a git worktree; run `git init` here")
        })?;
        // Hooks and signing may ask questions, and nobody is there to answer.
        let mut settings = vec![
            "core.hooksPath=/dev/null",
            "commit.gpgSign=false",
            "gc.auto=0",
            "maintenance.auto=false",
        ];
        if output(git(root).args(["var", "GIT_COMMITTER_IDENT"])).is_err() {
            settings.extend(["user.name=cleo", "user.email=cleo@localhost"]);
        }
        Ok(Self {
            root: root.to_owned(),
            prefix,
            integration: integration_of(epic),
            remote,
            settings,
        })
    }

    pub fn has_remote(root: &Path, name: &str) -> bool {
        output(git(root).args(["remote", "get-url", "--", name])).is_ok()
    }

    fn git_in(&self, folder: &Path) -> Command {
        let mut command = git(folder);
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        command
    }

    fn git(&self) -> Command {
        self.git_in(&self.root)
    }

    fn tip(&self, reference: &str) -> Option<String> {
        history::resolve(&self.root, reference)
    }

    fn contains(&self, commit: &str, earlier: &str) -> bool {
        output(
            self.git()
                .args(["merge-base", "--is-ancestor", earlier, commit]),
        )
        .is_ok()
    }

    /// Makes the integration branch where there is none, from the caller's commit.
    pub fn prepare(&self, place: &Place) -> Result<()> {
        let lock = place.lock_git()?;
        self.refuse_if_checked_out()?;
        let fetched = self.fetch(&self.integration)?;
        let start = match fetched
            .clone()
            .or_else(|| self.tip(&head(&self.integration)))
            .or_else(|| self.tip("HEAD"))
        {
            Some(commit) => commit,
            None => {
                let nothing = line(self.git().arg("mktree"))?;
                line(self.git().args(["commit-tree", "-m", "Begin", &nothing]))?
            }
        };
        output(
            self.git()
                .args(["merge-tree", "--write-tree", &start, &start]),
        )
        .map_err(|error| error.fix("`cleo run` needs git 2.38 or later"))?;

        match self.tip(&head(&self.integration)) {
            None => output(
                self.git()
                    .args(["update-ref", &head(&self.integration), &start, ""]),
            )
            .map(drop)?,
            // What an earlier run merged without the remote must reach it too.
            Some(local) if !self.contains(&start, &local) => {
                drop(lock);
                let message = "Merge the work of an earlier run";
                if let Merge::Conflict { files } =
                    self.merge(place, &local, message, &mut |_| Ok(true))?
                {
                    return Err(Code::ConcurrentModification
                        .because(format!(
                            "{} and the remote's conflict in {}",
                            self.integration,
                            joined(files)
                        ))
                        .fix("merge them by hand, and run again"));
                }
                return Ok(());
            }
            Some(_) => {}
        }
        // Another runner may have been first, which is as good.
        if fetched.is_none()
            && let Err(error) = self.push(&start, &self.integration)
        {
            self.fetch(&self.integration)?.ok_or(error)?;
        }
        Ok(())
    }

    fn refuse_if_checked_out(&self) -> Result<()> {
        let listed = output(self.git().args(["worktree", "list", "--porcelain"]))?;
        if listed
            .lines()
            .any(|line| line.strip_prefix("branch ") == Some(&head(&self.integration)))
        {
            return Err(Code::ConcurrentModification
                .because(format!(
                    "{} is checked out, and merging would change it under that worktree",
                    self.integration
                ))
                .fix("switch to another branch there, and run again"));
        }
        Ok(())
    }

    /// The remote's commit of the branch, if there is a remote and it has the branch.
    fn fetch(&self, branch: &str) -> Result<Option<String>> {
        let Some(remote) = &self.remote else {
            return Ok(None);
        };
        // A pattern, since git fails on a plain name that the remote lacks.
        let copy = format!("refs/cleo/fetched/{branch}");
        let spec = format!("+{}*:{copy}*", head(branch));
        output(self.git().args([
            "fetch",
            "--quiet",
            "--prune",
            "--no-tags",
            "--no-write-fetch-head",
            "--refmap=",
            "--",
            remote,
            &spec,
        ]))
        .map_err(|error| {
            error.fix(format!(
                "check the remote {remote}, or run with --no-remote"
            ))
        })?;
        Ok(self.tip(&copy))
    }

    fn push(&self, commit: &str, branch: &str) -> Result<()> {
        let Some(remote) = &self.remote else {
            return Ok(());
        };
        output(self.git().args([
            "push",
            "--quiet",
            "--",
            remote,
            &format!("{commit}:{}", head(branch)),
        ]))
        .map(drop)
        .map_err(|error| {
            error.fix(format!(
                "check that you may push to {remote}, or run with --no-remote"
            ))
        })
    }

    /// The integration branch's commit, brought up to the remote's.
    fn integration_tip(&self) -> Result<String> {
        let reference = head(&self.integration);
        if let Some(fetched) = self.fetch(&self.integration)? {
            output(self.git().args(["update-ref", &reference, &fetched]))?;
            return Ok(fetched);
        }
        self.tip(&reference).ok_or_else(|| {
            Code::NotFound
                .because(format!("the branch {} is gone", self.integration))
                .fix("run again, which makes it anew")
        })
    }

    /// The branch's commit here, or the remote's if that goes on from it.
    fn newest(&self, branch: &str, may_be_elsewhere: bool) -> Result<Option<String>> {
        let local = self.tip(&head(branch));
        let fetched = may_be_elsewhere.then(|| self.fetch(branch)).transpose()?;
        let goes_on = |fetched: &String| {
            let mut local = local.iter();
            local.all(|local| self.contains(fetched, local))
        };
        Ok(fetched.flatten().filter(goes_on).or(local))
    }
}
