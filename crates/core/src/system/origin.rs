//! The remote `origin`: where it is, and what its default branch holds.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use cleo_formats::text::decode;
use cleo_model::prose::clipped;
use cleo_model::{Code, Result, Span};
use url::{Position, Url};

use super::git::{git, output};
use super::process::Job;

const PATIENCE: Span = Span::minutes(1);

const SCHEMES: [&str; 4] = ["https", "http", "ssh", "git"];

/// The first of these that the remote has is its default branch.
const DEFAULT_BRANCHES: [&str; 3] = ["HEAD", "refs/heads/main", "refs/heads/master"];

/// Like `github.com/owner/name`: the same over SSH and HTTPS, and without credentials.
/// A repository on this machine is its whole path, so that no folder can pass for a host.
pub fn place(root: &Path) -> Option<String> {
    let address = output(git(root).args(["remote", "get-url", "origin"])).ok()?;
    let address = address.trim();
    let url = match address.split_once(':') {
        _ if address.contains("://") => address.to_owned(),
        Some((host, path)) if !host.contains('/') => format!("ssh://{host}/{path}"),
        _ => {
            let folder = root.join(address);
            let folder = dunce::canonicalize(&folder).unwrap_or(folder);
            return Some(folder.display().to_string());
        }
    };
    let Some(url) = Url::parse(&url)
        .ok()
        .filter(|url| SCHEMES.contains(&url.scheme()))
    else {
        return Some(address.to_owned());
    };
    let place = url[Position::BeforeHost..].trim_end_matches('/');
    Some(place.trim_end_matches(".git").to_owned())
}

#[derive(Clone)]
pub struct DefaultBranch {
    pub commit: String,
    /// The text of those of the wanted files that it has.
    pub files: HashMap<String, String>,
}

/// The remote itself is asked, since anyone here can move `origin/main`.
pub fn default_branch(root: &Path, wanted: &BTreeSet<String>) -> Result<DefaultBranch> {
    let line = format!(
        "GIT_TERMINAL_PROMPT=0 git ls-remote --upload-pack=git-upload-pack origin {}",
        DEFAULT_BRANCHES.join(" ")
    );
    let asked = Job::new(&line, root, PATIENCE).run();
    let tip = |name: &&str| {
        let mut refs = asked
            .output
            .lines()
            .filter_map(|line| line.split_once('\t'));
        let is_commit = |word: &str| word.bytes().all(|digit| digit.is_ascii_hexdigit());
        refs.find(|it| it.1 == *name && is_commit(it.0))
            .map(|it| it.0.to_owned())
    };
    let commit = DEFAULT_BRANCHES.iter().find_map(tip).ok_or_else(|| {
        let cause = asked
            .fault
            .as_ref()
            .map_or(asked.output.trim().to_owned(), ToString::to_string);
        Code::DependencyError
            .because(format!(
                "origin did not name its default branch: {}",
                clipped(&cause, 200)
            ))
            .fix("see that `git ls-remote origin` works")
    })?;

    let read = |args: [&str; 2]| {
        let mut git = git(root);
        git.args(["--no-replace-objects", "cat-file"]).args(args);
        let answer = git.output().ok()?;
        answer.status.success().then_some(answer.stdout)
    };
    read(["-e", &commit]).ok_or_else(|| {
        Code::DependencyError
            .because("origin's default branch has commits that are not here")
            .fix("run `git fetch`")
    })?;
    let text = |file: &String| {
        let bytes = read(["blob", &format!("{commit}:./{file}")])?;
        Some((file.clone(), decode(&bytes).text))
    };
    let files = wanted.iter().filter_map(text).collect();
    Ok(DefaultBranch { commit, files })
}
