//! Bringing records in, and taking them out.

pub mod foreign;
pub mod legacy;
pub mod report;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[legacy::OPERATIONS];
