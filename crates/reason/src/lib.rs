//! Answers that are drawn from several kinds of record at once.

pub mod alike;
pub mod counterfactual;
pub mod evaluate;
pub mod impact;
mod named;
mod neighbours;
pub mod rejected;
pub mod similar;
pub mod target;
pub mod timeline;
pub mod why;

pub const OPERATIONS: cleo_core::calling::Domain = &[
    why::OPERATIONS,
    similar::OPERATIONS,
    evaluate::OPERATIONS,
    impact::OPERATIONS,
    timeline::OPERATIONS,
    counterfactual::OPERATIONS,
];
