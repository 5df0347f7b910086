//! What a run is made of: plans, prompts, skills and the choice of agents.

pub mod balance;
mod layout;
pub mod presets;
pub mod prompt;
pub mod routing;
pub mod skills;
mod work;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] =
    &[prompt::OPERATIONS, balance::OPERATIONS, routing::OPERATIONS];
