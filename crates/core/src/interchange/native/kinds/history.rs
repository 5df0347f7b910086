//! The records that tell what happened. They enter as they are, and none of them passes a gate.

use cleo_model::SessionId;
use cleo_model::evidence::{EvidenceBundle, Grounding};
use cleo_model::journal::Audited;
use cleo_model::ledger::{ExecutionRecord, LedgerEntry, OnTask};
use cleo_model::manifest::ManifestEntry;
use cleo_model::metrics::{Compliance, TokenUsage};
use cleo_model::origin::{Alias, Fields, Original, Source};
use cleo_model::remark::Remark;
use cleo_model::session::{SavedContext, Session};
use cleo_model::task::Note;
use cleo_store::Record;

use super::Reference::{Loose, Optional, Required};
use super::{Arrival, Claim, Kind, Numbering, Scope, Taken, Taking};
use crate::prelude::*;

const ON_TASK: &[(&str, super::Reference)] = &[("taskId", Required)];

fn audited<T: Record + Audited>(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    arrival.create(&T::from_fields(fields)?)
}

fn proof<T: Record + Audited>(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let record = T::from_fields(fields)?;
    arrival.cx.db.mark_imported_proof(&record.key())?;
    arrival.create(&record)
}

pub(super) const RESEARCH: Kind = Kind {
    references: &[("epicId", Loose), ("taskId", Loose), ("linkedTasks", Loose)],
    numbering: Some(&Numbering::of::<ManifestEntry, ManifestId>()),
    claim: |fields| {
        ManifestEntry::from_fields(fields).map(|entry| Claim::of(&entry, entry.uid, &entry.title))
    },
    taking: Taking::Once(audited::<ManifestEntry>),
    ..Kind::table::<ManifestEntry>("research", "research")
};

pub(super) const NOTE: Kind = Kind {
    references: ON_TASK,
    taking: Taking::Once(|arrival, fields| {
        let note = Note::from_fields(fields)?;
        limits::text("note", &note.text)?;
        arrival.cx.db.insert(&note)?;
        Ok(Taken::Added)
    }),
    ..Kind::log::<Note>("note", "notes", &["taskId", "createdAt"])
};

pub(super) const REMARK: Kind = Kind {
    taking: Taking::Once(|arrival, fields| {
        let remark = Remark::from_fields(fields)?;
        limits::text("remark", &remark.text)?;
        arrival.cx.db.insert(&remark)?;
        Ok(Taken::Added)
    }),
    ..Kind::table::<Remark>("remark", "remarks")
};

pub(super) const LEDGER_ENTRY: Kind = Kind {
    key: &["body/artifact_id"],
    references: ON_TASK,
    taking: Taking::Once(proof::<OnTask<LedgerEntry>>),
    ..Kind::log::<OnTask<LedgerEntry>>(
        "ledgerEntry",
        "ledgerEntries",
        &["taskId", "body/created_at"],
    )
};

pub(super) const EXECUTION_RECORD: Kind = Kind {
    key: &["body/artifact_id"],
    references: ON_TASK,
    taking: Taking::Once(audited::<OnTask<ExecutionRecord>>),
    ..Kind::log::<OnTask<ExecutionRecord>>(
        "executionRecord",
        "executionRecords",
        &["taskId", "body/created_at"],
    )
};

pub(super) const EVIDENCE: Kind = Kind {
    references: ON_TASK,
    taking: Taking::Once(proof::<EvidenceBundle>),
    ..Kind::table::<EvidenceBundle>("evidence", "evidence")
};

pub(super) const GROUNDING: Kind = Kind {
    scope: Scope::Everything,
    references: ON_TASK,
    ..Kind::log::<Grounding>("grounding", "groundings", &["taskId", "createdAt"])
};

pub(super) const SESSION: Kind = Kind {
    scope: Scope::Everything,
    references: &[("epicId", Optional)],
    numbering: Some(&Numbering::of::<Session, SessionId>()),
    claim: |fields| {
        Session::from_fields(fields).map(|session| Claim::of(&session, session.uid, &session.agent))
    },
    taking: Taking::Once(audited::<Session>),
    ..Kind::table::<Session>("session", "sessions")
};

pub(super) const CONTEXT: Kind = Kind {
    scope: Scope::Everything,
    references: &[("sessionId", Optional)],
    ..Kind::log::<SavedContext>("context", "contexts", &["name", "createdAt"])
};

pub(super) const COMPLIANCE: Kind = Kind {
    scope: Scope::Everything,
    references: &[("sourceId", Loose)],
    ..Kind::table::<Compliance>("compliance", "compliance")
};

pub(super) const TOKEN_USAGE: Kind = Kind {
    scope: Scope::Everything,
    references: &[("taskId", Loose), ("sessionId", Loose)],
    ..Kind::table::<TokenUsage>("tokenUsage", "tokenUsage")
};

pub(super) const ORIGINAL: Kind = Kind {
    // Those of cleo itself are approvals, which have lines of their own.
    each: |db, sink| {
        db.each(|original: Original| match original.source {
            Source::Cleo => Ok(()),
            _ => sink(original.fields()),
        })
    },
    ..Kind::table::<Original>("original", "originals")
};

pub(super) const ALIAS: Kind = Kind {
    key: &["uid", "alias"],
    taking: Taking::Once(|arrival, fields| {
        arrival.cx.db.insert_if_new(&Alias::from_fields(fields)?)?;
        Ok(Taken::Added)
    }),
    ..Kind::table::<Alias>("alias", "aliases")
};
