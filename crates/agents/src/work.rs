//! What was changed in one worktree since some time: edits, and commits made there.
//! What a pull, a merge or a switch brought is other people's work.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::system::contents;
use cleo_core::system::git::{self, git, output};
use cleo_core::system::history::{self, Revision};
use cleo_formats::text;
use cleo_model::paths::Governed;

use super::judge::FileChange;

const MOST_MOVES_OF_HEAD: &str = "--max-count=1000";

/// Files are stamped by a coarser clock than the one that cleo reads.
const CLOCK_SLACK_MILLIS: i64 = 2;

/// All that is recent in a worktree, with its times.
#[derive(Clone)]
pub struct Activity {
    head: Option<String>,
    uncommitted: Vec<(String, Timestamp)>,
    /// Oldest first.
    commits: Vec<(Step, Timestamp)>,
}

/// Where a commit moved `HEAD`.
#[derive(Clone, Serialize)]
struct Step {
    from: Option<String>,
    to: String,
}

#[derive(Clone, Serialize)]
pub struct Work {
    /// What the uncommitted files differ from.
    base: Option<String>,
    uncommitted: Vec<String>,
    commits: Vec<Step>,
}

impl Activity {
    pub fn in_worktree(root: &Path) -> Result<Self> {
        let head = history::resolve(root, "HEAD");
        let timed = |path: String| {
            let time = changed_at(&root.join(&path));
            (path, time)
        };
        let uncommitted = differing(root, head.as_ref())?.into_iter().map(timed);
        Ok(Self {
            uncommitted: uncommitted.collect(),
            commits: head.as_ref().map_or(Ok(Vec::new()), |_| commits(root))?,
            head,
        })
    }

    pub fn edits_since(&self, start: Timestamp) -> Work {
        let edited = self.uncommitted.iter();
        let edited =
            edited.filter(|(_, time)| time.millis() + CLOCK_SLACK_MILLIS >= start.millis());
        Work {
            base: self.head.clone(),
            uncommitted: edited.map(|(path, _)| path.clone()).collect(),
            commits: Vec::new(),
        }
    }

    pub fn since(&self, start: Timestamp) -> Work {
        let later = self.commits.iter().filter(|(_, time)| *time >= start);
        Work {
            commits: later.map(|(step, _)| step.clone()).collect(),
            ..self.edits_since(start)
        }
    }
}

impl Work {
    /// All that the worktree has and the branch has not.
    pub fn beside(root: &Path, branch: &str) -> Result<Self> {
        let base = history::merge_base(root, branch).or_else(|| history::resolve(root, "HEAD"));
        Ok(Self {
            uncommitted: differing(root, base.as_ref())?,
            base,
            commits: Vec::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.uncommitted.is_empty() && self.commits.is_empty()
    }

    /// `kept` gives the text that a file had at the start, if no commit holds that.
    /// Files outside the globs are only named.
    pub fn changes(
        &self,
        root: &Path,
        globs: &[String],
        kept: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Vec<FileChange>> {
        let mut bases = BTreeMap::new();
        for Step { from, to } in &self.commits {
            let mut diff = git(root);
            diff.args(["diff-tree", "-r", "-z", "--root", "--relative"]);
            diff.args(["--name-only", "--no-commit-id"])
                .args(from)
                .arg(to);
            for path in output(&mut diff)?.split_terminator('\0') {
                bases.entry(path.to_owned()).or_insert(from);
            }
        }
        for path in &self.uncommitted {
            bases.entry(path.clone()).or_insert(&self.base);
        }

        let governed = Governed::new(globs);
        let change = |(path, base): (String, &Option<String>)| {
            if !governed.covers(&path) {
                let (before, after) = (String::new(), String::new());
                return Some(FileChange {
                    path,
                    before,
                    after,
                });
            }
            let before = kept(&path).or_else(|| committed_text(root, base.as_ref()?, &path));
            let (before, after) = (before.unwrap_or_default(), text_of(&root.join(&path)));
            (before != after).then_some(FileChange {
                path,
                before,
                after,
            })
        };
        Ok(bases.into_iter().filter_map(change).collect())
    }
}

/// The files of the worktree that differ from the commit, new ones too.
pub fn differing(root: &Path, commit: Option<&String>) -> Result<Vec<String>> {
    let from = commit.cloned().map_or(Revision::Nothing, Revision::Commit);
    let changes = contents::changes(root, &from, &Revision::Worktree)?;
    let mut paths = Vec::from_iter(changes.into_iter().map(|change| change.path));
    if commit.is_none() {
        paths.extend(git::tracked(root, ".")?);
    }
    Ok(paths)
}

/// Empty for what is no regular file.
pub fn text_of(file: &Path) -> String {
    let bytes = file.is_file().then(|| fs::read(file).ok()).flatten();
    text::decode(&bytes.unwrap_or_default()).text
}

fn committed_text(root: &Path, commit: &str, path: &str) -> Option<String> {
    let mut show = git(root);
    let blob = show.args(["cat-file", "blob", &format!("{commit}:./{path}")]);
    let blob = blob.output().ok().filter(|blob| blob.status.success())?;
    Some(text::decode(&blob.stdout).text)
}

/// A file that was deleted or moved changed its folder.
fn changed_at(file: &Path) -> Timestamp {
    let metadata = file.symlink_metadata().ok();
    let metadata = metadata.or_else(|| locate::nearest_folder(file)?.metadata().ok());
    let millis = metadata.and_then(|metadata| {
        let written = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(moved_at(&metadata).max(written.as_millis() as i64))
    });
    Timestamp::from_millis(millis.unwrap_or_default())
}

/// `mv` and `cp -p` keep the time of the last write.
#[cfg(unix)]
fn moved_at(metadata: &fs::Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000
}

#[cfg(not(unix))]
fn moved_at(_: &fs::Metadata) -> i64 {
    0
}

/// From the log of where `HEAD` has been, which each worktree keeps for itself.
fn commits(root: &Path) -> Result<Vec<(Step, Timestamp)>> {
    let mut log = git(root);
    log.args([
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "--date=unix",
    ]);
    let log = output(log.args([MOST_MOVES_OF_HEAD, "--format=%H %gd %gs", "HEAD", "--"]))?;

    let objects = output(git(root).args(["rev-parse", "--git-path", "objects"]))?;
    let objects = root.join(objects.trim_end());

    let (mut commits, mut from) = (Vec::new(), None);
    for line in log.lines().rev() {
        let mut words = line.splitn(3, ' ');
        let (Some(to), Some(selector)) = (words.next(), words.next()) else {
            continue;
        };
        let how = words.next().unwrap_or_default();
        let seconds = selector.trim_matches(|sign: char| !sign.is_ascii_digit());
        let time = made_at(&objects, to, seconds.parse().unwrap_or_default());
        let (from, to) = (from.replace(to.to_owned()), to.to_owned());
        let is_own = ["commit:", "commit (amend)"]
            .iter()
            .any(|it| how.starts_with(it));
        if is_own && from.is_some() || how.starts_with("commit (initial)") {
            commits.push((Step { from, to }, time));
        }
    }
    Ok(commits)
}

/// Git logs whole seconds. Until a commit is packed, its file tells when in that second it was made.
fn made_at(objects: &Path, commit: &str, second: i64) -> Timestamp {
    let (folder, name) = commit.split_at_checked(2).unwrap_or_default();
    let file = objects.join(folder).join(name);
    let exact = file.exists().then(|| changed_at(&file));
    let exact = exact.filter(|time| (time.millis() / 1000 - second).abs() <= 1);
    exact.unwrap_or(Timestamp::from_millis(second * 1000))
}
