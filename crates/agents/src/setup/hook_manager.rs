//! The check in a hook manager's own configuration, since a manager rewrites git's hook.

use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::system::git;
use cleo_formats::agents::{Block, Comments, Outline, Place};
use cleo_formats::text;
use cleo_model::paths::{self, FOLDER};

use super::git_hook::HOOKS;

const LEFTHOOK_NAMES: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const LEFTHOOK_ENDINGS: [&str; 5] = ["yml", "yaml", "toml", "json", "jsonc"];
const PRE_COMMIT: &str = ".pre-commit-config.yaml";

pub(super) struct Manager {
    pub files: Vec<(PathBuf, Block)>,
    /// Else they are YAML.
    pub has_scripts: bool,
    /// Makes git run the manager.
    pub install: String,
    /// Stands in the path or the text of the git hooks that it writes.
    pub sign: &'static str,
    /// What its user must write into a configuration that cleo does not edit.
    pub by_hand: Option<String>,
}

fn block(place: Place, scaffold: &'static str, body: String) -> Block {
    Block {
        comments: Comments::Hash,
        place,
        scaffold,
        body,
    }
}

fn text_of(file: &Path) -> String {
    text::read(file).map(|read| read.text).unwrap_or_default()
}

/// Git runs the hooks in the folder `hooks`. `script` is the check as lines of a shell script, and `line` the same on one line.
pub(super) fn find(
    top: &Path,
    root: &Path,
    hooks: Option<&Path>,
    script: &str,
    line: &str,
) -> Option<Manager> {
    husky(top, hooks, script)
        .or_else(|| lefthook(top, root, line))
        .or_else(|| pre_commit(top, line))
}

fn husky(top: &Path, hooks: Option<&Path>, script: &str) -> Option<Manager> {
    // Wherever husky is installed, it generates the folder `_` beside the user's scripts.
    let generated = hooks.filter(|hooks| hooks.ends_with("_") && hooks.join("h").is_file());
    let folder = generated.and_then(Path::parent).map(Path::to_owned);
    let folder = folder.or(Some(top.join(".husky")).filter(|folder| folder.is_dir()));
    let folder = folder.or_else(|| set_up_below(top))?;
    let below = folder.strip_prefix(top).ok().and_then(Path::to_str);
    let below = below.filter(|it| *it != ".husky");
    let place = below.and_then(|it| Some(format!(" {}", shlex::try_quote(it).ok()?)));
    let lines = block(Place::AfterShebang, "#!/bin/sh\n", script.to_owned());
    Some(Manager {
        files: HOOKS.map(|hook| (folder.join(hook), lines.clone())).into(),
        has_scripts: true,
        // husky 7 and 8 need the word, and 9 still takes it.
        install: format!("npx husky install{}", place.unwrap_or_default()),
        sign: "husky",
        by_hand: None,
    })
}

/// In a fresh clone, only the committed check tells that husky lives in a sub-folder.
fn set_up_below(top: &Path) -> Option<PathBuf> {
    let scripts = git::tracked(top, "*/.husky/pre-commit").ok()?;
    let mut scripts = scripts.iter().map(|script| top.join(script));
    let script = scripts.find(|script| text_of(script).contains("cleo check"))?;
    script.parent().map(Path::to_owned)
}

fn pre_commit(top: &Path, line: &str) -> Option<Manager> {
    let file = Some(top.join(PRE_COMMIT)).filter(|file| file.is_file())?;
    let entry = json!(format!("sh -c {}", shlex::try_quote(line).ok()?));
    let item = format!(
        "- repo: local\n  hooks:\n    - id: cleo-check\n      name: cleo check\n      entry: {entry}\n      \
         language: system\n      pass_filenames: false\n      always_run: true\n      stages: [{}]",
        HOOKS.join(", ")
    );
    let listed = in_list(&text_of(&file), "repos", &item);
    Some(Manager {
        files: vec![(file, listed)],
        has_scripts: false,
        install: "pre-commit install -t pre-commit -t pre-merge-commit".into(),
        sign: "pre_commit",
        by_hand: None,
    })
}

/// The two hooks stand in a file of cleo's, which the user's configuration extends.
fn lefthook(top: &Path, root: &Path, line: &str) -> Option<Manager> {
    let names = LEFTHOOK_NAMES.iter();
    let mut names = names.flat_map(|name| LEFTHOOK_ENDINGS.map(|it| format!("{name}.{it}")));
    let name = names.find(|name| top.join(name).is_file())?;
    let (file, own) = (top.join(&name), root.join(FOLDER).join("lefthook.yml"));
    let from_top = paths::normalised(&own.strip_prefix(top).ok()?.to_string_lossy());

    let hook = |hook| {
        format!(
            "{hook}:\n  commands:\n    cleo:\n      run: {}\n",
            json!(line)
        )
    };
    let mut files = vec![(own, block(Place::End, "", HOOKS.map(hook).concat()))];
    let (config, mut by_hand) = (text_of(&file), None);
    if name.ends_with(".yml") || name.ends_with(".yaml") {
        let item = format!("- {}", json!(from_top));
        files.push((file, in_list(&config, "extends", &item)));
    } else if !config.contains(&from_top) {
        by_hand = Some(format!("add {} to `extends` in {name}", json!(from_top)));
    }
    Some(Manager {
        files,
        has_scripts: false,
        install: "lefthook install".into(),
        sign: "lefthook",
        by_hand,
    })
}

/// The item, in the list that a key at the top of the YAML holds or is to hold.
fn in_list(yaml: &str, key: &str, item: &str) -> Block {
    match Outline::of(yaml).find(key) {
        Some(list) => block(Place::AfterLine(list.line), "", indented(item, list.inner)),
        None => block(Place::End, "", format!("{key}:\n{}", indented(item, 2))),
    }
}

fn indented(lines: &str, spaces: usize) -> String {
    let line = |line| format!("{:spaces$}{line}\n", "");
    lines.lines().map(line).collect()
}
