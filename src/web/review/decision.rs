//! One decision: its text, and all that bears on it.

use cleo_core::decisions::dossier::{DOSSIER, Dossier, DossierOf};
use cleo_core::decisions::read::DecisionDetail;
use cleo_model::approval::Action;
use cleo_model::decision::{DecisionStatus, EvidenceType};
use cleo_model::manifest::ManifestEntry;
use cleo_model::{DecisionId, Result};
use maud::{Markup, html};

use super::log::{self, Log};
use super::offer::Offer;
use super::{ruling, votes};
use crate::web::layout::View;
use crate::web::markdown::markdown_linking;
use crate::web::parts::{self, Tone};
use crate::web::site::{Place, Section, Site};
use crate::web::visit::Visit;

const MOST_SOURCES: usize = 20;
const MOST_FINDINGS: usize = 7;

pub fn page(visit: &Visit) -> Result<View> {
    view(visit, &Log::of(visit)?, visit.id()?)
}

pub fn view(visit: &Visit, log: &Log, decision_id: DecisionId) -> Result<View> {
    let site = visit.site;
    let wanted = DossierOf {
        decision_id,
        record_only: !site.is_desk(),
    };
    let mut dossier = visit.ask(&DOSSIER, wanted.clone())?;
    let due = match &dossier.detail.decision {
        _ if !site.is_desk() => None,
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
    let title = html! { span.id { (decision.id) } " " (decision.title) };
    let byline = html! {
        (log::badges(decision))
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
                article.card.paper {
                    (markdown_linking(&detail.content, |link| site.href(log.linked_by(link)?)))
                }
                @if let Some(consensus) = detail.consensus.as_ref().and_then(|it| it.consensus.as_ref()) {
                    (parts::card("Voting matrix", html! { p.muted { (consensus.question) } (votes::matrix(consensus)) }))
                }
                @for old in &dossier.replaces {
                    (parts::card(html! { "Changes from " (site.titled(old.id, &old.title)) }, html! {
                        @if old.diff.is_empty() { p.muted { "The two texts are the same." } } @else { (parts::diff(&old.diff)) }
                    }))
                }
            }
            div.stack {
                @if site.is_desk() { (ruling::card(visit, log, &dossier, offer.as_ref())) }
                @if let Some(entry) = &detail.consensus { (consensus(site, entry)) }
                (evidence(site, &dossier))
                @if dossier.resting.total > 0 && site.is_desk() {
                    (parts::card("What rests on it", ruling::items(site, &dossier.resting)))
                }
                (record(site, log, detail))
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

/// Why the text below may not be what holds.
fn standing(site: Site, log: &Log, detail: &DecisionDetail) -> Markup {
    let decision = &detail.decision;
    html! {
        @if decision.awaits_reconciling && site.is_desk() {
            (parts::notice(Tone::Bad, html! {
                p { "What rested on this decision is not reconciled. " a href={ "/reconcile/" (decision.id) } { "Reconcile it" } }
            }))
        }
        @if let Some(current) = log.links(site, &detail.current).filter(|_| decision.status == DecisionStatus::Superseded) {
            (parts::notice(Tone::Waiting, html! { p { "It no longer holds. In its place: " (current) } }))
        }
        @if let Some(reason) = &decision.reason {
            (parts::notice(Tone::Plain, html! { p { strong { "Why it is " (decision.status) ": " } (reason) } }))
        }
        @if detail.drifted {
            (parts::notice(Tone::Waiting, "Its file was edited after it was approved. The approved text, shown here, still holds."))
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
    html! { @if site.is_desk() && !is_clear { (parts::notice(Tone::Waiting, body)) } }
}

fn consensus(site: Site, entry: &ManifestEntry) -> Markup {
    let body = html! {
        @match &entry.consensus {
            Some(_) if entry.from_draft => p { "Only its author's vote, made from the draft." },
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
        @for entry in dossier.research.iter().take(MOST_SOURCES) {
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

fn record(site: Site, log: &Log, detail: &DecisionDetail) -> Markup {
    let decision = &detail.decision;
    let approval = decision.approval.as_ref().map(|approval| {
        html! {
            (approval.level)
            @if let Some(by) = &approval.by { " by " (by) }
            @if let Some(channel) = approval.channel { span.muted { " (" (channel) ")" } }
        }
    });
    let epic = decision.epic_id.filter(|_| site.is_desk());
    let facts = [
        ("Approval", approval),
        ("Accepted", decision.accepted_at.map(|at| site.when(at))),
        ("Replaces", log.links(site, &decision.supersedes)),
        ("Replaced by", log.links(site, &decision.superseded_by)),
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
