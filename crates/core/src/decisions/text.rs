//! A decision's text: what it must hold, and how an edited file is taken in.

use cleo_formats::adr::{self, Document};
use cleo_model::decision::{Consequences, Decision, DecisionStatus, Dialect, content_hash};
use cleo_model::rule::{Rules, Scope};

use super::mirror;
use crate::prelude::*;
use crate::sharing::is_earlier_text;

const SUMMARY_BYTES: usize = 300;

/// A proposal without text, for a caller to fill in.
pub(super) fn blank(
    id: DecisionId,
    uid: Uid,
    file: String,
    dialect: Dialect,
    now: Timestamp,
) -> Decision {
    Decision {
        id,
        uid,
        title: String::new(),
        status: DecisionStatus::Proposed,
        reason: None,
        date: None,
        file,
        part: None,
        own_id: None,
        unknown_status: None,
        dialect,
        epic_id: None,
        consensus_manifest_id: None,
        supersedes_id: None,
        superseded_by_id: None,
        governs: Vec::new(),
        forbid: Vec::new(),
        rules: Rules::default(),
        scope: None,
        keywords: Vec::new(),
        summary: String::new(),
        approval_level: None,
        approval_channel: None,
        approved_by: None,
        accepted_by: None,
        accepted_at: None,
        awaits_reconciling: false,
        proposed_by: None,
        created_at: now,
        updated_at: None,
        consequences: Consequences::default(),
        context: None,
        rationale: None,
        content: String::new(),
    }
}

/// Its own summary, else the start of what it decides.
pub fn summary_of(document: &Document) -> String {
    summary(document, &adr::sections(&document.body))
}

/// Why it was decided, else its summary.
pub fn reason_of(document: &Document) -> String {
    let mut sections = adr::sections(&document.body);
    (sections.rationale.take()).unwrap_or_else(|| summary(document, &sections))
}

fn summary(document: &Document, sections: &adr::Sections) -> String {
    let section = sections
        .decision
        .as_ref()
        .or(sections.context.as_ref())
        .unwrap_or(&document.body);
    clipped(
        &document
            .summary
            .clone()
            .or_else(|| {
                sections
                    .decision
                    .is_none()
                    .then(|| adr::decided(&document.body))?
            })
            .unwrap_or_else(|| adr::gist(section, &document.body)),
        SUMMARY_BYTES,
    )
}

pub(super) fn fill(decision: &mut Decision, document: &Document) {
    let sections = adr::sections(&document.body);
    decision.title = document.title.clone();
    decision.date = document.date.clone().or(decision.date.take());
    fill_scope(decision, document);
    decision.keywords = document.keywords.clone();
    decision.summary = summary(document, &sections);
    decision.consequences = Consequences {
        positive: sections.positive,
        negative: sections.negative,
    };
    decision.context = sections.context;
    decision.rationale = sections.rationale;
    decision.content = document.body.clone();
}

/// The globs that a person added beside the file stay.
fn fill_scope(decision: &mut Decision, document: &Document) {
    let Scope {
        added, settled_at, ..
    } = decision.scope.take().unwrap_or_default();
    let still_added = added.iter().filter(|glob| !document.governs.contains(glob));
    decision.governs = document
        .governs
        .iter()
        .chain(still_added)
        .cloned()
        .collect();
    decision.forbid = document.forbid.clone();
    decision.rules = document.rules.clone();
    decision.scope = Some(Scope {
        written: document.written.clone(),
        added,
        settled_at,
        ..Scope::default()
    });
}

/// A record that holds its globs and patterns just as they are written gets what they mean.
pub(super) fn reread(cx: &Mutation, decision: &mut Decision, document: &Document) -> Result<()> {
    let meant = (&document.governs, &document.forbid, &document.rules);
    let is_behind = (&decision.governs, &decision.forbid, &decision.rules) != meant;
    if decision.scope.is_some() || !is_behind || differs(decision, document) {
        return Ok(());
    }
    fill_scope(decision, document);
    cx.save(
        decision,
        Event::DecisionEdited,
        json!({"file": decision.file}),
    )
}

/// Refuses globs, patterns and rules that cannot be understood.
pub fn check_patterns(document: &Document) -> Result<()> {
    if let Some(cause) = &document.rule_error {
        return Err(Code::ValidationError
            .because(cause)
            .fix("correct that key of the front matter"));
    }
    cleo_model::paths::check_scope(&document.governs)?;
    cleo_code::rules::validate(&document.rules.in_full(&document.governs, &document.forbid))
}

pub(super) fn check_front_matter(document: &Document) -> Result<()> {
    match &document.front_matter_error {
        Some(cause) => Err(Code::ValidationError
            .because(cause)
            .fix("correct the YAML between the two --- lines")),
        None => Ok(()),
    }
}

/// What is proposed here must have every section of ADR-004.
pub fn check_sections(body: &str) -> Result<()> {
    let missing = adr::sections(body).missing();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Code::ValidationError
        .because(format!("the decision has no text under: {}", joined(&missing)))
        .fix("write something under each of the headings Context, Options Evaluated, Decision, Rationale and Consequences"))
}

pub(super) fn source<'a>(cx: &Query, decision: &'a Decision) -> adr::Source<'a> {
    adr::Source::in_project(&cx.project.root, &decision.file, decision.part.as_deref())
}

/// What the decision's file says in this worktree, if the file is there and is still this decision's.
pub fn in_file(cx: &Query, decision: &Decision) -> Option<Document> {
    let text = cleo_formats::text::read(&cx.project.root.join(&decision.file))
        .ok()?
        .text;
    let mut document = source(cx, decision).read(&text)?;
    document.anchor(&cx.project.root, &decision.file);
    let is_anothers = decision.dialect == Dialect::Own
        && document
            .own
            .as_ref()
            .is_some_and(|own| own.uid != decision.uid);
    (!is_anothers).then_some(document)
}

/// Broken front matter hides `governs` and `forbid`, so such a file says nothing.
pub(super) fn sound_in_file(cx: &Query, decision: &Decision) -> Option<Document> {
    in_file(cx, decision).filter(|document| document.front_matter_error.is_none())
}

/// The decision as it would be with the edits in its file.
pub(super) fn as_filed(cx: &Query, decision: &Decision) -> Decision {
    let mut edited = decision.clone();
    let counts = |document: &Document| match decision.is_approved() {
        true => has_drifted(cx.db, decision, document),
        false => is_edited(cx.db, decision, document),
    };
    if let Some(document) = sound_in_file(cx, decision).filter(counts) {
        fill(&mut edited, &document);
    }
    edited
}

pub fn hash_of(document: &Document) -> String {
    content_hash(&document.title, &document.body, &document.written)
}

/// A file that has a text which another clone has since replaced is only behind.
pub fn is_edited(db: &Reader, decision: &Decision, document: &Document) -> bool {
    differs(decision, document) && !is_behind(db, decision, document)
}

pub(super) fn is_behind(db: &Reader, decision: &Decision, document: &Document) -> bool {
    db.is_shared() && is_earlier_text(db, decision, &hash_of(document)).unwrap_or(false)
}

fn differs(decision: &Decision, document: &Document) -> bool {
    let is_rewritten = |scope: &Scope| scope.written != document.written;
    hash_of(document) != decision.content_hash()
        || decision.scope.as_ref().is_some_and(is_rewritten)
}

pub fn has_drifted(db: &Reader, decision: &Decision, document: &Document) -> bool {
    decision.is_approved()
        && is_edited(db, decision, document)
        && !differs_by_status(decision, document)
}

/// An approved text may hold status lines that cleo did not know for such when it was read.
fn differs_by_status(decision: &Decision, document: &Document) -> bool {
    let mut with_approved_body = document.clone();
    with_approved_body.body.clone_from(&decision.content);
    let read_today = |lead| adr::parse("", &format!("{lead}{}", decision.content)).body;
    decision.dialect == Dialect::Foreign
        && !differs(decision, &with_approved_body)
        && ["", "# Title\n\n"].map(read_today).contains(&document.body)
}

pub(super) fn drift_warning(decision: &Decision) -> String {
    format!(
        "{}: drifted: its text is not what a person approved for {}, and the approved text still holds; undo the edit, have a person run `cleo adr amend {}`, or propose a successor",
        decision.file, decision.id, decision.id
    )
}

/// Takes in the edited text of a decision that no person has ruled on, and says whether it did.
pub(super) fn take_in(cx: &Mutation, decision: &mut Decision, document: &Document) -> Result<bool> {
    if decision.is_approved() || !is_edited(cx.db, decision, document) {
        return Ok(false);
    }
    fill(decision, document);
    decision.updated_at = Some(cx.now());
    cx.save(
        decision,
        Event::DecisionEdited,
        json!({"file": decision.file}),
    )?;
    Ok(true)
}

/// A decision that so far only this worktree's files hold is put on record first.
pub(super) fn stored_or_filed(cx: &Mutation, id: DecisionId) -> Result<Decision> {
    if cx.db.decisions_among(&[id])?.is_empty() {
        super::sync::take_in_checkout(cx)?;
    }
    cx.db.decision(id)
}

/// With the edits in its file, unchecked: a flaw may be the very reason for rejecting it.
pub(super) fn however_flawed(cx: &Mutation, id: DecisionId) -> Result<Decision> {
    let mut decision = stored_or_filed(cx, id)?;
    if let Some(document) = in_file(cx, &decision) {
        take_in(cx, &mut decision, &document)?;
    }
    Ok(decision)
}

/// The decision as a person is about to see it: with the edits in its file, which must be sound.
pub(super) fn up_to_date(cx: &Mutation, id: DecisionId) -> Result<Decision> {
    let mut decision = stored_or_filed(cx, id)?;
    let document = in_file(cx, &decision);
    if let Some(document) = &document {
        mirror::reopen(cx, &mut decision, document)?;
    }
    let document = document.filter(|document| differs(&decision, document));
    if decision.is_approved() {
        document
            .iter()
            .filter(|document| has_drifted(cx.db, &decision, document))
            .for_each(|_| cx.warn(drift_warning(&decision)));
        return Ok(decision);
    }

    let file = decision.file.clone();
    if let Some(document) = document {
        check_front_matter(&document)
            .and_then(|()| check_patterns(&document))
            .map_err(|error| error.within(&file))?;
        take_in(cx, &mut decision, &document)?;
    }
    // A sync may have taken the edit in already.
    if decision.consensus_manifest_id.is_some() {
        check_sections(&decision.content).map_err(|error| error.within(&file))?;
    }
    Ok(decision)
}
