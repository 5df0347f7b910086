//! Where a file has gone, by git's detection of renames.

use std::path::Path;

use super::git::{git, output};

const MOST_RENAMES: usize = 10;

/// The name in the worktree of a file that is no longer at `path`. None if git cannot tell.
pub fn new_name(root: &Path, path: &str) -> Option<String> {
    // Each rename is read from its own commit, since later edits would hide it from one diff.
    let steps = std::iter::successors(next_name(root, path), |name| {
        let is_here = root.join(name).is_file();
        (!is_here).then(|| next_name(root, name)).flatten()
    });
    let mut names = steps.take(MOST_RENAMES);
    names.find(|name| root.join(name).is_file())
}

fn next_name(root: &Path, path: &str) -> Option<String> {
    let asked = |args: &[&str]| output(git(root).arg("--literal-pathspecs").args(args)).ok();
    let renamed_between = |revisions: &[&str]| {
        let renames = [
            "--find-renames",
            "--diff-filter=R",
            "--name-status",
            "--relative",
            "-z",
        ];
        let listed = asked(&[&["diff"], &renames[..], revisions, &["--"]].concat())?;
        let fields: Vec<_> = listed.split('\0').collect();
        fields.chunks(3).find_map(|rename| match rename {
            [_, old, new] if *old == path => Some((*new).to_owned()),
            _ => None,
        })
    };
    renamed_between(&["HEAD"]).or_else(|| {
        let removal = asked(&["rev-list", "--max-count=1", "HEAD", "--", path])?;
        let removal = removal.lines().next()?;
        renamed_between(&[&format!("{removal}^"), removal])
    })
}
