//! Across projects: the registry, one search, shared knowledge, and links that carry the cascade.

pub mod agents;
pub mod bundle;
pub mod coordinate;
pub(crate) mod cycles;
pub mod find;
pub mod insights;
pub mod library;
pub(crate) mod links;
pub mod reconcile;
pub mod registry;
pub mod sight;
pub mod similarity;
pub mod transfer;
mod visit;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[
    registry::OPERATIONS,
    find::OPERATIONS,
    transfer::OPERATIONS,
    library::OPERATIONS,
    similarity::OPERATIONS,
    agents::OPERATIONS,
    coordinate::OPERATIONS,
    insights::OPERATIONS,
];
