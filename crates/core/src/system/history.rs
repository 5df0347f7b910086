//! What git knows of revisions and changes.

use std::path::Path;

use cleo_model::{Code, Result};

use super::git::{git, output, own_folder, top_of_repository};

/// One side of a change.
#[derive(Clone, Debug, PartialEq)]
pub enum Revision {
    /// Before the first commit.
    Nothing,
    Commit(String),
    Index,
    Worktree,
}

pub struct Commit {
    pub id: String,
    pub author: String,
    pub date: String,
    pub message: String,
}

/// None if there is no such commit.
pub fn resolve(root: &Path, revision: &str) -> Option<String> {
    let commit = format!("{revision}^{{commit}}");
    let found = output(git(root).args([
        "rev-parse",
        "--quiet",
        "--verify",
        "--end-of-options",
        &commit,
    ]));
    found.ok().map(|id| id.trim().to_owned())
}

pub fn is_shallow(root: &Path) -> bool {
    output(git(root).args(["rev-parse", "--is-shallow-repository"]))
        .is_ok_and(|answer| answer.trim() == "true")
}

pub fn merge_base(root: &Path, base: &str) -> Option<String> {
    output(git(root).args(["merge-base", base, "HEAD"]))
        .ok()
        .map(|id| id.trim().to_owned())
}

/// The commit that is being merged into the worktree, if there is just one.
pub fn being_merged(root: &Path) -> Option<String> {
    // In the hook of a clean merge there is no MERGE_HEAD yet, only this variable.
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let heads: Vec<_> = names
        .filter_map(|name| Some(name.strip_prefix("GITHEAD_")?.to_owned()))
        .collect();
    match heads.as_slice() {
        [only] => resolve(root, only),
        _ => {
            // It is a file with every kind of ref storage, and to look costs less than to ask.
            let own = own_folder(top_of_repository(root)?)?;
            let is_merging = own.join("MERGE_HEAD").exists();
            is_merging.then(|| resolve(root, "MERGE_HEAD"))?
        }
    }
}

/// The paths that differ between two commits. The time follows their number, not the size of the trees.
pub fn differing(root: &Path, one: &str, other: &str) -> Result<Vec<String>> {
    let options = ["-r", "-z", "--name-only", "--no-renames", "--relative"];
    let mut command = git(root);
    command.arg("diff-tree").args(options);
    let listing = output(command.args(["--end-of-options", one, other]))?;
    Ok(names(&listing).map(str::to_owned).collect())
}

/// Whether this branch's upstream has the commit, or a branch into which a team merges its work.
pub fn is_upstream(root: &Path, commit: &str) -> bool {
    let shared = ["HEAD", "main", "master", "trunk", "develop"];
    let here = shared.map(|name| format!("refs/heads/{name}"));
    let remote = shared.map(|name| format!("refs/remotes/*/{name}"));
    let mut having = git(root);
    having.args(["for-each-ref", "--contains", commit]);
    output(having.args(here).args(remote)).is_ok_and(|refs| !refs.is_empty())
        || output(git(root).args(["merge-base", "--is-ancestor", commit, "@{upstream}"])).is_ok()
}

/// Git, on the index that a running commit is about to use: `git commit -a` and `git commit FILE` make their own.
fn on_index(root: &Path) -> std::process::Command {
    let mut command = git(root);
    if let Some(index) =
        std::env::var_os("GIT_INDEX_FILE").and_then(|index| dunce::canonicalize(index).ok())
    {
        command.env("GIT_INDEX_FILE", index);
    }
    command
}

/// The user's settings and attributes must not be able to hide or reword a change.
pub(super) fn diff(
    root: &Path,
    from: &Revision,
    to: &Revision,
    options: &[&str],
) -> Result<String> {
    let mut command = on_index(root);
    command
        .args([
            "-c",
            "core.quotePath=false",
            "diff",
            "--relative",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
        ])
        .args(options);
    if matches!(to, Revision::Index) {
        command.arg("--cached");
    }
    if let Revision::Commit(id) = from {
        command.arg(id);
    }
    output(command.arg("--"))
}

/// The new files of a working tree, which no diff shows.
pub(super) fn untracked(root: &Path, revision: &Revision) -> Result<Vec<String>> {
    if !matches!(revision, Revision::Worktree) {
        return Ok(Vec::new());
    }
    let listing = output(git(root).args(["ls-files", "--others", "--exclude-standard", "-z"]))?;
    Ok(names(&listing).map(str::to_owned).collect())
}

/// `selection` is what `git log` takes.
pub fn commits(root: &Path, selection: &[&str]) -> Result<Vec<Commit>> {
    let log = output(
        git(root)
            .args([
                "--literal-pathspecs",
                "log",
                "-z",
                "--no-show-signature",
                "--format=%H%n%an%n%as%n%B",
            ])
            .args(selection),
    )?;
    let commit = |entry: &str| {
        let mut fields = entry.splitn(4, '\n').map(str::to_owned);
        Some(Commit {
            id: fields.next()?,
            author: fields.next()?,
            date: fields.next()?,
            message: fields.next()?,
        })
    };
    Ok(names(&log).filter_map(commit).collect())
}

/// The commit that last changed the line; none if that change is not committed.
pub fn blame(root: &Path, path: &str, line: usize) -> Result<Option<String>> {
    let blamed = output(git(root).args([
        "blame",
        "--porcelain",
        "-L",
        &format!("{line},{line}"),
        "--",
        path,
    ]));
    let blamed = blamed.map_err(|error| {
        Code::NotFound
            .because(error.message)
            .fix("name a line that the file has")
    })?;
    let id = blamed.split(' ').next().unwrap_or_default();
    Ok(id.bytes().any(|digit| digit != b'0').then(|| id.to_owned()))
}

fn names(separated: &str) -> impl Iterator<Item = &str> {
    separated.split('\0').filter(|name| !name.is_empty())
}
