//! Approvals, which only a signature carries, and other stores' chains of the journal.

use std::collections::HashSet;

use cleo_model::approval::{ApprovalRecord, Level};
use cleo_model::journal::{Entry, Head};
use cleo_model::origin::{Fields, Original, Source};
use cleo_store::Record;

use super::{Arrival, Kind, Scope, Sink, Taken, Taking};
use crate::decisions::{projection, ruling};
use crate::prelude::*;

pub(super) const APPROVAL: Kind = Kind {
    scope: Scope::Everything,
    key: &["createdAt", "id"],
    each: each_approval,
    taking: Taking::Once(take_approval),
    ..Kind::table::<ApprovalRecord>("approval", "approvals")
};

pub(super) const ENTRY: Kind = Kind {
    scope: Scope::Everything,
    // With the hash, so that an entry which differs from the stored one is noticed.
    key: &["origin", "seq", "hash"],
    taking: Taking::Once(take_entry),
    ..Kind::table::<Entry>("journal", "journalEntries")
};

fn each_approval(db: &Reader, sink: Sink) -> Result<()> {
    let mut counting = HashSet::new();
    db.each(|record: ApprovalRecord| {
        counting.insert(Some(record.id.clone()));
        sink(record.fields())
    })?;
    db.each(|kept: Original| {
        match kept.source == Source::Cleo && !counting.contains(&kept.old_id) {
            true => sink(kept.fields),
            false => Ok(()),
        }
    })
}

/// One that proves nothing is kept apart from those that count, where no rule can mistake it for one.
fn take_approval(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let (cx, record) = (arrival.cx, ApprovalRecord::from_fields(fields)?);
    if let Ok(approval) = Approval::proved_by(cx.db, &projection::bare_note(&record)) {
        approval.store(cx, Event::ApprovalImported, ())?;
        return ruling::carry_out(cx, &approval).map(|_| Taken::Added);
    }

    cx.db.insert(&Original {
        uid: Source::Cleo.uid_of(&record.id, record.at),
        source: Source::Cleo,
        old_id: Some(record.id.clone()),
        digest: record.id.clone(),
        fields: ApprovalRecord {
            level: Level::Imported,
            ..record
        }
        .fields(),
    })?;
    Ok(Taken::Added)
}

fn take_entry(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let (db, entry) = (arrival.cx.db, Entry::from_fields(fields)?);
    let mut notes = arrival.notes.borrow_mut();
    let head = notes.heads.get(&entry.origin).cloned().unwrap_or_default();
    let why_not = if entry.origin == db.origin()? {
        "it is of this store's own chain, which only this store adds to"
    } else if entry.seq != head.seq + 1 || entry.hash != entry.hash_after(&head.hash) {
        "it does not follow from the entries before it"
    } else {
        db.insert(&entry)?;
        notes.heads.insert(
            entry.origin,
            Head {
                seq: entry.seq,
                hash: entry.hash,
            },
        );
        return Ok(Taken::Added);
    };
    let is_first = notes.broken_chains.insert(entry.origin);
    Ok(Taken::Held(is_first.then(|| {
        format!(
            "journal entry {} and those after it were left out: {why_not}",
            entry.seq
        )
    })))
}
