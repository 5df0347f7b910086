//! What recorded failures teach. It warns and suggests; no rule reads it.

pub mod adapt;
pub(crate) mod failures;
pub mod learn;
pub mod predict;
pub mod suggest;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[
    learn::OPERATIONS,
    adapt::OPERATIONS,
    predict::OPERATIONS,
    suggest::OPERATIONS,
];
