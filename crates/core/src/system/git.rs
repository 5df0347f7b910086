//! What git knows of a worktree. Nothing here writes to the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cleo_model::prose::clipped;
use cleo_model::{Code, Error, Result, digest, paths};

/// Each file's mode and object id, by its path from the project root.
pub type Listing = BTreeMap<String, String>;

/// The mode of a submodule, whose object is a commit.
pub const SUBMODULE: &str = "160000";

/// The content of a worktree, committed or not, without ignored files and cleo's own.
#[derive(Clone, Debug)]
pub struct Tree {
    pub branch: Option<String>,
    pub head: Option<String>,
    /// A submodule is its commit, and those of its files that differ from that commit.
    pub files: Listing,
    /// Those that differ from `head`.
    pub dirty: Listing,
    in_submodules: BTreeSet<String>,
}

impl Tree {
    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.in_submodules.contains(path)
    }
}

pub fn hash_of(files: &Listing) -> String {
    digest::of_fields(
        files
            .iter()
            .flat_map(|(path, object)| [path.as_str(), object]),
    )
}

/// The paths that differ, with what `after` holds there: nothing for a deleted file.
pub fn difference(before: &Listing, after: &Listing) -> Listing {
    let changed = after
        .iter()
        .filter(|(path, object)| before.get(*path) != Some(object));
    let deleted = before.keys().filter(|path| !after.contains_key(*path));
    let changed = changed.map(|(path, object)| (path.clone(), object.clone()));
    changed
        .chain(deleted.map(|path| (path.clone(), String::new())))
        .collect()
}

/// The file as it is in the last commit.
pub fn committed_text(root: &Path, path: &str) -> Option<String> {
    text_at(root, "HEAD", path)
}

pub fn text_at(root: &Path, commit: &str, path: &str) -> Option<String> {
    output(git(root).args(["cat-file", "blob", &format!("{commit}:./{path}")])).ok()
}

pub fn is_repository(root: &Path) -> bool {
    top_of_repository(root).is_some()
}

pub fn top_of_repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Git's folder for the worktree at `top`. In a linked worktree or a submodule, `.git` only points to it.
pub fn own_folder(top: &Path) -> Option<PathBuf> {
    let git = top.join(".git");
    match fs::read_to_string(&git) {
        Ok(pointer) => Some(top.join(pointer.strip_prefix("gitdir:")?.trim())),
        Err(_) => Some(git),
    }
}

/// The folder that a linked worktree shares with the others, given its own. None for any other.
pub fn common_folder(own: &Path) -> Option<PathBuf> {
    Some(own.join(fs::read_to_string(own.join("commondir")).ok()?.trim()))
}

/// The files in the index that match a pathspec.
pub fn tracked(root: &Path, pathspec: &str) -> Result<Vec<String>> {
    let listed = output(git(root).args(["ls-files", "-z", "--", pathspec]))?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// The files that are tracked, and those that git would add. A submodule is one entry.
pub fn unignored(root: &Path) -> Result<BTreeSet<String>> {
    let asked = [
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ];
    let listed = output(git(root).args(asked))?;
    let paths = listed.split_terminator('\0');
    Ok(paths.map(|it| it.trim_end_matches('/').into()).collect())
}

/// Whether an ignore rule covers the path, be it tracked or not.
pub fn ignores(root: &Path, path: &Path) -> Result<bool> {
    let asked = ["check-ignore", "--quiet", "--no-index", "--"];
    let answer = git(root).args(asked).arg(path).output();
    let answer = answer.map_err(|cause| failed(&cause.to_string()))?;
    match answer.status.code() {
        Some(code @ (0 | 1)) => Ok(code == 0),
        _ => Err(failed(&String::from_utf8_lossy(&answer.stderr))),
    }
}

pub fn worktree(root: &Path) -> Result<Tree> {
    let places =
        output(git(root).args(["rev-parse", "--git-path", "index", "--git-path", "objects"]))?;
    let mut places = places.lines().map(|place| root.join(place));
    let (index, objects) = (
        places.next().unwrap_or_default(),
        places.next().unwrap_or_default(),
    );

    // A scratch index and object folder, since a sandbox may make `.git` read-only.
    let scratch = super::files::scratch_folder(root)?;
    let scratch_index = copy_index(&index, scratch.path())?;
    let aside = || {
        let mut command = git(root);
        command
            .env("GIT_INDEX_FILE", &scratch_index)
            .env("GIT_OBJECT_DIRECTORY", scratch.path())
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &objects)
            .args([
                "-c",
                "core.splitIndex=false",
                "-c",
                "core.fsmonitor=false",
                "-c",
                "core.safecrlf=false",
            ]);
        command
    };

    // Git does not look at a file that is marked as unchanged, but evidence must.
    let marked = output(aside().args(["ls-files", "-v", "-z"]))?;
    let marked = marked.split('\0').filter_map(|entry| entry.split_once(' '));
    for (tag, path) in marked.filter(|(tag, path)| *tag != "H" && root.join(path).exists()) {
        let mark = if tag == "h" {
            "--no-assume-unchanged"
        } else {
            "--no-skip-worktree"
        };
        let _ = output(aside().args(["update-index", mark, "--", path]));
    }
    output(aside().args(["add", "--all", "--", "."]))?;

    let line = |args: &[&str]| {
        output(git(root).args(args))
            .ok()
            .map(|line| line.trim().to_owned())
    };
    let head = line(&["rev-parse", "--quiet", "--verify", "HEAD"]);
    let committed = head
        .as_ref()
        .map(|head| files_at(root, head))
        .transpose()?
        .unwrap_or_default();
    let mut files = listing(&output(aside().args(["ls-files", "--stage", "-z"]))?, 1);
    let in_submodules = look_into_submodules(root, &mut files)?;
    Ok(Tree {
        branch: line(&["symbolic-ref", "--quiet", "HEAD"]),
        head,
        dirty: difference(&committed, &files),
        files,
        in_submodules,
    })
}

/// Asks each submodule itself, since its holder sees no edit in it, and can be told to ignore its
/// commits too. Gives the paths of all their files.
fn look_into_submodules(root: &Path, files: &mut Listing) -> Result<BTreeSet<String>> {
    let checked_out = files.iter().filter(|(path, object)| {
        object.starts_with(SUBMODULE) && root.join(path).join(".git").exists()
    });
    let folders: Vec<_> = checked_out.map(|(path, _)| path.clone()).collect();

    let mut within = BTreeSet::new();
    for folder in folders {
        let tree = worktree(&root.join(&folder)).map_err(|error| error.within(&folder))?;
        let from_root = |path| format!("{folder}/{path}");
        files.extend(
            tree.head
                .map(|head| (folder.clone(), format!("{SUBMODULE} {head}"))),
        );
        files.extend(
            tree.dirty
                .into_iter()
                .map(|(path, object)| (from_root(path), object)),
        );
        within.extend(
            tree.files
                .into_keys()
                .chain(tree.in_submodules)
                .map(from_root),
        );
    }
    Ok(within)
}

pub fn files_at(root: &Path, revision: &str) -> Result<Listing> {
    Ok(listing(
        &output(git(root).args(["ls-tree", "-r", "-z", "--end-of-options", revision]))?,
        2,
    ))
}

/// The copy keeps the index's time, by which git tells which files it must read again.
fn copy_index(index: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join("index");
    if let Ok(modified) = fs::metadata(index).and_then(|index| index.modified()) {
        let copied = fs::read(index).and_then(|bytes| fs::write(&copy, bytes));
        copied
            .and_then(|()| {
                fs::File::options()
                    .write(true)
                    .open(&copy)?
                    .set_modified(modified)
            })
            .map_err(|cause| Error::file("copy", index, cause))?;
    }
    Ok(copy)
}

/// Entries are words, a tab and a path. The mode is the first word.
fn listing(entries: &str, object_word: usize) -> Listing {
    let entry = |entry: &str| {
        let (words, path) = entry.split_once('\t')?;
        let words: Vec<_> = words.split(' ').collect();
        Some((
            path.to_owned(),
            format!("{} {}", words.first()?, words.get(object_word)?),
        ))
    };
    let entries = entries.split('\0').filter_map(entry);
    entries
        .filter(|(path, _)| !paths::is_under(path, paths::FOLDER))
        .collect()
}

pub fn git(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(root).stdin(Stdio::null());
    // Inside a git hook these point at the hook's worktree, which need not be this one.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .map_err(|cause| failed(&cause.to_string()))?;
    if !output.status.success() {
        return Err(failed(&String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn failed(cause: &str) -> Error {
    Code::DependencyError
        .because(format!("git failed: {}", clipped(cause, 300)))
        .fix("governed work needs git installed and `git status` working here")
}
