//! Comparing each record with the state that the journal last gave it, which is all that gates read.

use std::collections::HashMap;

use cleo_model::Keyword;
use cleo_model::approval::{ApprovalRecord, Approver};
use cleo_model::cascade::Flag;
use cleo_model::decision::Decision;
use cleo_model::evidence::EvidenceBundle;
use cleo_model::journal::{Audited, Entity, Entry};
use cleo_model::ledger::{ExecutionRecord, LedgerEntry, OnTask};
use cleo_model::manifest::ManifestEntry;
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::session::Session;
use cleo_model::spec::Spec;
use cleo_model::task::Task;
use cleo_store::Record;

use super::tampered;
use crate::admin::policy::Stored;
use crate::prelude::*;

struct LastState {
    seq: i64,
    label: String,
    state: String,
}

type States = HashMap<(Entity, String), LastState>;

fn last_states(db: &Reader) -> Result<States> {
    let (origin, mut states) = (db.origin()?, States::new());
    db.each_in_order(|entry: Entry| {
        let entity = Entity::exactly(&entry.entity_type).filter(|_| entry.origin == origin);
        if let (Some(entity), Some(state)) = (entity, entry.state) {
            let (seq, label) = (entry.seq, entry.entity_id);
            states.insert((entity, entry.entity_key), LastState { seq, label, state });
        }
        Ok(())
    })?;
    Ok(states)
}

/// Every record must be in the state that the journal last gave it, and none may be missing or extra.
pub(super) fn check(db: &Reader) -> Result<()> {
    fn table<T: Record + Audited>(db: &Reader, states: &mut States) -> Result<()> {
        db.each(|record: T| compare(&record, states))
    }
    let mut states = last_states(db)?;
    let tables = [
        table::<Decision>,
        table::<ApprovalRecord>,
        table::<Approver>,
        table::<ManifestEntry>,
        table::<Spec>,
        table::<Flag>,
        table::<cleo_model::nexus::RemoteLink>,
        table::<Task>,
        table::<OnTask<LedgerEntry>>,
        table::<OnTask<ExecutionRecord>>,
        table::<EvidenceBundle>,
        table::<Session>,
        table::<SmallDecision>,
        table::<Pattern>,
        table::<Learning>,
    ];
    tables.iter().try_for_each(|table| table(db, &mut states))?;
    db.pipelines(None)?
        .iter()
        .try_for_each(|pipeline| compare(pipeline, &mut states))?;
    compare(&Stored(db.policy_text()?.unwrap_or_default()), &mut states)?;

    match states.iter().min_by_key(|(_, last)| last.seq) {
        Some(((entity, _), last)) => {
            let cause = format!(
                "the {entity} {} of journal entry {} is gone from the store",
                last.label, last.seq
            );
            Err(tampered(Code::ChecksumMismatch, cause))
        }
        None => Ok(()),
    }
}

fn compare<T: Audited>(record: &T, states: &mut States) -> Result<()> {
    let (entity, stored) = (T::ENTITY, record.state());
    let cause = match states.remove(&(entity, record.key())) {
        Some(last) if last.state == stored => return Ok(()),
        Some(last) => format!(
            "the {entity} {} is \"{stored}\", but journal entry {} left it \"{}\"",
            record.label(),
            last.seq,
            last.state
        ),
        None => format!(
            "the {entity} {} is in the store, but not in the journal",
            record.label()
        ),
    };
    Err(tampered(Code::ChecksumMismatch, cause))
}
