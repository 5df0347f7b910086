//! Bringing records in, and taking them out.

pub(crate) mod default_branch;
pub mod exchange;
mod native;
pub mod report;
pub mod sync;

pub const OPERATIONS: crate::calling::Domain = &[exchange::OPERATIONS, sync::OPERATIONS];
