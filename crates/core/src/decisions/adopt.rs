//! Taking in another project's decision. It arrives as a proposal, whatever it was there.

use cleo_formats::adr;
use cleo_model::decision::{Bearing, DecisionEvidence, Dialect, EvidenceType};

use super::{projection, propose, text};
use crate::prelude::*;

/// Its globs, forbidden patterns and links stay behind: they speak of the other repository.
pub fn as_proposal(
    cx: &Mutation,
    uid: Uid,
    title: &str,
    body: &str,
    origin: &str,
) -> Result<DecisionId> {
    let title = clipped(&limits::line("title", title)?, usize::MAX);
    let body = limits::text("content", body)?;

    let markdown = format!(
        "# {title}\n\n{}\n\n## Origin\n\nTransferred from {origin}.\n",
        body.trim()
    );
    let mut document = adr::parse("", &markdown);
    document.set_written(Default::default());
    let (id, file) = propose::next_place(cx, &title, &document.body)?;
    let mut decision = text::blank(id, uid, file, Dialect::Own, cx.now());
    text::fill(&mut decision, &document);
    decision.title = title;
    decision.date = Some(cx.now().date());
    decision.proposed_by = Some(cx.caller_name());

    let details = json!({"title": decision.title, "origin": origin});
    cx.create(&decision, Event::DecisionProposed, details)?;
    cx.db.insert(&DecisionEvidence {
        decision_id: id,
        evidence_type: EvidenceType::External,
        reference_id: origin.to_owned(),
        reference_title: Some(decision.title.clone()),
        relationship: Bearing::Supports,
        created_at: cx.now(),
    })?;
    projection::write(cx, &decision)?;
    Ok(id)
}
