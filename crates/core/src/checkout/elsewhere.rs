//! Telling a file that was lost or fell behind here from one that belongs to another branch.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cleo_formats::adr::Markup;

use crate::decisions::projection::APPROVALS;
use crate::prelude::*;
use crate::system::git::{self, git, output};

/// Paths are from the project root.
#[derive(Default)]
struct Branches {
    committed_here: HashSet<String>,
    /// Changed by a commit that another branch has, and this one lacks.
    on_a_branch: HashSet<String>,
    /// The same, for branches that have been deleted too.
    in_the_reflog: HashSet<String>,
    other_worktrees: Vec<PathBuf>,
}

/// Whether writing this would bring an act from another branch or worktree into this one.
pub(crate) fn belongs_elsewhere(cx: &Mutation, file: &str, content: &[u8]) -> Result<bool> {
    let root = cx.project.root.clone();
    if !git::is_repository(&root) {
        return Ok(false);
    }
    let is_here = root.join(file).exists();
    let branches = cx.unlocked("other branches".into(), move || {
        Branches::of(&root).map(Rc::new)
    })?;

    let mut copies = branches.other_worktrees.iter().map(|root| root.join(file));
    Ok(match is_here || branches.committed_here.contains(file) {
        true => {
            branches.on_a_branch.contains(file)
                || is_here && copies.any(|copy| std::fs::read(copy).is_ok_and(|it| it == content))
        }
        false => branches.in_the_reflog.contains(file) || copies.any(|copy| copy.exists()),
    })
}

impl Branches {
    fn of(root: &Path) -> Result<Self> {
        let names = |listing: String| {
            let names = listing
                .split('\0')
                .map(|name| name.trim_start_matches('\n'));
            names.map(str::to_owned).collect()
        };
        let changed_on = |commits: &[&str]| {
            let options = [
                "log",
                "-z",
                "--format=",
                "--name-only",
                "--no-renames",
                "--relative",
            ];
            let not_here = ["--ignore-missing", "--not", "HEAD", "--"];
            let paths = Markup::all_extensions().map(|ending| format!(":(icase)*.{ending}"));
            let paths = paths.chain([APPROVALS.to_owned()]);
            output(
                git(root)
                    .args(options)
                    .args(commits)
                    .args(not_here)
                    .args(paths),
            )
            .map(names)
        };
        let line = |args: &[&str]| output(git(root).args(args));

        let below = line(&["rev-parse", "--show-prefix"])?;
        let worktrees = line(&["worktree", "list", "--porcelain"])?;
        let worktrees = worktrees
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "));
        let worktrees = worktrees.map(|top| Path::new(top).join(below.trim_end_matches('\n')));
        Ok(Self {
            // Before the first commit there is none.
            committed_here: names(
                line(&["ls-tree", "-r", "-z", "--name-only", "HEAD"]).unwrap_or_default(),
            ),
            on_a_branch: changed_on(&["--branches", "--remotes"])?,
            in_the_reflog: changed_on(&["--all", "--reflog"])?,
            other_worktrees: worktrees.filter(|other| other != root).collect(),
        })
    }
}
