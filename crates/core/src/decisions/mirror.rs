//! The statuses that follow a decision's file, since no person here has ruled on it.

use cleo_formats::adr::Document;
use cleo_model::approval::Level;
use cleo_model::decision::{Decision, DecisionStatus, Dialect};

use super::intake;
use crate::prelude::*;

/// What only its file rejected is a proposal again once the file stops saying so.
pub(super) fn reopen(cx: &Mutation, decision: &mut Decision, document: &Document) -> Result<bool> {
    let is_reopened = decision.is_rejected_by_file()
        && document.front_matter_error.is_none()
        && document.status != Some(DecisionStatus::Rejected);
    if is_reopened {
        decision.reason = None;
        decision.approval_level = (decision.dialect == Dialect::Foreign).then_some(Level::Imported);
        take_status(cx, decision, DecisionStatus::Proposed)?;
    }
    Ok(is_reopened)
}

/// Where cleo only mirrors another tool's proposal, it also mirrors that tool's answer to it.
/// Says whether the status changed.
pub(super) fn follow(cx: &Mutation, decision: &mut Decision, document: &Document) -> Result<bool> {
    let is_reopened = reopen(cx, decision, document)?;
    let is_mirrored =
        decision.dialect == Dialect::Foreign && decision.status == DecisionStatus::Proposed;
    let answer = document
        .status
        .filter(|status| is_mirrored && *status != decision.status);
    if let Some(status) = answer {
        take_status(cx, decision, status)?;
        cx.db.drop_intended_supersessions(decision.id)?;
    }
    Ok(is_reopened || answer.is_some())
}

pub(super) fn take_status(
    cx: &Mutation,
    decision: &mut Decision,
    status: DecisionStatus,
) -> Result<()> {
    decision.status = status;
    cx.save(
        decision,
        intake::event_for(decision),
        json!({"file": decision.file, "level": Level::Imported}),
    )
}
