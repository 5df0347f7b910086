//! Knowledge and work across projects.

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[];
