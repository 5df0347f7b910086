//! The evidence rules, EVID-001 to EVID-006, and that a person stands behind what needs one.

use std::collections::HashSet;

use cleo_model::approval::Level;
use cleo_model::decision::{
    Decision, DecisionEvidence, DecisionStatus, EvidenceType, Supersession,
};
use cleo_model::gate::{GateResult, GateStatus};
use cleo_model::journal::Audited;
use cleo_model::ledger::{EntryType, LedgerEntry, OnTask};
use cleo_model::pipeline::{StageStatus, StageTransition};
use cleo_model::task::{Task, TaskStatus};
use cleo_store::Record;

use super::tampered;
use crate::approval::read_statement;
use crate::prelude::*;

pub(super) fn check_recorded(decisions: &[Decision], recorded: &HashSet<String>) -> Result<()> {
    decisions.iter().try_for_each(|decision| {
        let was_accepted =
            decision.status == DecisionStatus::Accepted || decision.accepted_at.is_some();
        require(
            !was_accepted || recorded.contains(&decision.key()),
            "EVID-002",
            || format!("the journal never recorded {} as accepted", decision.id),
        )
    })
}

/// The rules that need no journal.
pub fn check(db: &Reader, decisions: &[Decision]) -> Result<()> {
    check_decisions(db, decisions)?;
    check_stages(db)?;
    check_tasks(db, decisions)
}

fn require(holds: bool, rule: &str, cause: impl FnOnce() -> String) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(tampered(
            Code::ProvenanceRequired,
            format!("{} ({rule})", cause()),
        ))
    }
}

/// What `fact` makes of each row of a table.
fn facts<T: Record, F: Eq + std::hash::Hash>(
    db: &Reader,
    fact: impl Fn(T) -> Option<F>,
) -> Result<HashSet<F>> {
    let mut facts = HashSet::new();
    db.each(|row| {
        facts.extend(fact(row));
        Ok(())
    })?;
    Ok(facts)
}

fn check_decisions(db: &Reader, decisions: &[Decision]) -> Result<()> {
    let evidence = facts(db, |row: DecisionEvidence| {
        Some((row.decision_id, row.evidence_type))
    })?;
    let links = facts(db, |link: Supersession| {
        link.in_effect.then_some((link.old_id, link.new_id))
    })?;
    let (olds, news): (HashSet<_>, HashSet<_>) = links.iter().copied().unzip();
    let mut approved = HashSet::new();
    for record in db.approvals()? {
        let subjects = read_statement(&record.statement)?.subjects.into_iter();
        approved.extend(
            subjects.map(|subject| (subject.uid, subject.role, subject.hash, record.level)),
        );
    }

    for decision in decisions {
        let Decision { id, status, .. } = *decision;
        let origin = if decision.consensus_manifest_id.is_some() {
            EvidenceType::Consensus
        } else {
            EvidenceType::External
        };
        require(evidence.contains(&(id, origin)), "EVID-001", || {
            format!("{id} has no {origin} evidence")
        })?;

        let is_linked = decision
            .superseded_by_id
            .map_or(!olds.contains(&id), |new| links.contains(&(id, new)))
            && decision
                .supersedes_id
                .map_or(!news.contains(&id), |old| links.contains(&(old, id)))
            && (status == DecisionStatus::Superseded || !olds.contains(&id));
        require(is_linked, "EVID-005", || {
            format!("the supersession links of {id} do not agree")
        })?;

        let role = status.role();
        let has_approval =
            |level| approved.contains(&(decision.uid, role, Some(decision.content_hash()), level));
        let is_covered = decision
            .approval_level
            .is_none_or(|level| level == Level::Imported || has_approval(level));
        require(is_covered, "ADR-003", || {
            format!("no person's approval covers {id} as {status} with its present text")
        })?;
    }
    Ok(())
}

fn check_stages(db: &Reader) -> Result<()> {
    let moves = facts(db, |row: StageTransition| {
        Some((row.pipeline_uid, row.to_stage, row.to_status))
    })?;
    let passes = facts(db, |row: GateResult| {
        (row.status != GateStatus::Fail).then_some((row.pipeline_uid, row.stage))
    })?;

    for pipeline in db.pipelines(None)? {
        for state in pipeline
            .stages
            .iter()
            .filter(|state| state.status != StageStatus::NotStarted)
        {
            let (epic, stage, status) = (pipeline.epic_id, state.stage, state.status);
            let was_moved = moves.contains(&(pipeline.uid, stage, status));
            require(was_moved, "EVID-003", || {
                format!("the {stage} stage of {epic} is {status} without a transition")
            })?;
            let was_gated =
                status == StageStatus::Skipped || passes.contains(&(pipeline.uid, stage));
            require(was_gated, "EVID-004", || {
                format!("the {stage} stage of {epic} is {status} without a gate result")
            })?;
        }
    }
    Ok(())
}

fn check_tasks(db: &Reader, decisions: &[Decision]) -> Result<()> {
    let mut linked = HashSet::new();
    for decision in decisions {
        linked.extend(
            db.task_history_of(decision.id)?
                .into_iter()
                .map(|(task, _)| task),
        );
    }
    let approved = facts(db, |entry: OnTask<LedgerEntry>| {
        (entry.body.decision_type == EntryType::Approval).then_some(entry.task_id)
    })?;

    db.each(|task: Task| {
        let id = task.id;
        require(
            task.spec_id.is_none() || linked.contains(&id),
            "EVID-006",
            || format!("{id} comes from a specification, but is linked to no decision"),
        )?;
        let needs_approval = task.needs_proof() && task.status == TaskStatus::Done;
        require(
            !needs_approval || approved.contains(&id),
            "governed work",
            || format!("{id} is done without a person's approval"),
        )
    })
}
