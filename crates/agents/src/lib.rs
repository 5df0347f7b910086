//! cleo in a coding agent's loop: set-up, hooks, and the decisions that govern a path.

mod agent;
pub mod context;
mod doctor;
pub mod hook;
mod options;
pub mod related;
mod sandbox;
pub mod setup;
mod subject;

pub use agent::{Agent, Moment};
pub use doctor::HookExaminer;

pub const OPERATIONS: cleo_core::calling::Domain = &[context::OPERATIONS];
