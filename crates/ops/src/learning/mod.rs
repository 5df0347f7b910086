//! What recorded failures teach.

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[];
