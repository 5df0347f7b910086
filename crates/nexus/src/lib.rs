//! Across projects: the registry, one search, shared knowledge, and making links between them.

pub mod agents;
pub mod bundle;
pub mod coordinate;
pub mod find;
pub mod insights;
pub mod library;
pub mod registry;
pub mod similarity;
pub mod transfer;
mod visit;

pub use visit::RegisteredProjects;

pub const OPERATIONS: cleo_core::calling::Domain = &[
    registry::OPERATIONS,
    find::OPERATIONS,
    transfer::OPERATIONS,
    library::OPERATIONS,
    similarity::OPERATIONS,
    agents::OPERATIONS,
    coordinate::OPERATIONS,
    insights::OPERATIONS,
];
