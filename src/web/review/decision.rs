//! One decision: its text, and all that bears on it.

use cleo_core::decisions::chains::{CHAINS, Chains};
use cleo_core::decisions::dossier::{DOSSIER, Dossier, DossierOf};
use cleo_core::decisions::filed::Amends;
use cleo_core::decisions::read::DecisionDetail;
use cleo_model::approval::Action;
use cleo_model::decision::{DecisionStatus, EvidenceType};
use cleo_model::manifest::ManifestEntry;
use cleo_model::{DecisionId, Result};
use maud::{Markup, html};

use super::log::{self, Log};
use super::offer::Offer;
use super::{ruling, votes};
use crate::web::edit::remarks;
use crate::web::layout::View;
use crate::web::markdown::{Audience, Target, markdown_for};
use crate::web::parts::{self, Tone};
use crate::web::repository::{self, Repository};
use crate::web::site::{Place, Section, Site};
use crate::web::visit::Visit;

const MOST_SOURCES: usize = 20;
const MOST_FINDINGS: usize = 7;

pub fn page(visit: &Visit) -> Result<View> {
    let (site, log, decision_id) = (visit.site, &Log::of(visit)?, visit.id()?);
    let wanted = DossierOf {
        decision_id,
        record_only: false,
    };
    let mut dossier = visit.ask(&DOSSIER, wanted.clone())?;
    let due = match &dossier.detail.decision {
        _ if dossier.detail.amendment.is_some() => Some(Action::Amend),
        it if it.status == DecisionStatus::Proposed => Some(Action::Accept),
        it => log::awaits_ratifying(it).then_some(Action::Ratify),
    };
    // The page shows the very text that the act covers, with any edit in its file.
    let offer = due.map(|action| {
        Offer::on(visit, action, decision_id, &mut |cx| {
            dossier = cx.ask(&DOSSIER, wanted.clone())?;
            Ok(())
        })
    });

    let (detail, decision) = (&dossier.detail, &dossier.detail.decision);
    // What was made from the draft only repeats it.
    let voted = detail.consensus.as_ref().filter(|entry| !entry.from_draft);
    let title = html! { span.id { (decision.id) } " " (decision.title) };
    let byline = html! {
        (log::badges(decision))
        @if detail.awaits_revision { (parts::status("changes_requested")) }
        @if let Some(by) = &decision.proposed_by {
            span { "Proposed by " (by) ", " (site.when(decision.created_at)) }
        } @else if let Some(date) = &decision.date {
            span { (date) }
        }
    };
    let body = html! {
        (parts::heading(title, byline))
        (standing(site, log, detail))
        (cautions(site, &dossier))
        div.split {
            div.stack {
                @if let Some(diff) = &detail.amendment { (parts::card("The edit in its file", parts::diff(diff))) }
                @if let Some(diff) = &detail.changes_since_review { (parts::card("Since changes were requested", parts::diff(diff))) }
                (paper(visit, log, detail)?)
                @if let Some(consensus) = voted.and_then(|it| it.consensus.as_ref()) {
                    (parts::card("Voting matrix", html! { p.muted { (consensus.question) } (votes::matrix(consensus)) }))
                }
                @for old in &dossier.replaces {
                    (parts::card(html! { "Changes from " (site.titled(old.id, &old.title)) }, html! {
                        @if old.diff.is_empty() { p.muted { "The two texts are the same." } } @else { (parts::diff(&old.diff)) }
                    }))
                }
            }
            div.stack {
                (ruling::card(visit, log, &dossier, offer.as_ref()))
                (remarks::card(visit, decision_id, &detail.remarks))
                @if let Some(entry) = voted { (consensus(site, entry)) }
                (evidence(site, &dossier))
                @if dossier.resting.total > 0 {
                    (parts::card("What rests on it", ruling::items(site, &dossier.resting)))
                }
                (record(site, log, &dossier, &amendments(visit, decision_id)?))
            }
        }
    };
    Ok(View {
        is_held: offer.is_some_and(|offer| offer.is_ok_and(|offer| offer.is_open(visit))),
        ..View::new(
            Section::Decisions,
            format!("{} {}", decision.id, decision.title),
            body,
        )
    })
}

fn paper(visit: &Visit, log: &Log, detail: &DecisionDetail) -> Result<Markup> {
    let (site, repository) = (visit.site, Repository::of(visit.cleo, None)?);
    let resolve = |target, link: &str| {
        let (path, fragment) = repository::target(&detail.decision.file, link);
        match (target, log.in_file(&path)) {
            (Target::Image, _) => repository.image(&path).map(|image| image.inline()),
            (Target::Link, Some(id)) => Some(site.href(id)? + fragment),
            (Target::Link, None) => repository.address(&path, fragment),
        }
    };
    Ok(html! {
        article.card.paper.signed {
            (markdown_for(Audience::Approver, &detail.content, &resolve))
            details.fold.small.wrapped {
                summary.muted { "The text as it was typed" }
                (parts::verbatim(&detail.content))
            }
        }
    })
}

fn amendments(visit: &Visit, id: DecisionId) -> Result<Vec<Amends>> {
    let around = Chains {
        decision_id: Some(id),
        without_work: true,
        ..Chains::default()
    };
    let chains = visit.ask(&CHAINS, around)?.items.into_iter();
    Ok(chains.flat_map(|chain| chain.amendments).collect())
}

/// Why the text below may not be what holds.
fn standing(site: Site, log: &Log, detail: &DecisionDetail) -> Markup {
    let decision = &detail.decision;
    html! {
        @if decision.awaits_reconciling {
            (parts::notice(Tone::Bad, html! {
                p { "What rested on this decision is not reconciled. " a href=(site.at(format!("/reconcile/{}", decision.id))) { "Reconcile it" } }
            }))
        }
        @if let Some(current) = log.links(site, &detail.current).filter(|_| decision.status == DecisionStatus::Superseded) {
            (parts::notice(Tone::Waiting, html! { p { "It no longer holds. In its place: " (current) } }))
        }
        @if let Some(reason) = &decision.reason {
            (parts::notice(Tone::Plain, html! { p { strong { "Why it is " (decision.status) ": " } (reason) } }))
        }
        @if detail.drifted {
            (parts::notice(Tone::Waiting, "Its file was edited after it was approved. The approved text, shown here, still holds. To decline the edit, request changes, or undo it in the file."))
        }
    }
}

fn cautions(site: Site, dossier: &Dossier) -> Markup {
    let body = html! {
        strong { "Before you decide" }
        @for doubt in &dossier.doubts { p.remark { (doubt) "." } }
        @for conflict in &dossier.conflicts {
            p.remark { (conflict.warning) ". " (site.link(conflict.id, format!("Read {}", conflict.id))) }
        }
    };
    let is_clear = dossier.doubts.is_empty() && dossier.conflicts.is_empty();
    html! { @if !is_clear { (parts::notice(Tone::Waiting, body)) } }
}

fn consensus(site: Site, entry: &ManifestEntry) -> Markup {
    let body = html! {
        @match &entry.consensus {
            Some(consensus) => {
                div.row {
                    (parts::status(consensus.verdict))
                    span.muted { (cleo_model::prose::counted(consensus.votes.len(), "vote")) }
                }
                (votes::shares(consensus))
            },
            None => p { (entry.title) ", with no votes." },
        }
    };
    parts::card(html! { "Consensus " (site.id(entry.id)) }, body)
}

fn evidence(site: Site, dossier: &Dossier) -> Markup {
    let external = dossier.detail.evidence.iter();
    let external = external.filter(|it| it.evidence_type == EvidenceType::External);
    // An imported decision is on record as its own source.
    let external = external.filter(|it| it.reference_id != dossier.detail.decision.file);
    let body = html! {
        @for entry in dossier.research.iter().filter(|entry| !entry.from_draft).take(MOST_SOURCES) {
            div.prose {
                (site.titled(entry.id, &entry.title))
                ul.small { @for finding in entry.findings.iter().take(MOST_FINDINGS) { li { (finding) } } }
            }
        }
        @if dossier.research.len() > MOST_SOURCES {
            p.muted { "And " (dossier.research.len() - MOST_SOURCES) " more." }
        }
        @for source in external.take(MOST_SOURCES) {
            p { (parts::status(source.relationship)) " " (source.reference_title.as_ref().unwrap_or(&source.reference_id)) }
        }
    };
    html! { @if !body.0.is_empty() { (parts::card("Evidence", body)) } }
}

fn record(site: Site, log: &Log, dossier: &Dossier, amendments: &[Amends]) -> Markup {
    let decision = &dossier.detail.decision;
    let amends: Vec<_> = (amendments.iter())
        .filter_map(|it| (it.new_id == decision.id).then_some(it.old_id))
        .collect();
    let amended_by: Vec<_> = (amendments.iter())
        .filter_map(|it| (it.old_id == decision.id).then_some(it.new_id))
        .collect();
    let all_hold = (dossier.replaces.iter()).all(|old| old.status == DecisionStatus::Accepted);
    let replacing = match decision.status {
        DecisionStatus::Proposed if all_hold => "Would replace",
        DecisionStatus::Proposed => "Was to replace",
        _ => "Replaces",
    };
    let approval = decision.approval.as_ref().map(|approval| {
        html! {
            (approval.level)
            @if let Some(by) = &approval.by { " by " (by) }
            @if let Some(channel) = approval.channel { span.muted { " (" (channel) ")" } }
        }
    });
    let epic = decision.epic_id;
    let facts = [
        ("Approval", approval),
        ("Accepted", decision.accepted_at.map(|at| site.when(at))),
        (replacing, log.links(site, &decision.supersedes)),
        ("Replaced by", log.links(site, &decision.superseded_by)),
        ("Amends", log.links(site, &amends)),
        ("Amended by", log.links(site, &amended_by)),
        (
            "Epic",
            epic.map(|id| site.link(Place::Epic(id), id.to_string())),
        ),
        ("Governs", ruling::patterns(&decision.governs)),
        ("Forbids", ruling::patterns(&decision.forbid)),
        ("File", Some(html! { span.small { (decision.file) } })),
    ];
    parts::card("Record", parts::facts(facts))
}
