//! Flagging work that was made without knowing that its decision had ended.

use std::collections::HashSet;

use cleo_model::decision::{Decision, DecisionStatus};

use super::cascade::{self, Cause};
use crate::prelude::*;

pub(crate) fn has_ended(decision: &Decision) -> bool {
    matches!(
        decision.status,
        DecisionStatus::Superseded | DecisionStatus::Deprecated
    )
}

pub(crate) fn await_reconciling(cx: &Mutation, decision: Decision) -> Result<()> {
    if decision.awaits_reconciling {
        return Ok(());
    }
    let awaiting = Decision {
        awaits_reconciling: true,
        ..decision
    };
    cx.save(&awaiting, Event::RecordImported, ())
}

/// Flags those of the `touched` items that rest on an ended decision, and never had a flag for it.
pub(crate) fn flag(cx: &Mutation, touched: &HashSet<ItemId>) -> Result<()> {
    for decision in cx.db.all_decisions()?.into_iter().filter(has_ended) {
        let flags = cx.db.flags_of(decision.id)?;
        let flagged: HashSet<_> = flags.iter().map(|flag| flag.item_id).collect();
        // Once it is reconciled, its epic and its paths are its successor's.
        let reach = match decision.awaits_reconciling {
            true => decision.clone(),
            false => Decision {
                epic_id: None,
                governs: Vec::new(),
                ..decision.clone()
            },
        };
        let mut items = cascade::resting_on(cx, &reach)?;
        items.retain(|item| !flagged.contains(&item.id) && touched.contains(&item.id));
        if !items.is_empty() {
            let cause = Cause::of(cx.db, &decision)?;
            (items.iter()).try_for_each(|item| cause.flag(cx, item).map(drop))?;
            cx.warn(format!(
                "flagged until `cleo reconcile {}`: {}, since each {}",
                decision.id,
                joined(items.iter().map(|item| item.id)),
                cause.clause
            ));
        }
        // A reconciliation may have crossed a flag from another clone.
        if !items.is_empty() || flags.iter().any(|flag| flag.resolution.is_none()) {
            await_reconciling(cx, decision)?;
        }
    }
    Ok(())
}
