//! What a person can do with a decision, and what each choice sets off.

use cleo_core::calling::Page;
use cleo_core::decisions::dossier::Dossier;
use cleo_core::decisions::reconcile::FlaggedItem;
use cleo_core::decisions::view::DecisionView;
use cleo_model::Result;
use cleo_model::approval::Action;
use cleo_model::decision::DecisionStatus;
use cleo_model::prose::{clipped, counted};
use maud::{Markup, html};

use super::log::{self, Log};
use super::offer::{Offer, verb};
use crate::web::edit::remarks;
use crate::web::forms::{Form, hidden};
use crate::web::pages::pieces::words;
use crate::web::parts::{self, Tone};
use crate::web::site::{Place, Site};
use crate::web::visit::Visit;

const MOST_SUCCESSORS: usize = 300;
const ITEMS_IN_SIGHT: usize = 5;

/// `offer` is to accept, ratify or amend it, where one of those is due.
pub fn card(visit: &Visit, log: &Log, dossier: &Dossier, offer: Option<&Result<Offer>>) -> Markup {
    let decision = &dossier.detail.decision;
    let others = match decision.status {
        DecisionStatus::Proposed => html! {
            (remarks::requesting_changes(visit, decision.id))
            (form(visit, Action::Reject, decision, reason))
        },
        DecisionStatus::Accepted => html! {
            @if dossier.detail.amendment.is_some() { (remarks::requesting_changes(visit, decision.id)) }
            (supersede(visit, log, decision))
            (form(visit, Action::Deprecate, decision, reason))
        },
        _ => return html! {},
    };
    html! {
        section.card.ruling[offer.is_some()] {
            @match offer {
                Some(Ok(offer)) => {
                    h2 { "If you " (offer.question.act.action) }
                    @if offer.question.act.action == Action::Amend {
                        p { "The edited text takes the place of the approved one. Nothing is paused." }
                    } @else {
                        (effects(visit.site, dossier))
                    }
                    (offer.button(visit))
                },
                Some(Err(error)) => { h2 { "It cannot be approved as it is" } (parts::problem(error)) },
                None => h2 { "When it no longer fits" },
            }
            (others)
        }
    }
}

fn effects(site: Site, dossier: &Dossier) -> Markup {
    let decision = &dossier.detail.decision;
    let is_proposal = decision.status == DecisionStatus::Proposed;
    html! {
        p {
            (parts::badge(Tone::Good, "unlocks")) " Specifications on this decision"
            @if let Some(epic) = decision.epic_id { ", and so the epic " (site.link(Place::Epic(epic), epic.to_string())) }
            "."
        }
        @if let Some(paths) = patterns(&decision.governs) { p { (parts::badge(Tone::Plain, "governs")) " " (paths) } }
        @if let Some(code) = patterns(&decision.forbid) { p { (parts::badge(Tone::Plain, "forbids")) " " (code) } }
        @for rule in &decision.rules { p { (parts::badge(Tone::Plain, "rule")) " " (rule.described()) } }
        @if let Some(risk) = &dossier.work_at_risk { p { (parts::badge(Tone::Waiting, "mind")) " " (risk) } }
        @for old in dossier.replaces.iter().filter(|old| is_proposal && old.status == DecisionStatus::Accepted) {
            p { (parts::badge(Tone::Waiting, "replaces")) " " (site.titled(old.id, &old.title)) }
            @if old.resting.total > 0 {
                p { (parts::badge(Tone::Bad, "pauses")) " " (counted(old.resting.total, "item")) ", until you reconcile:" }
                (items(site, &old.resting))
            }
        }
    }
}

pub fn patterns(patterns: &[String]) -> Option<Markup> {
    (!patterns.is_empty()).then(|| html! { @for pattern in patterns { code { (pattern) } " " } })
}

/// The first few, and the others folded away.
pub fn items(site: Site, page: &Page<FlaggedItem>) -> Markup {
    let list = |items: &[FlaggedItem]| {
        html! {
            ul.list.small {
                @for item in items {
                    li.spread { span { (site.titled(item.id, &clipped(&item.title, 120))) } span { (parts::status(&item.status)) } }
                }
            }
        }
    };
    let (first, others) = page.items.split_at(page.items.len().min(ITEMS_IN_SIGHT));
    html! {
        (list(first))
        @if !others.is_empty() {
            details.small {
                summary { (page.total - first.len()) " more" }
                (list(others))
                @if page.next_offset.is_some() { p.muted { "And " (page.total - page.items.len()) " others." } }
            }
        }
    }
}

/// It changes nothing, but leads to the page that shows the act and asks.
fn form(
    visit: &Visit,
    action: Action,
    decision: &DecisionView,
    field: impl FnOnce(&Form) -> Markup,
) -> Markup {
    let form = Form::new(visit, verb(action));
    let body = html! {
        form.stack action=(visit.site.at("/confirm")) {
            (form.origin())
            (hidden("act", action))
            (hidden("id", decision.id))
            (field(&form))
            div { button { "Continue" } }
        }
    };
    form.folded(verb(action), body)
}

fn reason(form: &Form) -> Markup {
    form.line("Reason", "reason", "")
}

fn supersede(visit: &Visit, log: &Log, old: &DecisionView) -> Markup {
    let candidates = [DecisionStatus::Proposed, DecisionStatus::Accepted].map(|status| {
        let newest_first = log.decisions.iter().rev();
        newest_first.filter(move |new| new.status == status && new.id != old.id)
    });
    let field = html! {
        label.field {
            "Successor"
            select name="by" required {
                option value="" { "Choose a decision" }
                @for new in candidates.into_iter().flatten().take(MOST_SUCCESSORS) {
                    option value=(new.id) { (new.id) " " (clipped(&new.title, 80)) " (" (words(log::standing(new))) ")" }
                }
            }
        }
        p.muted.small { (parts::sentence("`cleo adr new TITLE` begins a new one.")) }
    };
    form(visit, Action::Supersede, old, |_| field)
}
