//! A task's links to the tasks and decisions of other projects, which hold it up as local ones do.

pub(crate) mod cycles;
pub mod links;
pub mod projects;
pub mod reconcile;
pub mod status;
