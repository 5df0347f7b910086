//! What a person's acts in another clone do here: those that are signed, and those that the default branch records.

use std::collections::{BTreeMap, HashSet};

use cleo_model::approval::{Action, Level, Role};
use cleo_model::cascade::Resolution;
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::task::Task;

use super::cascade::{self, Item};
use super::intake::{Paired, ids_at};
use super::proofs::Claimed;
use super::resolve::{resolve_spec, resolve_task, resume_pipelines};
use super::{mirror, ruling};
use crate::prelude::*;

/// The decisions whose files say superseded, each with its successors.
pub(crate) type Ends = BTreeMap<DecisionId, Vec<DecisionId>>;

pub(super) fn stated_ends(files: &[Paired]) -> Ends {
    let is_ended = |file: &&Paired| file.record.document.status == Some(DecisionStatus::Superseded);
    let ended = files.iter().filter(is_ended);
    let mut ends: Ends = ended
        .map(|file| (file.id, ids_at(files, &file.record.superseded_by)))
        .collect();
    for file in files {
        let status = file.record.document.status;
        if matches!(
            status,
            None | Some(DecisionStatus::Proposed | DecisionStatus::Rejected)
        ) {
            continue;
        }
        for old in ids_at(files, &file.record.supersedes) {
            if let Some(successors) = ends.get_mut(&old).filter(|it| !it.contains(&file.id)) {
                successors.push(file.id);
            }
        }
    }
    ends
}

/// Puts on record a supersession that so far only its file states. Only reconciling it may.
pub(super) fn end_as_stated(cx: &Mutation, decision: &mut Decision, ends: &Ends) -> Result<()> {
    let (Some(successors), DecisionStatus::Accepted) = (ends.get(&decision.id), decision.status)
    else {
        return Ok(());
    };
    decision.approval_level = Some(Level::Imported);
    (decision.approval_channel, decision.approved_by) = (None, None);
    decision.updated_at = Some(cx.now());
    mirror::take_status(cx, decision, DecisionStatus::Superseded)?;
    for new in successors {
        if cascade::refuse_cycle(cx.db, decision.id, *new).is_ok() {
            ruling::link(cx, decision, *new)?;
        }
    }
    cascade::flag_all_resting_on(cx, decision)?;
    decision.awaits_reconciling = true;
    cx.db.delete_requests(&decision.id.to_string(), None)?;
    cx.save(
        decision,
        Event::DecisionImported,
        json!({"file": decision.file}),
    )
}

/// Frees the items that a reconciliation names. Work that only this clone has stays flagged.
pub(super) fn reconcile(cx: &Mutation, approval: &Approval, ends: &Ends) -> Result<()> {
    let statement = approval.statement();
    let Some(subject) =
        (statement.subjects.first()).filter(|_| statement.action == Action::Reconcile)
    else {
        return Ok(());
    };
    let is_as_shown = |decision: &Decision| subject.hash == Some(decision.content_hash());
    let Some(mut decision) = cx.db.decision_by_uid(subject.uid)?.filter(is_as_shown) else {
        return Ok(());
    };
    end_as_stated(cx, &mut decision, ends)?;
    if !DecisionStatus::Accepted.precedes(decision.status) {
        return Ok(());
    }

    let mut successors = ruling::covered(cx.db, approval, Role::Concerned)?;
    successors.retain(|successor| successor.id != decision.id);
    let (chosen, details) = (
        choices(cx.db, approval, &decision)?,
        json!({"approval": approval.record().id}),
    );
    for mut flag in cx.db.open_flags_of(decision.id)? {
        let Some(&resolution) = chosen.get(&flag.item_id) else {
            continue;
        };
        (flag.resolution, flag.resolved_at) = (Some(resolution), Some(statement.at));
        cx.save(&flag, Event::ItemReconciled, &details)?;
        match flag.item_id {
            ItemId::Spec(id) => resolve_spec(cx, id, resolution, &successors)?,
            ItemId::Task(id) => {
                carry_to_task(cx, id, resolution, &decision, &successors, approval)?
            }
        }
    }
    if !chosen.is_empty() {
        resume_pipelines(cx, &decision)?;
    }

    let is_whole = subject.role == Role::Reconciled && cx.db.open_flags_of(decision.id)?.is_empty();
    if is_whole && (decision.awaits_reconciling || !cx.db.was_reconciled(decision.uid)?) {
        decision.awaits_reconciling = false;
        cx.save(&decision, Event::DecisionReconciled, details)?;
    }
    Ok(())
}

fn choices(
    db: &Reader,
    approval: &Approval,
    decision: &Decision,
) -> Result<BTreeMap<ItemId, Resolution>> {
    let named = |resolution: Resolution| {
        let subjects = approval.statement().in_role(resolution.role());
        subjects.map(move |subject| (subject.uid, resolution))
    };
    let resolutions = [Resolution::Keep, Resolution::Rework, Resolution::Drop];
    let named = BTreeMap::from_iter(resolutions.into_iter().flat_map(named));

    // An item that was flagged again after its reconciliation needs a new one.
    let (settled, open): (Vec<_>, Vec<_>) =
        (db.flags_of(decision.id)?.into_iter()).partition(|flag| flag.resolution.is_some());
    let settled = HashSet::<_>::from_iter(settled.iter().map(|flag| flag.item_id));
    let mut chosen = BTreeMap::new();
    for flag in open.iter().filter(|flag| !settled.contains(&flag.item_id)) {
        let resolution = named.get(&Item::load(db, flag.item_id)?.uid);
        chosen.extend(resolution.map(|resolution| (flag.item_id, *resolution)));
    }

    // Nor is a task dropped over open work that the person never saw.
    loop {
        let dropped = chosen.iter().filter(|(_, it)| **it == Resolution::Drop);
        let dropped = Vec::from_iter(dropped.filter_map(|(item, _)| item.task()));
        let mut orphans = db.child_cards(&dropped)?;
        orphans.retain(|child| !child.status.is_terminal() && !dropped.contains(&child.id));
        if orphans.is_empty() {
            return Ok(chosen);
        }
        for parent in orphans.iter().filter_map(|child| child.parent) {
            chosen.remove(&ItemId::Task(parent));
        }
    }
}

fn carry_to_task(
    cx: &Mutation,
    id: TaskId,
    mut resolution: Resolution,
    ended: &Decision,
    successors: &[Decision],
    approval: &Approval,
) -> Result<()> {
    let (before, at) = (cx.db.task(id)?, approval.statement().at);
    // The task may have come here already reworked, under its successor, and been done again since.
    if let (Resolution::Rework, Some(successor)) = (resolution, successors.first())
        && before.updated_at > at
        && cx.db.is_linked(id, successor.id)?
    {
        resolution = Resolution::Keep;
    }
    resolve_task(cx, id, resolution, ended, successors, approval)?;

    // The move is as old as the act, so in a merge it gives way to the work that followed it.
    let after = cx.db.task(id)?;
    cx.db.update(&Task {
        updated_at: if after.status == before.status {
            before.updated_at
        } else {
            before.updated_at.max(at)
        },
        ..after
    })
}

/// The acts that the default branch records, to be applied before and after its tasks.
pub(crate) struct Recorded {
    pub(super) claims: Vec<Claimed>,
    pub(super) ends: Ends,
}

impl Recorded {
    /// A proposal that was accepted elsewhere is `imported` here, as it is in a fresh clone.
    pub(super) fn follow_acceptances(&self, cx: &Mutation, files: &[Paired]) -> Result<()> {
        let is_past_proposing = |file: &&Paired| {
            let status = file.record.document.status;
            status.is_some_and(|it| {
                !matches!(it, DecisionStatus::Proposed | DecisionStatus::Rejected)
            })
        };
        for file in files.iter().filter(is_past_proposing) {
            let mut decision = cx.db.decision(file.id)?;
            if decision.status == DecisionStatus::Proposed
                && self.acceptance_of(&decision).is_some()
            {
                decision.approval_level = Some(Level::Imported);
                mirror::take_status(cx, &mut decision, DecisionStatus::Accepted)?;
                cx.db.drop_intended_supersessions(decision.id)?;
                cx.db
                    .delete_requests(&decision.id.to_string(), Some(Action::Accept))?;
            }
        }
        Ok(())
    }

    fn acceptance_of(&self, decision: &Decision) -> Option<Timestamp> {
        let mut statements = self.claims.iter().flat_map(|claim| &claim.statement);
        let accepting = statements.find(|statement| {
            let mut accepted = statement.in_role(Role::Accepted);
            accepted.any(|it| it.uid == decision.uid && it.hash == Some(decision.content_hash()))
        });
        accepting.map(|statement| statement.at)
    }

    /// Where approvers are listed, only what one of them signed counts.
    pub(crate) fn apply(&self, cx: &Mutation) -> Result<()> {
        let needs_signature = !cx.db.approvers()?.is_empty();
        let reconciliations = self.claims.iter().filter(|claim| {
            (claim.statement.as_ref()).is_some_and(|it| it.action == Action::Reconcile)
        });
        for claim in reconciliations {
            let approval = match needs_signature {
                true => Approval::proved_by(cx.db, &claim.note),
                false => Approval::recorded_in(cx.db, &claim.note),
            };
            if let Ok(approval) = approval {
                cx.importing(|| {
                    cx.count_approval(&approval);
                    reconcile(cx, &approval, &self.ends)
                })?;
            }
        }
        if needs_signature {
            return Ok(());
        }

        // The date of acceptance opens the gate to work that is specified; a new specification
        // still takes a person here.
        for decision in cx.db.all_decisions()? {
            let lacks_it = decision.accepted_at.is_none()
                && !matches!(
                    decision.status,
                    DecisionStatus::Proposed | DecisionStatus::Rejected
                );
            if lacks_it
                && !cx.db.specs_of_decision(decision.id)?.is_empty()
                && let Some(at) = self.acceptance_of(&decision)
            {
                let details = json!({"level": Level::Imported});
                let accepted_at = Some(at);
                cx.save(
                    &Decision {
                        accepted_at,
                        ..decision
                    },
                    Event::DecisionRecorded,
                    details,
                )?;
            }
        }
        Ok(())
    }
}
