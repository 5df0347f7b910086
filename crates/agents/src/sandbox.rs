//! Telling a sandboxed agent how to reach a store that lies outside its worktree.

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
    let folders: Vec<_> = folders
        .iter()
        .flatten()
        .map(|it| it.display().to_string())
        .collect();
    let profile = agent.profile();
    let how = match profile.sandbox {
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
    };
    Some(format!(
        "This is a linked worktree, and the store is in the main one. If {} is sandboxed and cleo cannot open the store, a person {how}",
        profile.name
    ))
}
