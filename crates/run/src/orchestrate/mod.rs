//! What a run is made of: plans, prompts, skills and the choice of agents.

pub mod balance;
pub mod bootstrap;
mod graph;
mod layout;
mod matching;
pub mod plan;
pub mod presets;
pub mod prompt;
pub mod protocols;
mod records;
pub mod registry;
pub mod routing;
pub mod skills;
pub mod tokens;
mod work;

pub const OPERATIONS: cleo_core::calling::Domain = &[
    bootstrap::OPERATIONS,
    plan::OPERATIONS,
    prompt::OPERATIONS,
    tokens::OPERATIONS,
    registry::OPERATIONS,
    balance::OPERATIONS,
    routing::OPERATIONS,
    skills::OPERATIONS,
];
