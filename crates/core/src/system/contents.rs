//! The files of a revision or a change, read as streams so that their size does not matter.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use cleo_model::{Code, Error, Result};

use super::git::{SUBMODULE, git, output};
use super::history::{self, Revision};

/// More might not fit a command line.
const MOST_PLACES: usize = 100;

/// What stands at a path, on one side of a change.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Absent,
    /// Any name that git has for it.
    Blob(String),
    InWorktree,
    /// What a file held earlier, or is about to hold.
    Text(String),
    SymbolicLink,
    Submodule,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    pub before: Content,
    pub after: Content,
}

impl Content {
    fn of(mode: &str, object: &str) -> Self {
        match mode {
            "000000" => Self::Absent,
            "120000" => Self::SymbolicLink,
            SUBMODULE => Self::Submodule,
            _ if object.bytes().all(|digit| digit == b'0') => Self::InWorktree,
            _ => Self::Blob(object.to_owned()),
        }
    }
}

/// A renamed file is one that went and one that came.
pub fn changes(root: &Path, from: &Revision, to: &Revision) -> Result<Vec<Change>> {
    if (from, to) == (&Revision::Nothing, &Revision::Worktree) {
        let before = || Content::Absent;
        let new = |(path, after)| Change {
            path,
            before: before(),
            after,
        };
        return Ok(in_worktree(root)?.into_iter().map(new).collect());
    }
    let options = [
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--ignore-submodules=none",
        "-z",
    ];
    let raw = history::diff(root, from, to, &options)?;
    let mut fields = raw.split('\0');
    let mut changes = Vec::new();
    while let (Some(sides), Some(path)) = (fields.next(), fields.next()) {
        let sides: Vec<_> = sides.trim_start_matches(':').split(' ').collect();
        if let [old_mode, new_mode, old, new, status] = sides[..] {
            changes.push(Change {
                path: path.to_owned(),
                before: Content::of(old_mode, old),
                after: match status {
                    "U" => Content::InWorktree,
                    _ => Content::of(new_mode, new),
                },
            });
        }
    }
    for path in history::untracked(root, to)? {
        let (path, after) = match path.strip_suffix('/') {
            Some(repository) => (repository.to_owned(), Content::Submodule),
            None => (path, Content::InWorktree),
        };
        let before = Content::Absent;
        changes.push(Change {
            path,
            before,
            after,
        });
    }
    Ok(changes)
}

/// The files of a commit whose paths are wanted.
pub fn at_commit(
    root: &Path,
    commit: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Content)>> {
    at_commit_within(root, commit, &[], is_wanted)
}

/// The same, looking only at these files and folders. None, or an empty one, stands for the whole tree.
pub fn at_commit_within(
    root: &Path,
    commit: &str,
    places: &[&str],
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Content)>> {
    let is_inside = |place: &&str| !place.is_empty() && !place.starts_with("..");
    let narrows = places.len() <= MOST_PLACES && places.iter().all(is_inside);
    let mut command = git(root);
    command.args(["--literal-pathspecs", "ls-tree", "-r", "-z"]);
    command.args(["--end-of-options", commit]);
    let listed = output(command.args(places.iter().filter(|_| narrows)))?;
    let file = |entry: &str| {
        let (words, path) = entry.split_once('\t').filter(|(_, path)| is_wanted(path))?;
        let (mode, object) = (words.split(' ').next()?, words.rsplit(' ').next()?);
        Some((path.to_owned(), Content::of(mode, object)))
    };
    Ok(listed.split('\0').filter_map(file).collect())
}

/// Tracked or new, and not ignored, in order. Those that a sparse checkout leaves out are among them.
pub fn in_worktree(root: &Path) -> Result<Vec<(String, Content)>> {
    let listing = [
        "ls-files",
        "-z",
        "-t",
        "--stage",
        "--others",
        "--exclude-standard",
    ];
    let listed = output(git(root).args(listing))?;
    let file = |entry: &str| {
        let (tag, entry) = entry.split_once(' ')?;
        let Some((words, path)) = entry.split_once('\t').filter(|_| tag != "?") else {
            return Some((entry.to_owned(), Content::InWorktree)).filter(|_| !entry.ends_with('/'));
        };
        let mut words = words.split(' ');
        let content = match Content::of(words.next()?, words.next()?) {
            Content::Blob(_) if tag != "S" => Content::InWorktree,
            other => other,
        };
        Some((path.to_owned(), content))
    };
    let mut files: Vec<_> = listed.split('\0').filter_map(file).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files.dedup_by(|a, b| a.0 == b.0);
    Ok(files)
}

/// Reads contents, with one git process for all blobs.
pub struct Contents<'a> {
    root: &'a Path,
    git: Option<(Child, ChildStdin, BufReader<ChildStdout>)>,
}

impl<'a> Contents<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, git: None }
    }

    /// None for what is no regular file. A file that cannot be had is an error.
    pub fn read<T>(
        &mut self,
        path: &str,
        content: &Content,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<Option<T>> {
        match content {
            Content::Blob(name) => self.blob(name, read).map(Some).map_err(|cause| {
                Code::DependencyError
                    .because(format!("git cannot give the content of {path}: {cause}"))
                    .fix("a partial clone needs its remote for that; otherwise run `git fsck`")
            }),
            Content::InWorktree => {
                let file = self.root.join(path);
                let found = match file.symlink_metadata() {
                    Ok(found) if found.is_file() => std::fs::File::open(&file)
                        .and_then(|mut file| read(&mut file))
                        .map(Some),
                    Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Err(cause),
                    _ => Ok(None),
                };
                found.map_err(|cause| Error::file("read", &file, cause))
            }
            Content::Text(text) => read(&mut text.as_bytes())
                .map(Some)
                .map_err(|cause| Error::file("read", path.as_ref(), cause)),
            Content::Absent | Content::SymbolicLink | Content::Submodule => Ok(None),
        }
    }

    fn blob<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> io::Result<T> {
        let (_, requests, answers) = match &mut self.git {
            Some(running) => running,
            None => self.git.insert(start(self.root)?),
        };
        requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.trim().parse();
        let size = size.map_err(|_| io::Error::other("it is not in this clone"))?;

        let mut blob = answers.by_ref().take(size);
        let found = read(&mut blob)?;
        io::copy(&mut blob, &mut io::sink())?;
        // The line end after the blob is missing if git failed on the way.
        answers.read_exact(&mut [0])?;
        Ok(found)
    }
}

fn start(root: &Path) -> io::Result<(Child, ChildStdin, BufReader<ChildStdout>)> {
    let mut command = git(root);
    for bound in [
        "bigFileThreshold=4m",
        "packedGitWindowSize=8m",
        "packedGitLimit=32m",
    ] {
        command.args(["-c", &format!("core.{bound}")]);
    }
    let mut child = command
        .args(["cat-file", "--batch=%(objectsize)"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    match (child.stdin.take(), child.stdout.take()) {
        (Some(requests), Some(answers)) => Ok((child, requests, BufReader::new(answers))),
        _ => Err(io::Error::other("it did not start")),
    }
}

impl Drop for Contents<'_> {
    fn drop(&mut self) {
        if let Some((mut child, requests, answers)) = self.git.take() {
            drop((requests, answers));
            let _ = child.wait();
        }
    }
}
