//! What rests on decisions. A file can add a link or a flag, and never takes one away.

use std::collections::HashSet;

use cleo_model::cascade::{DecisionLink, Flag};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::origin::Fields;
use cleo_store::Record;

use super::Reference::Required;
use super::{Arrival, Kind, Taken, Taking, has, pipelines};
use crate::decisions::cascade::{self, Cause};
use crate::prelude::*;

pub(super) const LINK: Kind = Kind {
    key: &["taskId", "decisionId"],
    references: &[("taskId", Required), ("decisionId", Required)],
    progress: |fields| has(fields, "retiredAt"),
    taking: Taking::Once(take_link),
    ..Kind::table::<DecisionLink>("link", "links")
};

pub(super) const FLAG: Kind = Kind {
    key: &["decisionId", "itemId"],
    references: &[("decisionId", Required), ("itemId", Required)],
    progress: |fields| has(fields, "resolution"),
    taking: Taking::Once(take_flag),
    ..Kind::table::<Flag>("flag", "flags")
};

fn take_link(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let (db, link) = (arrival.cx.db, DecisionLink::from_fields(fields)?);
    if db.is_linked(link.task_id, link.decision_id)? {
        return Ok(Taken::Held(None));
    }
    db.insert(&link)?;
    arrival
        .notes
        .borrow_mut()
        .touched
        .insert(ItemId::Task(link.task_id));
    Ok(Taken::Added)
}

fn has_ended(decision: &Decision) -> bool {
    matches!(
        decision.status,
        DecisionStatus::Superseded | DecisionStatus::Deprecated
    )
}

fn take_flag(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let (db, theirs) = (arrival.cx.db, Flag::from_fields(fields)?);
    let (item, decision) = (theirs.item_id, db.decision(theirs.decision_id)?);
    let id = decision.id;
    if !has_ended(&decision) {
        // The decision's own file travels with the tracked one, and pauses the item where it says so.
        if arrival.is_written_back() {
            return Ok(Taken::Held(None));
        }
        return Ok(Taken::Held(Some(format!(
            "{item} is not flagged, since {id} is still {} here; `cleo inbox` shows what waits for a person",
            decision.status
        ))));
    }
    if db
        .open_flags_on([item])?
        .iter()
        .any(|flag| flag.decision_id == id)
    {
        return Ok(Taken::Held(Some(format!(
            "{item} stays flagged until a person here runs `cleo reconcile {id}`"
        ))));
    }

    let flag = Flag {
        pauses: decision.pauses_work(),
        ..theirs
    };
    if flag.resolution.is_none() {
        await_reconciling(arrival, decision)?;
    }
    arrival.create(&flag)
}

fn await_reconciling(arrival: &Arrival, decision: Decision) -> Result<()> {
    if !decision.awaits_reconciling {
        arrival.save(&Decision {
            awaits_reconciling: true,
            ..decision
        })?;
    }
    Ok(())
}

/// Work that came without a flag, though it rests on a decision that has ended here, gets one.
pub(in crate::interchange::native) fn flag_what_came(arrival: &Arrival) -> Result<()> {
    let cx = arrival.cx;
    for decision in cx.db.all_decisions()?.into_iter().filter(has_ended) {
        let flagged: HashSet<_> = cx
            .db
            .flags_of(decision.id)?
            .iter()
            .map(|flag| flag.item_id)
            .collect();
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
        items.retain(|item| {
            !flagged.contains(&item.id) && arrival.notes.borrow().touched.contains(&item.id)
        });
        if items.is_empty() {
            continue;
        }

        let cause = Cause::of(cx.db, &decision)?;
        items
            .iter()
            .try_for_each(|item| cause.flag(cx, item).map(drop))?;
        cx.warn(format!(
            "flagged until `cleo reconcile {}`: {}, since each {}",
            decision.id,
            joined(items.iter().map(|item| item.id)),
            cause.clause
        ));
        await_reconciling(arrival, decision)?;
    }
    pipelines::follow_flags(arrival)
}
