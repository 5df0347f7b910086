//! What git knows of revisions and changes.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Stdio;

use cleo_model::{Code, Error, Result};

use super::git::{git, output};

/// One side of a change.
#[derive(Clone, Debug)]
pub enum Revision {
    /// Before the first commit.
    Nothing,
    Commit(String),
    Index,
    Worktree,
}

pub struct AddedLine {
    pub file: String,
    pub number: usize,
    pub text: String,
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
fn diff(root: &Path, from: &Revision, to: &Revision, options: &[&str]) -> Result<String> {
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

/// Both names of a renamed file are among them.
pub fn changed_paths(root: &Path, from: &Revision, to: &Revision) -> Result<Vec<String>> {
    let tracked = diff(root, from, to, &["--name-only", "--no-renames", "-z"])?;
    Ok(names(&tracked)
        .map(str::to_owned)
        .chain(untracked(root, to)?)
        .collect())
}

/// The new files of a working tree, which no diff shows.
fn untracked(root: &Path, revision: &Revision) -> Result<Vec<String>> {
    if !matches!(revision, Revision::Worktree) {
        return Ok(Vec::new());
    }
    let listing = output(git(root).args(["ls-files", "--others", "--exclude-standard", "-z"]))?;
    Ok(names(&listing).map(str::to_owned).collect())
}

/// Every line of a file that moved counts as added, since it is new where it now stands.
/// A file with a NUL in what was added is binary, and has no lines.
pub fn added_lines(
    root: &Path,
    from: &Revision,
    to: &Revision,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<AddedLine>> {
    let options = [
        "--unified=0",
        "--inter-hunk-context=0",
        "--no-renames",
        "--text",
        "--no-prefix",
        "--submodule=short",
    ];
    let patch = diff(root, from, to, &options)?;

    let (mut added, mut binary) = (Vec::new(), std::collections::HashSet::new());
    let (mut file, mut next_number) = (None, None);
    for line in patch.split('\n') {
        match (line.strip_prefix('+'), &mut next_number) {
            _ if line.starts_with("diff --git ") => (file, next_number) = (None, None),
            _ if line.starts_with("@@ ") => {
                next_number = line
                    .split(['+', ',', ' '])
                    .skip_while(|word| !word.is_empty())
                    .nth(1)
                    .and_then(|number| number.parse().ok())
            }
            (Some(header), None) => {
                file = header
                    .strip_prefix("++ ")
                    .map(unquoted)
                    .filter(|file| is_wanted(file))
            }
            (Some(text), Some(number)) => {
                binary.extend(file.iter().filter(|_| text.contains('\0')).cloned());
                added.extend(file.iter().map(|file| AddedLine {
                    file: file.clone(),
                    number: *number,
                    text: text.trim_end_matches('\r').into(),
                }));
                *number += 1;
            }
            (None, _) => {}
        }
    }
    added.retain(|line| !binary.contains(&line.file));

    for file in untracked(root, to)?
        .into_iter()
        .filter(|file| is_wanted(file))
    {
        let content = cleo_formats::text::read(&root.join(&file))
            .map(|read| read.text)
            .unwrap_or_default();
        let lines = content.lines().zip(1..);
        if !content.contains('\0') {
            added.extend(lines.map(|(text, number)| AddedLine {
                file: file.clone(),
                number,
                text: text.into(),
            }));
        }
    }
    Ok(added)
}

/// A name in a patch ends in a tab if it has a space, and is quoted as in C if it has a quote or a control character.
fn unquoted(name: &str) -> String {
    let name = name.trim_end_matches('\t');
    gix_quote::ansi_c::undo(name.as_bytes().into())
        .map_or_else(|_| name.to_owned(), |(name, _)| name.to_string())
}

/// Writes the wanted files of a revision into `folder`.
pub fn export(
    root: &Path,
    revision: &Revision,
    is_wanted: impl Fn(&str) -> bool,
    folder: &Path,
) -> Result<()> {
    let (listing, prefix) = match revision {
        Revision::Nothing => return Ok(()),
        Revision::Commit(id) => (
            output(git(root).args(["ls-tree", "-r", "-z", "--name-only", id]))?,
            format!("{id}:./"),
        ),
        Revision::Index | Revision::Worktree => (
            output(on_index(root).args(["ls-files", "-z"]))?,
            ":./".into(),
        ),
    };
    let is_plain = |path: &&str| !path.contains('\n') && !path.split('/').any(|part| part == "..");
    let new_files = untracked(root, revision)?;
    let paths: Vec<_> = names(&listing)
        .chain(new_files.iter().map(String::as_str))
        .filter(is_plain)
        .filter(|path| is_wanted(path))
        .collect();
    let write = |path: &str, content: &[u8]| {
        let file = folder.join(path);
        std::fs::create_dir_all(file.parent().unwrap_or(folder))
            .and_then(|()| std::fs::write(&file, content))
    };

    let exported = match revision {
        Revision::Worktree => paths.iter().try_for_each(|path| {
            std::fs::read(root.join(path)).map_or(Ok(()), |content| write(path, &content))
        }),
        _ => each_blob(root, &prefix, &paths, write),
    };
    exported.map_err(|cause| Error::file("copy the decisions to", folder, cause))
}

fn each_blob(
    root: &Path,
    prefix: &str,
    paths: &[&str],
    each: impl Fn(&str, &[u8]) -> std::io::Result<()>,
) -> std::io::Result<()> {
    let mut child = on_index(root)
        .args(["cat-file", "--batch=%(objectsize)"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (Some(mut requests), Some(answers)) = (child.stdin.take(), child.stdout.take()) else {
        return Ok(());
    };
    let mut answers = BufReader::new(answers);
    for path in paths {
        requests.write_all(format!("{prefix}{path}\n").as_bytes())?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        // A file in conflict has no one blob, and its header says "missing".
        if let Ok(size) = header.trim().parse::<usize>() {
            let mut content = vec![0; size + "\n".len()];
            answers.read_exact(&mut content)?;
            each(path, &content[..size])?;
        }
    }
    drop(requests);
    child.wait().map(drop)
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
