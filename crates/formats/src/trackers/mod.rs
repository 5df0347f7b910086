//! Other trackers' tasks.

pub mod backlog;
pub mod beads;
pub mod loom;
mod row;
mod task;
pub mod taskmaster;
mod words;

pub use task::{EPHEMERAL, ForeignLink, ForeignNote, ForeignTask, LinkKind};

/// One place in a tracker's files that should hold a task.
pub struct Found {
    /// The file, and the line if it has one for each task.
    pub place: String,
    /// The error says why it is none.
    pub task: Result<ForeignTask, String>,
    /// How much has been read, and how much there is.
    pub progress: (u64, u64),
}
