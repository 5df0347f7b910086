//! Approving an edit of an approved text. The decision stays the same one, so nothing is paused.

use cleo_formats::adr::Document;
use cleo_model::approval::{Action, Level, Role};
use cleo_model::decision::{Decision, DecisionStatus};

use super::accept::concerning;
use super::read::Show;
use super::view::{DecisionView, view};
use super::{preview, ruling, text};
use crate::diff;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&AMEND];

pub const AMEND: Operation<Show, DecisionView> =
    Operation::mutate("pipeline.decision.amend", Tier::Rare, amend)
        .help("A person's act: approve the edited file of an accepted decision; nothing is paused")
        .example(r#"{"decisionId":"ADR-001"}"#);

fn amend(cx: &Mutation, args: Show) -> Result<DecisionView> {
    let decision = cx.db.decision(args.decision_id)?;
    let (id, name, file) = (decision.id, decision.name(), &decision.file);
    let refusal =
        |cause: String, fix: String| Code::LifecycleTransitionInvalid.because(cause).fix(fix);
    if !decision.opens_gates() {
        let fix = match decision.status {
            DecisionStatus::Proposed => format!("`cleo adr accept {id}` takes the edit in"),
            DecisionStatus::Accepted => format!("`cleo adr ratify {id}` takes the edit in"),
            _ => "it no longer holds, so its text stays as it was".into(),
        };
        return Err(refusal(
            format!("{name} is no decision in force that a person approved"),
            fix,
        ));
    }
    let edited = text::in_file(cx, &decision).filter(|it| text::has_drifted(cx.db, &decision, it));
    let document = edited.ok_or_else(|| {
        refusal(
            format!("no edit of {name} waits"),
            format!("edit {file} first"),
        )
    })?;
    if let Some(stated) = other_status(&document) {
        return Err(refusal(
            format!("{file} says that {name} is {stated}, which an amendment would undo"),
            "`cleo adr sync` says what waits for a person; or give the file its status back".into(),
        ));
    }
    text::check_front_matter(&document)
        .and_then(|()| text::check_patterns(&document))
        .and_then(|()| match decision.consensus_manifest_id {
            Some(_) => text::check_sections(&document.body),
            None => Ok(()),
        })
        .map_err(|error| error.within(file))?;

    let amended = text::as_filed(cx, &decision);
    let was_signed = decision.approval_level == Some(Level::Signed);
    let act =
        Act::new(
            Action::Amend,
            id,
            format!("Amend {name}"),
            format!("cleo adr amend {id}"),
        )
        .showing(preview::changes(&changes(&decision, &amended)))
        .showing(["The edited text takes the place of the approved one. Nothing is paused.".into()])
        .showing(was_signed.then(|| {
            "It was signed: other clones accept the edit only if that is signed too.".into()
        }));
    let approval = cx.approval(concerning(act, Role::Accepted, &amended))?;
    take_in(cx, &decision, &approval)?;
    ruling::carry_out(cx, &approval)?;
    view(cx.db, id)
}

fn changes(approved: &Decision, amended: &Decision) -> String {
    diff::unified(&preview::as_text(approved), &preview::as_text(amended))
}

fn other_status(document: &Document) -> Option<DecisionStatus> {
    (document.status).filter(|status| *status != DecisionStatus::Accepted)
}

/// Whether its file holds an edit that a person could approve as an amendment.
pub(super) fn is_due(db: &Reader, decision: &Decision, document: &Document) -> bool {
    decision.opens_gates()
        && document.front_matter_error.is_none()
        && other_status(document).is_none()
        && text::has_drifted(db, decision, document)
}

/// That edit as a diff.
pub(crate) fn waiting_on(cx: &Query, decision: &Decision) -> Option<String> {
    let document = text::in_file(cx, decision).filter(|it| is_due(cx.db, decision, it))?;
    let mut amended = decision.clone();
    text::fill(&mut amended, &document);
    Some(changes(decision, &amended))
}

/// Takes in the text that a signed amendment names, where the decision's file holds it.
pub(super) fn apply(cx: &Mutation, approval: &Approval) -> Result<()> {
    for subject in approval.statement().in_role(Role::Accepted) {
        let decision = cx.db.decision_by_uid(subject.uid)?;
        let Some(decision) = decision.filter(Decision::opens_gates) else {
            continue;
        };
        let hash = text::as_filed(cx, &decision).content_hash();
        // An old signature must not bring back a text that a later amendment replaced.
        let is_outdated = (cx.db.approvals_of(subject.uid)?.iter())
            .any(|other| other.action == Action::Amend && other.at > approval.record().at);
        if !is_outdated && hash != decision.content_hash() && subject.hash == Some(hash) {
            take_in(cx, &decision, approval)?;
        }
    }
    Ok(())
}

/// Stores its file's edit, also one of the keys that no hash covers.
pub(super) fn take_in(cx: &Mutation, decision: &Decision, approval: &Approval) -> Result<()> {
    let record = approval.record();
    let amended = Decision {
        approval_level: Some(record.level),
        approval_channel: Some(record.channel),
        approved_by: Some(record.by.clone()),
        updated_at: Some(cx.now()),
        ..text::as_filed(cx, decision)
    };
    let details = json!({"approval": record.id, "level": record.level, "by": record.by});
    cx.save(&amended, Event::DecisionAmended, details)
}
