//! Checks of records and of the whole graph, and compliance.

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[];
