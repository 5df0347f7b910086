//! Telling extensions what the core does, within the transaction that does it.

use std::sync::OnceLock;

use cleo_model::decision::Decision;
use cleo_model::knowledge::Item;
use cleo_model::manifest::ManifestEntry;
use cleo_model::task::{Task, TaskStatus};

use crate::prelude::*;

/// An observer may warn, and keep records of its own. No rule may depend on one.
pub trait Observer: Sync {
    /// Before the move, which may take the task from its holder.
    fn on_move(&self, _: &Mutation, _: &Task, _to: TaskStatus) -> Result<()> {
        Ok(())
    }

    /// The tasks like this one that went wrong, the most alike first.
    fn failures_like(&self, _: &Query, _: &Task) -> Result<Vec<Item>> {
        Ok(Vec::new())
    }

    fn on_entry(&self, _: &Mutation, _: &ManifestEntry) -> Result<()> {
        Ok(())
    }

    fn on_proposal(&self, _: &Mutation, _: &Decision) -> Result<()> {
        Ok(())
    }
}

pub(crate) static OBSERVERS: OnceLock<&[&dyn Observer]> = OnceLock::new();

pub(crate) fn notify(mut tell: impl FnMut(&dyn Observer) -> Result<()>) -> Result<()> {
    let observers = OBSERVERS.get().copied().unwrap_or_default();
    observers.iter().try_for_each(|observer| tell(*observer))
}
