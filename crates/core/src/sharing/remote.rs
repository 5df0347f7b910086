//! What an exchange needs of the place where the log is kept.

use cleo_model::keyword;
use cleo_model::sharing::CommitId;

use crate::prelude::*;

keyword! {
    Obstacle, "obstacle" {
        /// The remote could not be reached, and that showed at once.
        Away = "away",
        Hung = "hung",
        /// It can be read, but takes no push to the ref.
        Refused = "refused",
        /// The log is missing, rewritten or too new, or something failed in this clone.
        Broken = "broken",
    }
}

#[derive(Debug)]
pub(super) struct Trouble {
    pub obstacle: Obstacle,
    pub error: Error,
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Obstacle::Broken.with(error)
    }
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        trouble.error
    }
}

impl Obstacle {
    pub(super) fn with(self, error: Error) -> Trouble {
        Trouble {
            obstacle: self,
            error,
        }
    }
}

/// A commit that is yet to be made.
pub(super) struct Draft {
    /// None for a founding.
    pub parent: Option<CommitId>,
    pub files: Vec<(String, Vec<u8>)>,
}

pub(super) trait Remote {
    /// Where pushes go, without a user or a password.
    fn url(&self) -> Result<String>;

    /// The ref's commit, if there is such a ref.
    fn fetch(&self) -> Result<Option<CommitId>, Trouble>;

    /// The fetched commits that follow `after`, oldest first. None if they do not lead through it.
    fn history(&self, tip: &CommitId, after: Option<&CommitId>) -> Result<Option<Vec<CommitId>>>;

    /// None also for a file of more than `most` bytes.
    fn read(&self, commit: &CommitId, file: &str, most: usize) -> Result<Option<Vec<u8>>>;

    /// Moves the ref to a new commit, if it still stands at `expected`. None means that it did not,
    /// or that it has moved on since; a fetch tells which.
    fn push(&self, draft: &Draft, expected: Option<&CommitId>)
    -> Result<Option<CommitId>, Trouble>;
}
