//! One project in every clone: the log, shared through a ref of a git remote.
//!
//! A store's tables are the shared log up to some commit, and then the store's own entries. An
//! exchange takes those back, applies what is new, admits them again, and pushes.

pub mod allowing;
mod arrivals;
pub mod background;
mod bound_text;
pub(crate) mod calls;
mod commits;
mod edits;
mod epoch;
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

pub use arrivals::{came_from_elsewhere, is_earlier_text};
pub(crate) use joining::is_due as is_due_to_join;

use crate::prelude::*;
use crate::project::Project;

pub const OPERATIONS: crate::calling::Domain = &[founding::OPERATIONS, allowing::OPERATIONS];

/// Clones on one server need no log. The simulation's stores are in memory.
fn can_share(project: &Project) -> bool {
    project.store_file().is_some() || cfg!(test)
}

/// Whether this store follows a shared log, or is about to.
pub(crate) fn is_on(project: &Project, db: &Reader) -> bool {
    can_share(project) && (db.is_shared() || project.config.share.is_some())
}
