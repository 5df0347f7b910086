//! What was changed in one worktree since some time: edits, and commits made there.
//! What a pull, a merge or a switch brought is other people's work.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::system::contents::{self, Change};
use cleo_core::system::git::{git, output};
use cleo_core::system::history::{self, Revision};
use cleo_formats::text;
use cleo_model::task::Task;

const MOST_MOVES_OF_HEAD: &str = "--max-count=1000";

/// Files are stamped by a coarser clock than the one that cleo reads.
const CLOCK_SLACK_MILLIS: i64 = 2;

/// All that is recent in a worktree, with its times.
#[derive(Clone)]
pub struct Activity {
    head: Option<String>,
    uncommitted: Vec<(String, Timestamp)>,
    /// Oldest first.
    commits: Vec<Commit>,
}

#[derive(Clone)]
struct Commit {
    step: Step,
    at: Timestamp,
    /// Those that its subject names.
    tasks: Vec<TaskId>,
}

/// Where a commit, or several in a row, moved `HEAD`.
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

    fn edits_since(&self, start: Timestamp) -> Work {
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
        self.work(start, |commit| commit.at >= start)
    }

    /// Before a task is started, only a commit that names it is known to be for it.
    pub fn on_task(&self, task: &Task) -> Work {
        let is_for_it = |commit: &Commit| match task.started_at {
            Some(start) if commit.at >= start => true,
            _ => commit.at >= task.created_at && commit.tasks.contains(&task.id),
        };
        self.work(task.started_at.unwrap_or(task.created_at), is_for_it)
    }

    /// The edits that were made after the task was added, and before it was started.
    pub fn ahead_of(&self, task: &Task) -> Work {
        let later = self.edits_since(task.started_at.unwrap_or(task.created_at));
        let later = HashSet::<_>::from_iter(later.uncommitted);
        let mut earlier = self.edits_since(task.created_at);
        earlier.uncommitted.retain(|path| !later.contains(path));
        earlier
    }

    fn work(&self, start: Timestamp, is_own: impl Fn(&Commit) -> bool) -> Work {
        let mut commits = Vec::<Step>::new();
        for Commit { step, .. } in self.commits.iter().filter(|commit| is_own(commit)) {
            match commits.last_mut() {
                // Git lists the files of a first commit only on its own.
                Some(last) if last.from.is_some() && step.from.as_ref() == Some(&last.to) => {
                    last.to.clone_from(&step.to)
                }
                _ => commits.push(step.clone()),
            }
        }
        Work {
            commits,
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

    /// Where it began.
    pub fn start(&self) -> Revision {
        let first = self.commits.first().map_or(&self.base, |step| &step.from);
        revision(first.as_ref())
    }

    /// Each file that it touched, from what that held before to what it holds now.
    pub fn changes(&self, root: &Path) -> Result<Vec<Change>> {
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

        let mut changes = Vec::new();
        for base in HashSet::<_>::from_iter(bases.values().copied()) {
            let all = contents::changes(root, &revision(base.as_ref()), &Revision::Worktree)?;
            let is_own = |change: &Change| bases.get(&change.path) == Some(&base);
            changes.extend(all.into_iter().filter(is_own));
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

fn revision(commit: Option<&String>) -> Revision {
    commit.cloned().map_or(Revision::Nothing, Revision::Commit)
}

/// The files of the worktree that differ from the commit, new ones too.
pub fn differing(root: &Path, commit: Option<&String>) -> Result<Vec<String>> {
    let changes = contents::changes(root, &revision(commit), &Revision::Worktree)?;
    Ok(changes.into_iter().map(|change| change.path).collect())
}

/// Empty for what is no regular file.
pub fn text_of(file: &Path) -> String {
    let bytes = file.is_file().then(|| fs::read(file).ok()).flatten();
    text::decode(&bytes.unwrap_or_default()).text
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
fn commits(root: &Path) -> Result<Vec<Commit>> {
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
            commits.push(Commit {
                step: Step { from, to },
                at: time,
                tasks: TaskId::named_in(how).collect(),
            });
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
