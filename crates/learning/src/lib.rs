//! What recorded failures teach. It warns and suggests; no rule reads it.

pub mod adapt;
pub mod extract;
pub(crate) mod failures;
pub mod learn;
pub mod predict;
pub mod suggest;

pub const OPERATIONS: cleo_core::calling::Domain = &[
    extract::OPERATIONS,
    learn::OPERATIONS,
    adapt::OPERATIONS,
    predict::OPERATIONS,
    suggest::OPERATIONS,
];
