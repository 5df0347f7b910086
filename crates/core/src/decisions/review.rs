//! Between a proposal and its ruling: asking for changes, revising it, and leaving notes.

use cleo_formats::adr;
use cleo_model::decision::{Decision, DecisionStatus, Dialect};
use cleo_model::remark::{Remark, RemarkKind};
use cleo_model::rule::Written;

use super::accept::WithReason;
use super::view::{DecisionView, view};
use super::{amend, preview, projection, text};
use crate::prelude::*;
use crate::{diff, remarks};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&REQUEST_CHANGES, &REVISE, &NOTE];

pub const REQUEST_CHANGES: Operation<WithReason, DecisionView> = Operation::mutate(
    "pipeline.decision.request.changes",
    Tier::Rare,
    request_changes,
)
.help("Return a proposal, or an edit of an approved text, to its author; it stays open")
.example(r#"{"decisionId":"ADR-001","reason":"Say how backups work"}"#);

pub const REVISE: Operation<Revise, DecisionView> =
    Operation::mutate("pipeline.decision.revise", Tier::Lifecycle, revise)
        .help("Hand a proposal in again, with its edited file or a new text")
        .example(r#"{"decisionId":"ADR-001","note":"Backups are covered now"}"#);

pub const NOTE: Operation<AddNote, Remark> =
    Operation::mutate("pipeline.decision.note", Tier::Rare, note)
        .help("Leave a note on a decision; it is no part of the approved text")
        .example(r#"{"decisionId":"ADR-001","text":"Look at this again at 10 GB"}"#);

params! {
    pub struct Revise {
        pub decision_id: DecisionId,
        /// The whole new text. Without it, the proposal's file is read.
        pub content: Option<String>,
        /// For the reviewer.
        pub note: Option<String>,
    }

    pub struct AddNote {
        pub decision_id: DecisionId,
        pub text: String,
    }
}

fn require_proposal(decision: &Decision) -> Result<()> {
    let id = decision.id;
    let fix = match decision.status {
        DecisionStatus::Proposed => return Ok(()),
        DecisionStatus::Accepted => {
            format!(
                "edit {}; a person then runs `cleo adr amend {id}`",
                decision.file
            )
        }
        _ => "a new proposal can take its place".into(),
    };
    let cause = format!(
        "{} is {}, and no proposal",
        decision.name(),
        decision.status
    );
    Err(Code::LifecycleTransitionInvalid.because(cause).fix(fix))
}

fn request_changes(cx: &Mutation, args: WithReason) -> Result<DecisionView> {
    let mut proposal = text::stored_or_filed(cx, args.decision_id)?;
    let is_edit = amend::waiting_on(cx, &proposal).is_some();
    if !is_edit {
        require_proposal(&proposal)?;
    }
    let reason = remarks::reason(args.reason.as_deref())?;
    // A flawed text may be the very reason. Its patterns stay off the record, and accepting checks them.
    let document = text::sound_in_file(cx, &proposal);
    if let Some(document) = document.filter(|it| text::check_patterns(it).is_ok()) {
        text::take_in(cx, &mut proposal, &document)?;
    }

    let request = Remark {
        recipient: proposal.proposed_by.clone().filter(|_| !is_edit),
        reviewed: Some(preview::as_text(&text::as_filed(cx, &proposal))),
        ..remarks::new(cx, proposal.uid, RemarkKind::ChangesRequested, reason)
    };
    remarks::add(cx, &proposal, &request)?;
    view(cx.db, proposal.id)
}

fn revise(cx: &Mutation, args: Revise) -> Result<DecisionView> {
    let id = args.decision_id;
    require_proposal(&text::stored_or_filed(cx, id)?)?;
    let note = args.note.map(|note| limits::prose("note", &note));
    let note = note.transpose()?;
    let proposal = match args.content {
        Some(content) => rewrite(cx, id, &content)?,
        None => text::up_to_date(cx, id)?,
    };
    if note.is_none()
        && open_request(cx, &proposal)?.is_some()
        && is_as_reviewed(cx, &proposal)? == Some(true)
    {
        return Err(Code::ValidationError
            .because(format!("{id} reads as it did when changes were requested"))
            .fix(format!(
                "edit {}, or say with --note why it stays",
                proposal.file
            )));
    }

    let revision = remarks::new(
        cx,
        proposal.uid,
        RemarkKind::Revised,
        note.unwrap_or_default(),
    );
    remarks::add(cx, &proposal, &revision)?;
    cx.hand_off(
        format!("{} waits for a person", proposal.name()),
        format!("cleo adr accept {id}"),
    );
    view(cx.db, id)
}

/// Gives the proposal, and its file, another text. Its paths and rules stay, unless that has its own.
fn rewrite(cx: &Mutation, id: DecisionId, content: &str) -> Result<Decision> {
    let mut proposal = cx.db.decision(id)?;
    let mut document = text::in_file(cx, &proposal).ok_or_else(|| {
        Code::NotFound
            .because(format!("{} is not in this worktree", proposal.file))
            .fix("revise it on the branch that has it")
    })?;
    if proposal.dialect != Dialect::Own || !projection::is_as_written(cx, &proposal)? {
        return Err(Code::ConcurrentModification
            .because(format!(
                "{} holds text that cleo did not write",
                proposal.file
            ))
            .fix("edit that file, and revise without a text"));
    }

    let given = adr::parse("", &limits::text("content", content)?);
    text::check_front_matter(&given)?;
    text::check_patterns(&given)?;
    text::check_sections(&given.body)?;
    if given.replaces().next().is_some() && !given.replaces().eq(document.replaces()) {
        return Err(Code::ValidationError
            .because(format!("a new text cannot change what {id} supersedes"))
            .fix(format!("edit that line of {}", proposal.file)));
    }
    if given.written != Written::default() {
        (document.governs, document.forbid) = (given.governs, given.forbid);
        (document.rules, document.written) = (given.rules, given.written);
    }
    document.body = given.body;
    if given.has_title {
        document.title = limits::line("title", &given.title)?;
    }
    text::take_in(cx, &mut proposal, &document)?;
    projection::rewrite(cx, &proposal)?;
    Ok(proposal)
}

fn note(cx: &Mutation, args: AddNote) -> Result<Remark> {
    let decision = text::stored_or_filed(cx, args.decision_id)?;
    remarks::note(cx, &decision, decision.uid, &args.text)
}

/// Only the clone in which the request was made has that text.
fn last_reviewed(db: &Reader, proposal: &Decision) -> Result<Option<String>> {
    let mut remarks = db.remarks_on(proposal.uid)?.into_iter();
    let request = remarks.rfind(|remark| remark.kind == RemarkKind::ChangesRequested);
    Ok(request.and_then(|request| request.reviewed))
}

/// None where that is not known.
fn is_as_reviewed(cx: &Query, proposal: &Decision) -> Result<Option<bool>> {
    let is_same = |reviewed: String| reviewed == preview::as_text(&text::as_filed(cx, proposal));
    Ok(last_reviewed(cx.db, proposal)?.map(is_same))
}

/// The request that its author has yet to answer, by an edit or by handing it in again.
pub(crate) fn open_request(cx: &Query, proposal: &Decision) -> Result<Option<Remark>> {
    let mut remarks = cx.db.remarks_on(proposal.uid)?.into_iter();
    let last = remarks.rfind(|remark| remark.kind != RemarkKind::Note);
    match last.filter(|remark| remark.kind == RemarkKind::ChangesRequested) {
        Some(request) if proposal.status == DecisionStatus::Proposed => {
            Ok((is_as_reviewed(cx, proposal)? != Some(false)).then_some(request))
        }
        Some(request) if amend::waiting_on(cx, proposal).is_some() => {
            Ok((is_as_reviewed(cx, proposal)? == Some(true)).then_some(request))
        }
        _ => Ok(None),
    }
}

pub(crate) fn was_returned(db: &Reader, proposal: &Decision) -> Result<bool> {
    let mut remarks = db.remarks_on(proposal.uid)?.into_iter();
    Ok(remarks.any(|remark| remark.kind == RemarkKind::ChangesRequested))
}

/// From the text on which changes were last requested to this one, if they differ.
pub(super) fn changes_since_review(db: &Reader, proposal: &Decision) -> Result<Option<String>> {
    if proposal.status != DecisionStatus::Proposed {
        return Ok(None);
    }
    let changes = |reviewed: String| diff::unified(&reviewed, &preview::as_text(proposal));
    Ok((last_reviewed(db, proposal)?.map(changes)).filter(|changes| !changes.is_empty()))
}
