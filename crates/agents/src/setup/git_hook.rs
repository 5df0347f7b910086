//! The hooks for commits and for clean merges, beside whatever hooks the repository has.

use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::system::git;
use cleo_core::system::platform::is_executable;
use cleo_formats::agents::{Block, Comments, Part, Place};
use cleo_formats::text;

use super::hook_manager::{self, Manager};
use super::target::{Piece, Role};

pub(super) const HOOKS: [&str; 2] = ["pre-commit", "pre-merge-commit"];
const UNCHECKED: &str = "echo 'cleo is not on the PATH, so this commit was not checked' >&2";
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];

/// A hook into which no lines can be put has another name while cleo's stands in its place.
#[derive(Clone)]
pub(super) struct Displaced {
    pub aside: PathBuf,
    pub has_moved: bool,
}

/// Git's own hook stays cleo's beside a manager for as long as it has the check.
pub(super) fn pieces(root: &Path) -> Result<Vec<Piece>> {
    let Some(manager) = manager(root)? else {
        return plain(root);
    };
    let (top, is_script) = (top_of(root)?, manager.has_scripts);
    let piece = |(file, block): (PathBuf, Block)| {
        let file = locate::resolved(&file);
        Piece {
            role: Role::Check,
            link_out: (!file.starts_with(top)).then_some("the hook manager's file"),
            // husky 9 runs its scripts whatever their mode.
            is_program: is_script && !exists(&file),
            part: match is_script {
                true => Part::Block(block),
                false => Part::YamlBlock(block),
            },
            file,
            displaced: None,
        }
    };
    let mut pieces = Vec::from_iter(manager.files.into_iter().map(piece));
    let mut earlier = plain(root).unwrap_or_default();
    earlier.retain(|it| it.is_present() && pieces.iter().all(|piece| piece.file != it.file));
    pieces.extend(earlier);
    Ok(pieces)
}

fn manager(root: &Path) -> Result<Option<Manager>> {
    let check = check_command(root)?;
    let line = format!("if command -v cleo >/dev/null; then {check}; else {UNCHECKED}; fi");
    let script = body(&check, None);
    let (top, hooks) = (top_of(root)?, folder(root).ok());
    Ok(hook_manager::find(
        top,
        root,
        hooks.as_deref(),
        &script,
        &line,
    ))
}

/// What the user must still do before git runs the check through the repository's hook manager.
pub(super) fn left_to_do(root: &Path) -> Option<String> {
    let (manager, folder) = (manager(root).ok()??, folder(root).ok()?);
    let install = format!("run `{}`", manager.install);
    if let Some(edit) = manager.by_hand {
        return Some(format!("no commit is checked yet; {edit}, and {install}"));
    }
    let is_off = |file: &PathBuf| file.is_file() && !is_executable(file);
    if let Some(file) = HOOKS.iter().map(|hook| folder.join(hook)).find(is_off) {
        return Some(format!(
            "git does not run {}, which is not executable; run `chmod +x` on it",
            file.display()
        ));
    }
    let is_run = |hook: &str| {
        let file = folder.join(hook);
        text::read(&file).is_ok_and(|script| {
            script.text.contains(cleo_formats::agents::BEGIN)
                || format!("{} {}", file.display(), script.text).contains(manager.sign)
        })
    };
    let unchecked = match HOOKS.map(is_run) {
        [true, true] => return None,
        [true, false] => "on merges yet, so no clean merge",
        [false, _] => "yet, so no commit",
    };
    Some(format!(
        "git does not run this repository's hook manager {unchecked} is checked; {install}"
    ))
}

fn plain(root: &Path) -> Result<Vec<Piece>> {
    let folder = folder(root)?;
    HOOKS
        .iter()
        .map(|hook| piece(root, &folder, hook))
        .collect()
}

fn piece(root: &Path, folder: &Path, name: &str) -> Result<Piece> {
    let other_name = format!("{name}.before-cleo");
    let (hook, aside) = (folder.join(name), folder.join(&other_name));
    let script = text::read(&hook)
        .map(|script| script.text)
        .unwrap_or_default();

    let is_ours = script.contains(cleo_formats::agents::BEGIN);
    let is_theirs = !is_ours && exists(&hook);
    let has_moved = !is_theirs && exists(&aside);
    let must_move = is_theirs && !takes_lines(&hook, &script);
    let displaced = (has_moved || must_move).then_some(Displaced { aside, has_moved });

    let block = Block {
        comments: Comments::Hash,
        place: Place::AfterShebang,
        scaffold: "#!/bin/sh\n",
        body: body(
            &check_command(root)?,
            displaced.as_ref().map(|_| &*other_name),
        ),
    };
    Ok(Piece {
        role: Role::Check,
        file: if is_ours {
            locate::resolved(&hook)
        } else {
            hook
        },
        link_out: None,
        part: Part::Block(block),
        is_program: true,
        displaced,
    })
}

fn body(check: &str, displaced: Option<&str>) -> String {
    let mut lines = vec![
        "if command -v cleo >/dev/null 2>&1; then".to_owned(),
        format!("  {check} || exit"),
        "else".into(),
        format!("  {UNCHECKED}"),
        "fi".into(),
    ];
    if let Some(name) = displaced {
        let aside = format!("\"$(dirname \"$0\")/{name}\"");
        lines.push(format!("if [ -x {aside} ]; then exec {aside} \"$@\"; fi"));
    }
    lines.join("\n") + "\n"
}

/// A link's target may serve other hooks too, and a hook that is not executable is switched off.
fn takes_lines(hook: &Path, script: &str) -> bool {
    let shebang = script
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"));
    let mut programs = shebang
        .unwrap_or_default()
        .split_whitespace()
        .filter_map(|word| word.rsplit('/').next());
    let program = programs.find(|word| *word != "env" && !word.starts_with('-'));
    program.is_some_and(|program| SHELLS.contains(&program))
        && !script.contains('\0')
        && !hook.is_symlink()
        && is_executable(hook)
}

/// Where git looks for hooks, unless other repositories look there too.
fn folder(root: &Path) -> Result<PathBuf> {
    let top = top_of(root)?;
    let ask = |args: &[&str]| {
        git::output(git::git(top).args(args)).map(|line| line.trim_end_matches('\n').to_owned())
    };
    let folder = locate::resolved(&top.join(ask(&["rev-parse", "--git-path", "hooks"])?));

    let setting = ask(&["config", "--show-scope", "core.hooksPath"]).unwrap_or_default();
    let is_shared = setting.starts_with("global") || setting.starts_with("system");
    if is_shared && !folder.starts_with(top) {
        return Err(Code::ValidationError
            .because(format!("core.hooksPath is {}, for all your repositories", folder.display()))
            .fix("add `[ ! -d .cleo ] || cleo check || exit` to its pre-commit, or give this repository its own core.hooksPath"));
    }
    Ok(folder)
}

pub(super) fn top_of(root: &Path) -> Result<&Path> {
    git::top_of_repository(root).ok_or_else(|| {
        Code::DependencyError
            .because(format!("{} is not in a git repository", root.display()))
            .fix("run `git init` first")
    })
}

/// As run from the top of the repository, where hooks and CI jobs start.
pub(super) fn check_command(root: &Path) -> Result<String> {
    let below = root
        .strip_prefix(top_of(root)?)
        .unwrap_or(root)
        .to_string_lossy();
    Ok(match shlex::try_quote(&below) {
        Ok(folder) if !below.is_empty() => format!("cleo -C {folder} check"),
        _ => "cleo check".into(),
    })
}

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
