//! The check in a hook manager's own configuration, since a manager rewrites git's hook.

use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_formats::agents::{Block, Comments, Outline, Place};
use cleo_formats::text;

const LEFTHOOK: [&str; 5] = [
    "lefthook.yml",
    ".lefthook.yml",
    "lefthook.yaml",
    ".lefthook.yaml",
    ".config/lefthook.yml",
];
const PRE_COMMIT: &str = ".pre-commit-config.yaml";

pub(super) struct Managed {
    pub file: PathBuf,
    pub block: Block,
    pub is_program: bool,
    /// Makes git run the manager.
    pub install: &'static str,
}

/// `script` is the check as lines of a shell script, and `line` the same on one line.
pub(super) fn find(top: &Path, script: &str, line: &str) -> Option<Managed> {
    let block = |place, scaffold, body| Block {
        comments: Comments::Hash,
        place,
        scaffold,
        body,
    };
    if top.join(".husky").is_dir() {
        return Some(Managed {
            file: top.join(".husky/pre-commit"),
            block: block(Place::AfterShebang, "#!/bin/sh\n", script.to_owned()),
            is_program: true,
            install: "npx husky",
        });
    }

    let name = LEFTHOOK
        .into_iter()
        .chain([PRE_COMMIT])
        .find(|name| top.join(name).is_file())?;
    let file = top.join(name);
    let config = text::read(&file).map(|read| read.text).unwrap_or_default();
    let (install, (place, body)) = if name == PRE_COMMIT {
        ("pre-commit install", in_pre_commit(&config, line))
    } else {
        ("lefthook install", in_lefthook(&config, line))
    };
    Some(Managed {
        file,
        block: block(place, "", body),
        is_program: false,
        install,
    })
}

fn in_pre_commit(config: &str, line: &str) -> (Place, String) {
    let entry = json!(format!(
        "sh -c {}",
        shlex::try_quote(line).unwrap_or_default()
    ));
    let item = format!(
        "- repo: local\n  hooks:\n    - id: cleo-check\n      name: cleo check\n      entry: {entry}\n      \
         language: system\n      pass_filenames: false\n      always_run: true\n      stages: [pre-commit]"
    );
    match Outline::of(config).find(&["repos"]) {
        Some(repos) => (Place::AfterLine(repos.line), indented(&item, repos.inner)),
        None => (
            Place::End,
            indented(&format!("repos:\n{}", indented(&item, 2)), 0),
        ),
    }
}

fn in_lefthook(config: &str, line: &str) -> (Place, String) {
    let (outline, run) = (Outline::of(config), json!(line));
    let command = format!("cleo:\n  run: {run}");
    let commands = format!("commands:\n{}", indented(&command, 2));
    for (path, lines) in [
        (&["pre-commit", "commands"][..], &command),
        (&["pre-commit"][..], &commands),
    ] {
        if let Some(key) = outline.find(path) {
            return (Place::AfterLine(key.line), indented(lines, key.inner));
        }
    }
    (
        Place::End,
        format!("pre-commit:\n{}", indented(&commands, 2)),
    )
}

fn indented(lines: &str, spaces: usize) -> String {
    let line = |line| format!("{:spaces$}{line}\n", "");
    lines.lines().map(line).collect()
}
