//! The worktree or branch in which a governed task is done.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cleo_model::ledger::GitState;
use cleo_model::task::{Task, Workspace};

use crate::prelude::*;
use crate::project::{FOLDER, Project};
use crate::system::git::{self, Listing, Tree};

/// A worktree's content, beside the commit that a task started from.
#[derive(Clone)]
pub(super) struct Look {
    pub place: PathBuf,
    pub tree: Tree,
    base: Listing,
}

impl Look {
    /// What differs from how the workspace stood at the start.
    pub fn changed_since(&self, start: &Workspace) -> Vec<String> {
        git::difference(&start.dirty, &git::difference(&self.base, &self.tree.files))
            .into_keys()
            .collect()
    }

    pub fn git_state(&self, start: &Workspace) -> GitState {
        GitState {
            head_before: start.head.clone(),
            dirty_before: Some(!start.dirty.is_empty()),
            head_after: self.tree.head.clone(),
            dirty_after: Some(!self.tree.dirty.is_empty()),
        }
    }
}

pub(super) fn needs_git(cx: &Query, task: &Task) -> Option<Error> {
    (!git::is_repository(&cx.project.root)).then(|| {
        Code::DependencyError
            .because(format!("{} is governed, so its evidence is bound to a git worktree, and this folder is in none", task.id))
            .fix("run `git init` here; plain tasks need no git")
    })
}

/// Makes the caller's worktree the task's. Giving a claim back and taking it again keeps the baseline.
pub(super) fn settle(cx: &Mutation, task: &mut Task) -> Result<GitState> {
    let path = cx.project.root.to_string_lossy().into_owned();
    let earlier = task.workspace.clone().filter(|it| !it.is_elsewhere());
    let look = look_at(
        cx,
        cx.project.root.clone(),
        earlier.as_ref().and_then(|earlier| earlier.head.clone()),
    )?;
    let state = GitState {
        head_before: look.tree.head.clone(),
        dirty_before: Some(!look.tree.dirty.is_empty()),
        ..GitState::default()
    };
    let earlier = earlier.map(
        |earlier| match has_moved_here(&earlier, cx.project, &look.tree) {
            true => Workspace {
                path: path.clone(),
                ..earlier
            },
            false => earlier,
        },
    );
    if task.started_at.is_some() && earlier.as_ref().is_some_and(|earlier| earlier.path == path) {
        task.workspace = earlier;
        return Ok(state);
    }

    // A new try starts from the present commit, since others' work may have been merged meanwhile.
    // What an earlier try left uncommitted still counts, and the approver is shown all the rest.
    let mut earlier_changes = BTreeSet::new();
    let mut dirty = look.tree.dirty.clone();
    if let Some(earlier) = earlier {
        earlier_changes.extend(look.changed_since(&earlier));
        dirty.retain(|file, _| earlier.path != path || !earlier_changes.contains(file));
        earlier_changes.extend(earlier.earlier_changes);
    }
    let Tree { branch, head, .. } = look.tree;
    task.workspace = Some(Workspace {
        path,
        branch,
        head,
        dirty,
        earlier_changes,
    });
    Ok(state)
}

/// A store that was copied or moved with its folder names worktrees that now belong to another.
fn is_there(start: &Workspace, here: &Project) -> bool {
    let path = Path::new(&start.path);
    let shares_the_store = |there: Project| {
        there.config.project_id == here.config.project_id && there.store_file() == here.store_file()
    };
    git::is_repository(path)
        && (path == here.root || Project::find(path).is_ok_and(shares_the_store))
}

/// Whether the caller's worktree, which holds the store, has taken the place of the task's.
fn has_moved_here(start: &Workspace, here: &Project, tree: &Tree) -> bool {
    let own_folder = here.root.join(FOLDER);
    let holds_store = here
        .store_file()
        .is_some_and(|file| file.starts_with(own_folder));
    holds_store && tree.branch == start.branch && !is_there(start, here)
}

/// The task's own worktree, from wherever the call comes; the caller's only if that one is gone.
pub(super) fn look(cx: &Mutation, start: &Workspace) -> Result<Look> {
    let place = if is_there(start, cx.project) {
        PathBuf::from(&start.path)
    } else {
        cx.project.root.clone()
    };
    look_at(cx, place, start.head.clone())
}

/// Against a commit that this clone lacks, every file counts as changed.
fn look_at(cx: &Mutation, place: PathBuf, commit: Option<String>) -> Result<Look> {
    cx.unlocked(format!("look {} {commit:?}", place.display()), move || {
        let base = commit
            .and_then(|commit| git::files_at(&place, &commit).ok())
            .unwrap_or_default();
        Ok(Look {
            tree: git::worktree(&place)?,
            base,
            place,
        })
    })
}

/// The files on the task's branch: first the local one, then the one pushed to `origin`.
pub(super) fn branch_files(start: &Workspace, here: &Path) -> impl Iterator<Item = Listing> {
    let local = start.branch.iter().cloned();
    let pushed = start
        .branch
        .iter()
        .map(|branch| branch.replacen("refs/heads/", "refs/remotes/origin/", 1));
    local
        .chain(pushed)
        .filter_map(move |branch| git::files_at(here, &branch).ok())
}

/// Whether the task's worktree, or its branch once the worktree has left it, still has this content.
pub(super) fn still_holds(start: &Workspace, here: &Project, tree_hash: &str) -> Result<bool> {
    let matches = |files: &Listing| git::hash_of(files) == tree_hash;
    if start.is_elsewhere() {
        let mut on_branch = branch_files(start, &here.root);
        return Ok(
            on_branch.any(|files| matches(&files)) || matches(&git::worktree(&here.root)?.files)
        );
    }
    if is_there(start, here) {
        let tree = git::worktree(Path::new(&start.path))?;
        if matches(&tree.files) || tree.branch == start.branch {
            return Ok(matches(&tree.files));
        }
    }

    let callers = git::worktree(&here.root)?;
    let tip = branch_files(start, &here.root).next();
    let tip = tip.filter(|_| !has_moved_here(start, here, &callers));
    Ok(matches(&tip.unwrap_or(callers.files)))
}

/// The commit that the caller has checked out, by which `cleo why` finds the task again.
pub(super) fn present_commit(cx: &Mutation) -> Result<Option<GitState>> {
    let root = cx.project.root.clone();
    if !git::is_repository(&root) {
        return Ok(None);
    }
    let head_after = cx.unlocked("head".into(), move || {
        Ok(crate::system::history::resolve(&root, "HEAD"))
    })?;
    Ok(Some(GitState {
        head_after,
        ..GitState::default()
    }))
}
