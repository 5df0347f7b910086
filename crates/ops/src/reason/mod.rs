//! Answers that are drawn from several kinds of record at once.

pub mod alike;
pub mod counterfactual;
pub mod evaluate;
pub mod impact;
mod neighbours;
pub mod rejected;
pub mod similar;
pub mod target;
pub mod timeline;
pub mod why;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[
    why::OPERATIONS,
    similar::OPERATIONS,
    evaluate::OPERATIONS,
    impact::OPERATIONS,
    timeline::OPERATIONS,
    counterfactual::OPERATIONS,
];
