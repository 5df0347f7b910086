//! Telling a sandboxed agent how to reach a store that lies outside its worktree.

use std::path::PathBuf;

use cleo_core::prelude::*;
use cleo_core::project::{Project, snapshots};

use super::agent::{Agent, Sandbox};

/// None in the main worktree. The paths are this machine's, so they are said and never written.
pub fn advice(agent: Agent, project: &Project) -> Option<String> {
    let store = project.store_file()?;
    let folder = store.parent()?;
    if folder.parent() == Some(&project.root) {
        return None;
    }

    let folders = [Some(folder.to_owned()), snapshots::folder(store)];
    Some(format!(
        "This is a linked worktree, and the store is in the main one. If {} is sandboxed and cleo cannot open the store, a person {}",
        agent.profile().name,
        how_to_allow(agent, folders.into_iter().flatten())
    ))
}

/// Only Codex has a sandbox by default, and it keeps snapshots from being written in the main worktree too.
pub fn for_snapshots(agent: Agent, project: &Project) -> Option<String> {
    let folder = snapshots::folder(project.store_file()?)?;
    (agent == Agent::Codex && advice(agent, project).is_none()).then(|| {
        let how = how_to_allow(agent, [folder].into_iter());
        format!(
            "Codex's sandbox keeps cleo from taking snapshots of the store, until a person {how}"
        )
    })
}

fn how_to_allow(agent: Agent, folders: impl Iterator<Item = PathBuf>) -> String {
    let folders: Vec<_> = folders.map(|it| it.display().to_string()).collect();
    match agent.profile().sandbox {
        Sandbox::Listed {
            file,
            before,
            after,
        } => {
            format!("adds {before}{}{after} to {file}", json!(folders))
        }
        Sandbox::Mounts(variable) => {
            let mounts: Vec<_> = folders.iter().map(|it| format!("{it}:{it}:rw")).collect();
            format!("starts it with {variable}=\"{}\"", mounts.join(","))
        }
        Sandbox::Unknown => format!("allows it to write to {}", folders.join(" and ")),
    }
}
