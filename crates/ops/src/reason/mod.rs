//! Answers that are drawn from several kinds of record at once.

pub mod why;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[why::OPERATIONS];
