//! The checks that go by files alone.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Check, Finding, examiners};
use crate::prelude::*;
use crate::project::{FOLDER, Layout, Project};
use crate::system::git;

pub(super) fn examine(project: &Project) -> Vec<Finding> {
    let root = &project.root;
    let findings = [
        Check::Git.findings(store_in_git(root)),
        Vec::from_iter(examiners().flat_map(|one| one.examine_files(root))),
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
