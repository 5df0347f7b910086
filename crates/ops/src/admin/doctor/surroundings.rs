//! The checks that go by files alone.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Check, Finding};
use crate::agents::setup;
use crate::approval::command_line;
use crate::interchange::legacy;
use crate::prelude::*;
use crate::project::{FOLDER, Layout, Project};
use crate::system::git;

pub(super) fn examine(project: &Project) -> Vec<Finding> {
    let root = &project.root;
    let findings = [
        Check::Git.findings(store_in_git(root)),
        hooks(root),
        Vec::from_iter(legacy_files(root)),
    ];
    findings.concat()
}

fn store_in_git(root: &Path) -> Result<Vec<Finding>> {
    let layout = Layout::around(root)?;
    let mut findings = Vec::new();

    let worktrees = BTreeSet::from([&layout.root, &layout.main_root]);
    for worktree in worktrees.into_iter().filter(|it| git::is_repository(it)) {
        let tracked = git::tracked(worktree, &format!("{FOLDER}/cleo.db*"))?;
        if tracked.is_empty() {
            continue;
        }
        findings.push(Check::Git.fault(
            format!(
                "git tracks {}, so a checkout or a merge can overwrite the store",
                tracked.join(", ")
            ),
            format!(
                "run `cleo backup` in every clone, since pulling this deletes the file; then `git -C {} rm --cached -f '{FOLDER}/cleo.db*'`, and commit",
                shlex::try_quote(&worktree.to_string_lossy()).unwrap_or_default()
            ),
        ));
    }

    if git::is_repository(&layout.main_root) {
        for name in ["cleo.db", "cleo.db-wal", "cleo.db-shm"] {
            let file = Path::new(FOLDER).join(name);
            if !git::ignores(&layout.main_root, &file)? {
                let rules = layout.main_root.join(FOLDER).join(".gitignore");
                findings.push(Check::Git.fault(
                    format!("git does not ignore {}", file.display()),
                    format!("end {} with the line `cleo.db*`", rules.display()),
                ));
                break;
            }
        }
    }
    Ok(findings)
}

fn hooks(root: &Path) -> Vec<Finding> {
    let broken = setup::broken(root).into_iter();
    let advice = setup::agents_left_out(root).into_iter().map(|target| {
        Check::Hooks.advice(
            format!("the repository has files of {target}, which has no cleo hooks"),
            format!("run `{}`", command_line(["setup", &target.to_string()])),
        )
    });
    broken
        .map(|error| Check::Hooks.failed(error))
        .chain(advice)
        .collect()
}

fn legacy_files(root: &Path) -> Option<Finding> {
    let files = legacy::unmigrated_files(root);
    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    (!names.is_empty()).then(|| {
        Check::Legacy.fault(
            format!(
                "cleo does not read what has been written to {}",
                names.join(", ")
            ),
            "run `cleo migrate`, and stop whatever still writes there",
        )
    })
}
