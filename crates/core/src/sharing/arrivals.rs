//! Telling the journal, which stays in the clone, what of the shared log it must know.

use cleo_model::approval::Approver;
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::journal::Audited;
use cleo_store::Changes;

use crate::admin::policy;
use crate::prelude::*;

pub(super) fn journal_decisions(cx: &Mutation, changes: &Changes) -> Result<()> {
    let was_accepted =
        |it: &Decision| it.status == DecisionStatus::Accepted || it.accepted_at.is_some();
    for change in changes.of::<Decision>()? {
        let (before, Some(after)) = (change.before.as_ref(), &change.after) else {
            continue;
        };
        if before.is_none() && after.consensus_manifest_id.is_none() {
            cx.journal(after, Event::DecisionImported, json!({"file": after.file}))?;
        }
        if was_accepted(after) && !before.is_some_and(was_accepted) {
            cx.journal(after, Event::DecisionRecorded, ())?;
        }
        if before.is_some_and(|it| it.awaits_reconciling) && !after.awaits_reconciling {
            cx.journal(after, Event::DecisionReconciled, ())?;
        }
        cx.journal(after, Event::RecordArrived, ())?;
    }
    Ok(())
}

/// `cleo audit verify` judges each approval that was given here by the rules of its time.
pub(super) fn journal_rules(cx: &Mutation, changes: &Changes) -> Result<()> {
    for change in changes.of::<Approver>()? {
        match (change.after, change.before) {
            (Some(listed), _) if listed.removed_at.is_none() => {
                cx.journal(&listed, Event::ApproverAdded, ())?;
            }
            (Some(gone), _) | (None, Some(gone)) => {
                cx.journal(&gone, Event::ApproverRemoved, ())?
            }
            (None, None) => {}
        }
    }
    match changes.policy()? {
        Some(_) => policy::journal(cx, ()),
        None => Ok(()),
    }
}

/// Whether the last act on it was another clone's, whose checkout then has its file.
pub fn came_from_elsewhere(db: &Reader, record: &impl Audited) -> Result<bool> {
    let arrived = Event::RecordArrived.to_string();
    Ok(db.is_shared() && (db.history_of(record)?.last()).is_none_or(|it| it.event_type == arrived))
}

/// Whether another clone has replaced the text with this hash. A file that still has it is behind,
/// and has not been edited.
pub fn is_earlier_text(db: &Reader, decision: &Decision, hash: &str) -> Result<bool> {
    let present = decision.content_hash();
    if !db.is_shared() || hash == present {
        return Ok(false);
    }
    let history = db.history_of(decision)?;
    let had =
        |hash: &str, state: &Option<String>| state.as_ref().is_some_and(|it| it.ends_with(hash));
    let mut since_present = (history.iter().rev())
        .filter(|entry| entry.state.is_some())
        .take_while(|entry| had(&present, &entry.state));
    let arrived = Event::RecordArrived.to_string();
    Ok(since_present.any(|entry| entry.event_type == arrived)
        && history.iter().any(|entry| had(hash, &entry.state)))
}
