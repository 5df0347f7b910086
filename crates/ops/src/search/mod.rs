//! One search over every kind of record, by words and by meaning.

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[];
