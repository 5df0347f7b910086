//! What the project knows.

pub mod manifest;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[manifest::OPERATIONS];
