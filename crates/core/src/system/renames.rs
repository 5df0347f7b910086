//! Where a file has gone, by git's detection of renames.

use std::path::Path;

use super::git::{git, output};

/// The name in the worktree of a file that is no longer at `path`. None if git cannot tell.
pub fn new_name(root: &Path, path: &str) -> Option<String> {
    let asked = |args: &[&str]| output(git(root).arg("--literal-pathspecs").args(args)).ok();
    let renamed_since = |base: &str| {
        let renames = [
            "--find-renames",
            "--diff-filter=R",
            "--name-status",
            "--relative",
            "-z",
        ];
        let listed = asked(&[&["diff"], &renames[..], &[base, "--"]].concat())?;
        let fields: Vec<_> = listed.split('\0').collect();
        fields.chunks(3).find_map(|rename| match rename {
            [_, old, new] if *old == path => Some((*new).to_owned()),
            _ => None,
        })
    };
    renamed_since("HEAD").or_else(|| {
        let removal = asked(&["rev-list", "--max-count=1", "HEAD", "--", path])?;
        renamed_since(&format!("{}^", removal.lines().next()?))
    })
}
