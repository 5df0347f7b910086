//! What the project knows.

pub(crate) mod keeping;
pub mod manifest;
pub mod store;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] =
    &[manifest::OPERATIONS, store::OPERATIONS];
