//! Running an epic: tries, their worktrees and their processes.

mod approved;
mod branches;
mod crew;
mod dispatch;
pub mod healing;
mod merge_checks;
pub mod orchestrate;
mod outage;
mod place;
mod runner;
pub mod standing;
pub mod start;
mod tries;
mod worker;

pub use crew::Wanted;
pub use dispatch::Working;
pub use runner::{Happening, Preview, Ran, Settings, Watcher, preview, run};

pub const OPERATIONS: cleo_core::calling::Domain = &[start::OPERATIONS, healing::OPERATIONS];
