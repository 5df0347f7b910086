//! One project in every clone: the log, shared through a ref of a git remote.
//!
//! A store's tables are the shared log up to some commit, and then the store's own entries. An
//! exchange takes those back, applies what is new, admits them again, and pushes.

pub mod allowing;
mod arrivals;
pub mod background;
pub(crate) mod calls;
mod commits;
pub mod exchange;
mod folder;
pub mod founding;
mod git;
mod joining;
mod outbox;
mod passing;
mod rebase;
mod remote;
mod reserving;
#[cfg(test)]
mod simulation;
pub mod standing;

pub(crate) use arrivals::{came_from_elsewhere, is_earlier_text};
pub(crate) use joining::is_due as is_due_to_join;

use crate::prelude::*;
use crate::project::Project;

pub const OPERATIONS: crate::calling::Domain = &[founding::OPERATIONS, allowing::OPERATIONS];

/// Whether this store follows a shared log, or is about to. Clones on one server need none.
pub(crate) fn is_on(project: &Project, db: &Reader) -> bool {
    // The simulation's stores are in memory.
    let is_a_clones = project.store_file().is_some() || cfg!(test);
    is_a_clones && (db.is_shared() || project.config.share.is_some())
}
