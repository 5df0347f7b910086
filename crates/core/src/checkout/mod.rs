//! Noticing the checkout: how this worktree's ADR files differ from the record, as an overlay.

mod cache;
pub(crate) mod elsewhere;
mod survey;

use std::cell::Cell;

use cleo_model::cascade::Flag;
use cleo_store::Overlay;

use crate::calling::ReadWarnings;
use crate::decisions::cascade::{self, Cause};
use crate::prelude::*;
use crate::project::{Caller, Location, Project};

#[derive(Default)]
struct Hurry(Cell<bool>);

/// For an operation that cannot afford to look at every file of a long log. It still notices
/// all that git does, and every file that is added, removed or replaced.
pub(crate) fn only_glance(db: &Reader) {
    db.memo::<Hurry>().0.set(true);
}

/// No file is looked at until a read depends on it.
pub(crate) fn notice(db: &Reader, project: &Project, caller: &Caller, sight: Sight) {
    if matches!(project.location, Location::Scratch) {
        return;
    }
    let (project, caller) = (project.clone(), caller.clone());
    db.look_through(sight, move |db| {
        overlay(&Query::new(db, &project, &caller)).unwrap_or_else(|error| {
            let warning = format!(
                "the ADR files were not read, so this answer is the store's alone: {error}"
            );
            ReadWarnings::add(db, warning);
            Overlay::default()
        })
    });
}

fn overlay(cx: &Query) -> Result<Overlay> {
    let differences = cache::differences(cx, cx.db.memo::<Hurry>().0.get())?;
    let mut overlay = differences.overlay()?;
    for id in &differences.superseded {
        let decision = overlay.decisions.remove(id);
        let mut decision = decision.map_or_else(|| cx.db.decision(*id), Ok)?;
        let (items, cause) = (
            cascade::resting_on(cx, &decision)?,
            Cause::of(cx.db, &decision)?,
        );
        overlay.flags.extend(items.iter().map(|item| Flag {
            pauses: true,
            ..cause.flag_for(item, cx.now())
        }));
        decision.awaits_reconciling = !items.is_empty() || !decision.governs.is_empty();
        overlay.decisions.insert(*id, decision);
    }
    Ok(overlay)
}
