//! What rests on decisions. A file can add a link or a flag, and never takes one away.

use cleo_model::cascade::{DecisionLink, Flag};
use cleo_model::origin::Fields;
use cleo_store::Record;

use super::Reference::Required;
use super::{Arrival, Kind, Taken, Taking, has, pipelines};
use crate::decisions::late_flags::{self, await_reconciling, has_ended};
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
        await_reconciling(arrival.cx, decision)?;
    }
    arrival.create(&flag)
}

/// Work that came without a flag, though it rests on a decision that has ended here, gets one.
pub(in crate::interchange::native) fn flag_what_came(arrival: &Arrival) -> Result<()> {
    late_flags::flag(arrival.cx, &arrival.notes.borrow().touched)?;
    pipelines::follow_flags(arrival)
}
