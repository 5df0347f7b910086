//! Carrying out what a person ruled, whether they did so here or their signature came in a file.
//! No other code changes the status of a decision that is on record.

use cleo_model::approval::{Action, Level, Role};
use cleo_model::cascade::Flag;
use cleo_model::decision::{Decision, DecisionStatus, Supersession};
use cleo_model::pipeline::{Stage, StageEvidenceType};

use super::{amend, cascade, govern, projection};
use crate::code::standing;
use crate::pipeline::stages;
use crate::prelude::*;

/// Applies the approval and writes it into the repository. Returns the flags that it raised.
pub(crate) fn carry_out(cx: &Mutation, approval: &Approval) -> Result<Vec<Flag>> {
    let flags = apply(cx, approval)?;
    note_violations(cx, approval)?;
    projection::publish(cx, approval)?;
    Ok(flags)
}

/// `cleo check --all` fails a rule only when it has more violations than these.
fn note_violations(cx: &Mutation, approval: &Approval) -> Result<()> {
    let action = approval.statement().action;
    let role = match action {
        Action::Govern | Action::Ungovern => Role::Concerned,
        _ => Role::Accepted,
    };
    let mut decisions = covered(cx.db, approval, role)?;
    // A successor that was accepted before is named again, but not approved anew.
    let is_counted = |it: &Decision| {
        it.scope
            .as_ref()
            .is_some_and(|scope| !scope.standing.is_empty())
    };
    decisions.retain(|it| action != Action::Supersede || !is_counted(it));

    let counts = standing::counts_or_none(cx, &decisions);
    for (mut decision, counts) in decisions.into_iter().zip(counts) {
        if !counts.is_empty() {
            decision.scope_mut().standing = counts;
            cx.db.update(&decision)?;
        }
    }
    Ok(())
}

/// Applying an approval again changes nothing.
pub(super) fn apply(cx: &Mutation, approval: &Approval) -> Result<Vec<Flag>> {
    if approval.statement().action == Action::Amend {
        amend::apply(cx, approval)?;
    }
    govern::apply(cx, approval.statement())?;
    let mut flags = Vec::new();
    let mut successors = Vec::new();
    for mut decision in covered(cx.db, approval, Role::Accepted)? {
        settle(cx, &mut decision, DecisionStatus::Accepted, approval)?;
        successors.push(decision.id);
    }
    for mut decision in covered(cx.db, approval, Role::Rejected)? {
        settle(cx, &mut decision, DecisionStatus::Rejected, approval)?;
    }
    for mut decision in covered(cx.db, approval, Role::Deprecated)? {
        flags.extend(settle(
            cx,
            &mut decision,
            DecisionStatus::Deprecated,
            approval,
        )?);
    }

    // A supersession holds only together with the successors that were shown.
    if successors.len() == approval.statement().in_role(Role::Accepted).count() {
        for mut old in covered(cx.db, approval, Role::Superseded)? {
            if !successors
                .iter()
                .all(|new| cascade::refuse_cycle(cx.db, old.id, *new).is_ok())
            {
                continue;
            }
            if old.status == DecisionStatus::Superseded
                || old.status.precedes(DecisionStatus::Superseded)
            {
                successors
                    .iter()
                    .try_for_each(|new| link(cx, &mut old, *new))?;
                flags.extend(settle(cx, &mut old, DecisionStatus::Superseded, approval)?);
            }
        }
    }
    // What a proposal meant to replace has by now been replaced, or never will be.
    for role in [Role::Accepted, Role::Rejected] {
        covered(cx.db, approval, role)?
            .iter()
            .try_for_each(|ruled| cx.db.drop_intended_supersessions(ruled.id))?;
    }
    Ok(flags)
}

/// The decisions in this role whose text is the one that was approved.
pub(super) fn covered(db: &Reader, approval: &Approval, role: Role) -> Result<Vec<Decision>> {
    let mut decisions = Vec::new();
    for subject in approval.statement().in_role(role) {
        let decision = db.decision_by_uid(subject.uid)?;
        decisions.extend(decision.filter(|decision| subject.hash == Some(decision.content_hash())));
    }
    Ok(decisions)
}

/// Records that `new` took the place of `old`, on both of them.
pub(crate) fn link(cx: &Mutation, old: &mut Decision, new_id: DecisionId) -> Result<()> {
    cx.db.put(&Supersession {
        old_id: old.id,
        new_id,
        in_effect: true,
    })?;
    let new = cx.db.decision(new_id)?;
    if new.supersedes_id.is_none() {
        cx.db.update(&Decision {
            supersedes_id: Some(old.id),
            ..new
        })?;
    }
    if old.superseded_by_id.is_none() {
        old.superseded_by_id = Some(new_id);
        cx.save(old, Event::DecisionLinked, json!({"successor": new_id}))?;
    }
    Ok(())
}

/// Gives the decision the status, or a stronger approval behind the status that it has.
fn settle(
    cx: &Mutation,
    decision: &mut Decision,
    status: DecisionStatus,
    approval: &Approval,
) -> Result<Vec<Flag>> {
    let record = approval.record();
    let moves = decision.status.precedes(status);
    let strengthens = decision.status == status && decision.approval_level < Some(record.level);
    if !moves && !strengthens {
        return Ok(Vec::new());
    }

    decision.status = status;
    decision.approval_level = Some(record.level);
    decision.approval_channel = Some(record.channel);
    decision.approved_by = Some(record.by.clone());
    decision.updated_at = Some(cx.now());
    // The detail of a merge is its commit.
    let reason = Some(approval.statement().detail.clone())
        .filter(|reason| !reason.is_empty() && record.level != Level::Merged);

    let mut flags = Vec::new();
    let event = match status {
        DecisionStatus::Proposed | DecisionStatus::Accepted => {
            decision
                .accepted_by
                .get_or_insert_with(|| record.by.clone());
            decision.accepted_at.get_or_insert(record.at);
            Event::DecisionRecorded
        }
        DecisionStatus::Rejected => Event::DecisionRejected,
        DecisionStatus::Superseded => Event::DecisionSuperseded,
        DecisionStatus::Deprecated => Event::DecisionDeprecated,
    };
    decision.reason = reason;
    if moves && status.has_ended() {
        flags = cascade::flag_all_resting_on(cx, decision)?;
        let leaves_paths = status == DecisionStatus::Superseded && !decision.governs.is_empty();
        decision.awaits_reconciling = leaves_paths || !flags.is_empty();
    }
    cx.save(decision, event, json!({"approval": record.id, "level": record.level, "by": record.by, "reason": decision.reason}))?;
    cx.db.delete_requests(&decision.id.to_string(), None)?;

    if let (true, Some(epic)) = (moves, decision.epic_id) {
        let mut pipeline = stages::pipeline_of(cx, epic, None)?;
        if status == DecisionStatus::Accepted {
            stages::attach(
                cx,
                &mut pipeline,
                Stage::Adr,
                StageEvidenceType::Decision,
                decision.id,
                &decision.title,
            )?;
        }
        stages::complete_if_decided(cx, &mut pipeline)?;
    }
    Ok(flags)
}
