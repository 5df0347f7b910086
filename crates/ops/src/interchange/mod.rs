//! Bringing records in, and taking them out.

pub mod exchange;
pub mod foreign;
pub mod legacy;
pub(crate) mod numbering;
mod own;
pub mod report;
pub mod sync;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] =
    &[legacy::OPERATIONS, exchange::OPERATIONS, sync::OPERATIONS];
