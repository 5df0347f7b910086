//! cleo in a coding agent's loop: set-up, hooks, and the decisions that govern a path.

mod agent;
pub mod context;
mod doctor;
mod guard;
pub mod hook;
mod hook_session;
mod judge;
mod options;
mod prompt;
pub mod related;
mod sandbox;
pub mod setup;
mod stop;
mod subject;
mod task_change;
pub mod unheard;
mod work;

pub use agent::{Agent, Moment};
pub use doctor::HookExaminer;
pub use task_change::TaskChange;

pub const OPERATIONS: cleo_core::calling::Domain = &[context::OPERATIONS];
