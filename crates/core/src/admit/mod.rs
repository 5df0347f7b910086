//! The gate: the one home of "may the record become this?".
//!
//! [`admit`] decides from the changed rows, the store as it now is, and an [`Authority`]. It looks
//! at no file, process or other project, and its cost follows the change. A route that wants to
//! ask a person, or to hold one record back, puts the same questions to [`Rules`] before it writes.

mod authority;
pub mod cycles;
mod decisions;
pub mod governance;
pub mod graph;
mod objection;
pub mod policy;
pub mod review;
mod safeguards;
mod specs;
mod statuses;
mod tasks;
mod waiting;
mod work;

use std::collections::HashSet;

pub use authority::{Authority, Basis};
use cleo_model::approval::Action;
use cleo_store::Changes;
pub use objection::{Bar, Objection, Part};

use crate::prelude::*;

/// Refuses changes that the record may not undergo. They must be written already.
pub fn admit(db: &Reader, changes: &Changes, authority: &Authority) -> Result<()> {
    // The record that a person restores went through the gate when it was made.
    if changes.is_empty() || authority.has(Action::RestoreStore) {
        return Ok(());
    }
    judge(db, changes, authority, false)
}

/// Refuses only what takes a person who has not approved it. No clock bears on that.
pub(crate) fn persons_acts(db: &Reader, changes: &Changes, authority: &Authority) -> Result<()> {
    judge(db, changes, authority, true)
}

fn judge(db: &Reader, changes: &Changes, authority: &Authority, only_acts: bool) -> Result<()> {
    policy::admit(db, changes, authority)?;

    let mut tasks = tasks::ChangedTasks::of(changes, authority)?;
    let gate = Gate {
        db,
        changes,
        authority,
        only_acts,
        rules: Rules {
            db,
            basis: authority.basis(),
            sees_other_projects: false,
            newly_governed: std::mem::take(&mut tasks.newly_governed),
        },
    };

    gate.admit_tasks(&tasks)?;
    gate.admit_decisions()?;
    gate.admit_specs()
}

/// One run of [`admit`].
struct Gate<'a> {
    db: &'a Reader<'a>,
    changes: &'a Changes,
    authority: &'a Authority,
    only_acts: bool,
    rules: Rules<'a>,
}

/// The rules on single records. Each gives the same answer before the record is written as after.
pub struct Rules<'a> {
    db: &'a Reader<'a>,
    basis: Basis,
    /// A route also heeds what linked projects say now, which the gate cannot know.
    sees_other_projects: bool,
    /// The store shows them as governed, though they were plain before the change.
    newly_governed: HashSet<TaskId>,
}

impl<'a> Rules<'a> {
    /// For a route.
    pub fn new(db: &'a Reader<'a>, basis: Basis) -> Self {
        Self {
            db,
            basis,
            sees_other_projects: true,
            newly_governed: HashSet::new(),
        }
    }

    fn is_history(&self) -> bool {
        self.basis.is_history()
    }
}
