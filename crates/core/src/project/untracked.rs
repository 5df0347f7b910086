//! Refusing what a checkout has put where only cleo may write. Git overwrites ignored files unasked.

use std::path::Path;

use super::FOLDER;
use crate::prelude::*;
use crate::system::{files, git, sealed};

/// A branch could bring a store with approvals, approvers and commands of its own making.
/// Git makes a new file for what it checks out, so it is asked only about one not seen before.
pub(super) fn require_own_store(store: &Path) -> Result<()> {
    let names = ["cleo.db", "cleo.db-wal", "cleo.db-journal"];
    let identity = |name| {
        let file = store.with_file_name(name).symlink_metadata().ok()?;
        Some((files::fingerprint(&file).2, file.created().ok()))
    };
    let state = format!("{:?}", names.map(identity));
    let tracked = match among(&store.with_file_name("cleo.db-own"), &state, &names) {
        Ok(tracked) => tracked,
        Err(error) if could_have_checked_out(store) => {
            return Err(error
                .within("it is unknown whether the store came with a checkout")
                .fix("see that `git status` works here"));
        }
        Err(_) => Vec::new(),
    };
    if tracked.is_empty() {
        return Ok(());
    }
    let tracked = joined(tracked.iter().map(|name| format!("{FOLDER}/{name}")));
    Err(Code::ConfigError
        .because(format!("git tracks {tracked}, so the store may have come with a checkout, and its approvals and commands with it"))
        .fix(format!("leave that branch; or run `git rm --cached -f '{FOLDER}/cleo.db*'`, and move those files away unless you trust them")))
}

/// Plain tasks need no git, and without git or an index nothing has been checked out.
fn could_have_checked_out(store: &Path) -> bool {
    git::top_of_repository(store).is_some_and(|top| {
        git::own_folder(top).is_some_and(|own| own.join("index").exists())
            && git::output(git::git(top).arg("--version")).is_ok()
    })
}

/// The same for a whole folder, about which git is asked again whenever its index has changed.
pub(crate) fn require_own_folder(folder: &Path) -> Result<()> {
    let index = git::top_of_repository(folder).and_then(git::own_folder);
    let index = index.and_then(|own| own.join("index").metadata().ok());
    let state = format!("{:?}", index.as_ref().map(files::fingerprint));
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let note = folder.with_file_name(format!("{name}-own"));
    if among(&note, &state, &[&name])?.is_empty() {
        return Ok(());
    }
    let folder = folder.display();
    Err(Code::ConfigError
        .because(format!(
            "git tracks files in {folder}, which only cleo may write"
        ))
        .fix("remove them with `git rm -r`, or leave the branch that has them"))
}

/// What git tracks under these names beside `note`, which remembers a state in which that was nothing.
fn among(note: &Path, state: &str, names: &[&str]) -> Result<Vec<String>> {
    if sealed::read(note, state).is_some() {
        return Ok(Vec::new());
    }
    let Some(folder) = note.parent().filter(|it| git::is_repository(it)) else {
        return Ok(Vec::new());
    };
    let patterns = names.iter().map(|name| format!(":(icase){name}"));
    let listed = git::output(
        git::git(folder)
            .args(["ls-files", "-z", "--"])
            .args(patterns),
    )?;
    if listed.is_empty() {
        sealed::write(note, state, b"");
    }
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}
