//! Decisions. One that is here already is changed only by its markdown or by a person.

use std::collections::HashMap;

use cleo_model::approval::Level;
use cleo_model::decision::{
    Decision, DecisionEvidence, DecisionStatus, Dialect, EvidenceType, Supersession,
};
use cleo_model::origin::Fields;
use cleo_store::Record;

use super::Reference::{Loose, Optional, Required};
use super::{Arrival, Claim, Kind, Scope, Sink, Taken, Taking, from_fields, has, to_fields};
use crate::decisions::{cascade, intake, projection, ruling};
use crate::prelude::*;

pub(super) const DECISION: Kind = Kind {
    scope: Scope::Everything,
    references: &[
        ("epicId", Optional),
        ("consensusManifestId", Optional),
        ("supersedesId", Optional),
        ("supersededById", Optional),
    ],
    numbering: Some(&intake::NUMBERING),
    claim: |fields| {
        read(fields).map(|decision| Claim::of(&decision, decision.uid, &decision.title))
    },
    progress: |fields| {
        let status = fields
            .get("status")
            .and_then(|status| status.as_str()?.parse().ok());
        std::iter::successors(status, |status: &DecisionStatus| status.reached_from()).count()
    },
    taking: Taking::Once(take),
    ..Kind::table::<Decision>("decision", "decisions")
};

pub(super) const SUPERSESSION: Kind = Kind {
    scope: Scope::Everything,
    key: &["oldId", "newId"],
    references: &[("oldId", Required), ("newId", Required)],
    taking: Taking::Once(take_supersession),
    afterwards: write_files,
    ..Kind::table::<Supersession>("supersession", "supersessions")
};

/// What a decision's markdown does not say about it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Provenance {
    decision_id: DecisionId,
    epic_id: Option<TaskId>,
    consensus_manifest_id: Option<ManifestId>,
    proposed_by: Option<String>,
}

pub(super) const PROVENANCE: Kind = Kind {
    key: &["decisionId"],
    references: &[
        ("decisionId", Required),
        ("epicId", Optional),
        ("consensusManifestId", Optional),
    ],
    progress: |fields| has(fields, "epicId") + has(fields, "consensusManifestId"),
    each: each_provenance,
    taking: Taking::Once(take_provenance),
    ..Kind::table::<Decision>("provenance", "provenances")
};

pub(super) const EVIDENCE: Kind = Kind {
    key: &["decisionId", "evidenceType", "referenceId", "relationship"],
    references: &[("decisionId", Required), ("referenceId", Loose)],
    each: |db, sink| each_evidence(db, sink, false),
    ..Kind::log::<DecisionEvidence>(
        "decisionEvidence",
        "decisionEvidence",
        &["decisionId", "createdAt"],
    )
};

/// That a decision was read from a file. Each clone notes this for itself.
pub(super) const FILE_EVIDENCE: Kind = Kind {
    name: "fileEvidence",
    plural: "fileEvidence",
    scope: Scope::Everything,
    each: |db, sink| each_evidence(db, sink, true),
    ..EVIDENCE
};

fn each_evidence(db: &Reader, sink: Sink, external: bool) -> Result<()> {
    db.each_in_order(|row: DecisionEvidence| {
        match (row.evidence_type == EvidenceType::External) == external {
            true => sink(row.fields()),
            false => Ok(()),
        }
    })
}

/// Another tool's file has a uid made from its project's id, so two projects know it by two.
pub(in crate::interchange::native) fn match_by_file(arrival: &mut Arrival) -> Result<()> {
    let lines = arrival.file.lines(DECISION.name);
    if lines.is_empty() {
        return Ok(());
    }
    let stored = arrival
        .cx
        .db
        .all_decisions()?
        .into_iter()
        .filter(|decision| decision.dialect == Dialect::Foreign);
    let by_file: HashMap<_, _> = stored
        .map(|decision| ((decision.file, decision.title), decision.id))
        .collect();
    for line in lines {
        let fields = arrival.file.fields(line)?;
        let text = |name| {
            fields
                .get(name)
                .and_then(|text| text.as_str())
                .unwrap_or_default()
                .to_owned()
        };
        let unknown = line.uid.filter(|uid| arrival.ids.id(*uid).is_none());
        if let Some((uid, id)) = unknown.zip(by_file.get(&(text("filePath"), text("title")))) {
            arrival.ids.equate(uid, id.to_string());
        }
    }
    Ok(())
}

fn read(fields: &Fields) -> Result<Decision> {
    let decision = Decision::from_fields(fields)?;
    limits::line("title", &decision.title)?;
    projection::check_path(&decision.file)?;
    Ok(decision)
}

fn take(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let (cx, mut decision) = (arrival.cx, read(fields)?);
    if let Some(stored) = cx.db.decision_by_uid(decision.uid)? {
        return Ok(Taken::Held(Some(format!(
            "{} stays {}: the file says {}, which takes a person or a signature",
            stored.id, stored.status, decision.status
        ))));
    }

    let has_approval =
        decision.approval_level.is_some() || decision.status != DecisionStatus::Proposed;
    decision.approval_level = has_approval.then_some(Level::Imported);
    (
        decision.approval_channel,
        decision.approved_by,
        decision.accepted_at,
    ) = (None, None, None);
    // A link with a decision that was here already is made, if at all, by its supersession's line.
    let came_too = |id: &DecisionId| {
        arrival
            .ids
            .uid(&id.to_string())
            .is_some_and(|uid| arrival.is_new(uid))
    };
    decision.supersedes_id = decision.supersedes_id.filter(came_too);
    decision.superseded_by_id = decision.superseded_by_id.filter(came_too);

    cx.create(
        &decision,
        intake::event_for(&decision),
        json!({"level": Level::Imported}),
    )?;
    Ok(Taken::Added)
}

fn take_supersession(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let (cx, link) = (arrival.cx, Supersession::from_fields(fields)?);
    let (mut old, new) = (cx.db.decision(link.old_id)?, cx.db.decision(link.new_id)?);
    if let Err(cycle) = cascade::refuse_cycle(cx.db, old.id, new.id) {
        return Ok(Taken::Held(Some(cycle.message)));
    }
    match link.in_effect {
        true if old.status == DecisionStatus::Superseded && !old.is_approved() => {
            ruling::link(cx, &mut old, new.id)?
        }
        false if new.status == DecisionStatus::Proposed && arrival.is_new(new.uid) => {
            cx.db.put(&link)?
        }
        _ => return Ok(Taken::Held(None)),
    }
    Ok(Taken::Added)
}

fn write_files(arrival: &Arrival) -> Result<()> {
    for decision in arrival.cx.db.all_decisions()? {
        let is_missing = || !arrival.cx.project.root.join(&decision.file).exists();
        if arrival.is_new(decision.uid) && decision.dialect == Dialect::Own && is_missing() {
            projection::write(arrival.cx, &decision)?;
        }
    }
    Ok(())
}

fn each_provenance(db: &Reader, sink: Sink) -> Result<()> {
    db.each(|decision: Decision| {
        let Decision {
            id,
            epic_id,
            consensus_manifest_id,
            proposed_by,
            ..
        } = decision;
        if epic_id.is_none() && consensus_manifest_id.is_none() {
            return Ok(());
        }
        sink(to_fields(&Provenance {
            decision_id: id,
            epic_id,
            consensus_manifest_id,
            proposed_by,
        }))
    })
}

fn take_provenance(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let theirs: Provenance = from_fields(fields)?;
    let ours = arrival.cx.db.decision(theirs.decision_id)?;
    let is_news = ours.epic_id.is_none() && theirs.epic_id.is_some()
        || ours.consensus_manifest_id.is_none() && theirs.consensus_manifest_id.is_some();
    if !is_news {
        return Ok(Taken::Known);
    }
    arrival.save(&Decision {
        epic_id: ours.epic_id.or(theirs.epic_id),
        consensus_manifest_id: ours.consensus_manifest_id.or(theirs.consensus_manifest_id),
        proposed_by: ours.proposed_by.clone().or(theirs.proposed_by),
        ..ours
    })
}
