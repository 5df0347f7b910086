//! Noticing the checkout: how this worktree's ADR files differ from the record, as an overlay.

mod cache;
pub(crate) mod elsewhere;
mod survey;

use cleo_model::cascade::Flag;
use cleo_store::Overlay;

pub(crate) use self::cache::Look;
use crate::calling::ReadWarnings;
use crate::decisions::cascade::{self, Cause};
use crate::prelude::*;
use crate::project::{Caller, Location, Project};

/// Nothing is worked out until a read depends on it.
pub(crate) fn notice(db: &Reader, project: &Project, caller: &Caller, sight: Sight, look: Look) {
    if matches!(project.location, Location::Scratch) {
        return;
    }
    let (project, caller) = (project.clone(), caller.clone());
    db.look_through(sight, move |db| {
        overlay(&Query::new(db, &project, &caller), &look).unwrap_or_else(|error| {
            let warning = format!(
                "the ADR files were not read, so this answer is the store's alone: {error}"
            );
            ReadWarnings::add(db, warning);
            Overlay::default()
        })
    });
}

fn overlay(cx: &Query, look: &Look) -> Result<Overlay> {
    let differences = cache::differences(cx, look)?;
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
