//! Passing a mutation's changes through [`admit`], in one step or in several.

use std::cell::{Cell, RefCell};

use cleo_model::approval::Level;
use cleo_model::sharing::Step;
use cleo_store::{Changes, Mark};

use super::context::Prepared;
use crate::admit::{Authority, Basis, Rules, admit};
use crate::prelude::*;

/// How far a mutation has been admitted, and on what authority.
pub(super) struct Admission {
    admitted: Cell<Mark>,
    authority: RefCell<Authority>,
}

impl Admission {
    pub fn new(start: Mark, prepared: &Prepared) -> Self {
        let basis = match prepared.rehearsal {
            true => Basis::Rehearsal,
            false => Basis::Work,
        };
        Self {
            admitted: Cell::new(start),
            authority: RefCell::new(Authority::new(basis)),
        }
    }
}

impl Mutation<'_> {
    /// Admits what was written since the last step. The runner does so before it commits; an
    /// operation does where what follows, such as a flag, must not count against what came first.
    pub fn admit(&self) -> Result<()> {
        let changes = self.admit_last()?;
        self.admission.authority.borrow_mut().add_arrivals(&changes)
    }

    /// For a step after which nothing needs to know what arrived in it.
    fn admit_last(&self) -> Result<Changes> {
        let changes = self.db.changes_since(self.admission.admitted.get());
        let authority = self.admission.authority.borrow();
        (self.db).seeing(Sight::Record, || admit(self.db, &changes, &authority))?;
        if !changes.is_empty() {
            self.db.note_step(Step::Admit);
        }
        self.admit_unchecked();
        Ok(changes)
    }

    /// For what has passed the gate in another way: the shared log's entries, and a new epoch.
    pub(crate) fn admit_unchecked(&self) {
        self.admission.admitted.set(self.db.mark());
    }

    /// What `take_in` writes comes from a file, and is admitted as history.
    pub fn importing<T>(&self, take_in: impl FnOnce() -> Result<T>) -> Result<T> {
        let basis = self.admission.authority.borrow().basis();
        self.importing_as(
            if basis.is_history() {
                basis
            } else {
                Basis::History
            },
            take_in,
        )
    }

    pub(crate) fn importing_as<T>(
        &self,
        basis: Basis,
        take_in: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.admit()?;
        let own = (self.admission.authority).replace(Authority::new(basis));
        self.db.note_step(Step::Import);
        let taken = self.db.seeing(Sight::Record, take_in);
        let taken = taken.and_then(|taken| self.admit_last().map(|_| taken));
        self.db.note_step(Step::EndImport);
        self.admission.authority.replace(own);
        taken
    }

    /// The gate's rules, to be asked before writing.
    pub fn rules(&self) -> Rules<'_> {
        Rules::new(self.db, self.admission.authority.borrow().basis())
    }

    pub(crate) fn count_approval(&self, approval: &Approval) {
        // A dry run supposes a person who can give whatever the policy demands.
        let level = match self.prepared.dry_run {
            true => Level::Signed,
            false => approval.record().level,
        };
        (self.admission.authority.borrow_mut()).add_approval(approval.statement(), level);
    }
}
