//! Running an epic: tries, their worktrees and their processes.

mod branches;
mod crew;
mod dispatch;
pub mod healing;
mod place;
mod runner;
pub mod standing;
pub mod start;
pub(crate) mod tries;
mod worker;

pub use crew::Wanted;
pub use dispatch::Working;
pub use runner::{Happening, Preview, Ran, Settings, Watcher, preview, run};

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] =
    &[start::OPERATIONS, healing::OPERATIONS];
