//! The remote `origin`: where it is, and what its default branch holds.

use std::collections::HashMap;
use std::path::Path;

use cleo_model::prose::clipped;
use cleo_model::{Code, Result, Span};

use super::git::{git, output};
use super::process::Job;

const PATIENCE: Span = Span::minutes(1);

/// The first of these that the remote has is its default branch.
const DEFAULT_BRANCHES: [&str; 3] = ["HEAD", "refs/heads/main", "refs/heads/master"];

/// Like `github.com/owner/name`: the same over SSH and HTTPS, and without credentials.
pub fn place(root: &Path) -> Option<String> {
    let url = output(git(root).args(["remote", "get-url", "origin"])).ok()?;
    let url = url.trim().trim_end_matches('/').trim_end_matches(".git");
    let address = url.split_once("://").map_or(url, |(_, address)| address);
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    let host = host
        .rsplit('@')
        .next()
        .unwrap_or(host)
        .replacen(':', "/", 1);
    Some(format!("{host}/{path}").trim_end_matches('/').to_owned())
}

#[derive(Clone)]
pub struct DefaultBranch {
    pub commit: String,
    /// The text of those of the wanted files that it has.
    pub files: HashMap<String, String>,
}

/// The remote itself is asked, since anyone here can move `origin/main`.
pub fn default_branch(root: &Path, wanted: &[String]) -> Result<DefaultBranch> {
    let line = format!(
        "GIT_TERMINAL_PROMPT=0 git ls-remote origin {}",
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
        output(
            git(root)
                .args(["--no-replace-objects", "cat-file"])
                .args(args),
        )
    };
    read(["-e", &commit]).map_err(|_| {
        Code::DependencyError
            .because("origin's default branch has commits that are not here")
            .fix("run `git fetch`")
    })?;
    let text = |file: &String| {
        Some((
            file.clone(),
            read(["blob", &format!("{commit}:./{file}")]).ok()?,
        ))
    };
    let files = wanted.iter().filter_map(text).collect();
    Ok(DefaultBranch { commit, files })
}
