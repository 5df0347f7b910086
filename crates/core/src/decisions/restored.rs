//! A restored store may be older than the ADR files. What a person ended since then stays ended.

use std::collections::HashSet;

use cleo_formats::adr::Record;
use cleo_model::approval::{Level, Role};
use cleo_model::decision::{Decision, DecisionStatus};

use super::proofs::Claimed;
use super::sync::{self, Synced};
use super::{cascade, mirror};
use crate::prelude::*;

fn is_an_end(status: DecisionStatus) -> bool {
    matches!(
        status,
        DecisionStatus::Superseded | DecisionStatus::Deprecated
    )
}

fn stated_end(record: &Record) -> Option<DecisionStatus> {
    record.document.status.filter(|status| is_an_end(*status))
}

/// Takes the files in if they record such an act, and flags what rests on its decision. No file is written.
pub(crate) fn keep_ended(cx: &Mutation) -> Result<()> {
    if cx.db.project_id()? != Some(cx.project.config.project_id) {
        return Ok(());
    }
    let mut report = Synced::default();
    let records = match sync::read_folders(cx, &cx.project.root, None, &mut report) {
        Ok(records) => records,
        Err(error) => {
            cx.warn(format!(
                "the ADR files were not read: {}; put that right and run `cleo adr sync`",
                error.message
            ));
            return Ok(());
        }
    };
    let mut known = cx.db.all_decisions()?;
    known.retain(|decision| is_an_end(decision.status));
    let is_news = |record: &Record| {
        stated_end(record).is_some() && known.iter().all(|ended| ended.place() != record.place())
    };
    if !records.iter().any(is_news) {
        return Ok(());
    }
    let known: HashSet<_> = known.iter().map(|decision| decision.uid).collect();

    let claims = sync::claims_in(cx, &cx.project.root, &records);
    let files = sync::take_in_all(cx, &cx.project.root, &records, &claims, &mut report)?;
    let mut ended = Vec::new();
    for file in &files {
        let mut decision = cx.db.decision(file.id)?;
        let Some(end) = stated_end(file.record) else {
            continue;
        };
        if known.contains(&decision.uid) || !was_ruled(cx.db, &decision, end, &claims)? {
            continue;
        }
        if decision.status.precedes(end) {
            // The approval itself went with the replaced store, and a file cannot stand in for it.
            decision.approval_level = Some(Level::Imported);
            (decision.approval_channel, decision.approved_by) = (None, None);
            decision.updated_at = Some(cx.now());
            mirror::take_status(cx, &mut decision, end)?;
        }
        ended.extend((decision.status == end).then_some(decision.id));
    }

    // A flag names the successors, so they are linked first.
    sync::link(cx, &files)?;
    for decision in cx.db.decisions_among(&ended)? {
        pause(cx, decision, &claims)?;
    }
    Ok(())
}

/// A status that was only edited into a file was not in force before the restore either.
/// A deprecation lifts rules and pauses nothing, so it takes a signature where the policy does.
fn was_ruled(
    db: &Reader,
    decision: &Decision,
    end: DecisionStatus,
    claims: &[Claimed],
) -> Result<bool> {
    let needs_signature =
        end == DecisionStatus::Deprecated && db.policy()?.approval == Level::Signed;
    let is_on_record = claims
        .iter()
        .any(|claim| claim.names(decision.uid, end.role()));
    Ok(is_on_record && (!needs_signature || decision.status == end))
}

fn pause(cx: &Mutation, mut decision: Decision, claims: &[Claimed]) -> Result<()> {
    let id = decision.id;
    // A signature has brought its own cascade.
    if cx.db.flags_of(id)?.is_empty() {
        let flags = cascade::flag_all_resting_on(cx, &decision)?;
        let was_reconciled = claims
            .iter()
            .any(|claim| claim.names(decision.uid, Role::Reconciled));
        let leaves_paths =
            decision.pauses_work() && !decision.governs.is_empty() && !was_reconciled;
        if (leaves_paths || !flags.is_empty()) && !decision.awaits_reconciling {
            decision.awaits_reconciling = true;
            cx.save(
                &decision,
                Event::DecisionImported,
                json!({"file": decision.file}),
            )?;
        }
    }
    let next = match decision.awaits_reconciling {
        true => format!("; what rests on it is flagged until `cleo reconcile {id}`"),
        false => String::new(),
    };
    cx.warn(format!(
        "{} was {} after this copy was made, as {} shows, and stays so{next}",
        decision.name(),
        decision.status,
        decision.file
    ));
    Ok(())
}
