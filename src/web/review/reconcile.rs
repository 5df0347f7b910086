//! Saying what becomes of the work that rested on an ended decision.

use cleo_core::decisions::read::{DecisionDetail, SHOW, Show};
use cleo_core::decisions::reconcile::{FLAGGED, Flagged, FlaggedItem};
use cleo_model::approval::Action;
use cleo_model::nexus::Anywhere;
use cleo_model::prose::{clipped, counted};
use cleo_model::{DecisionId, Result};
use maud::{Markup, html};

use super::deed::ITEM_PREFIX;
use super::log::Log;
use super::ruling;
use crate::web::forms::Form;
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

/// The value in the form, its label, its tone and what it means.
const CHOICES: [(&str, &str, Tone, &str); 3] = [
    (
        "keep",
        "Keep",
        Tone::Good,
        "It goes on as it is, under the successor if there is one.",
    ),
    (
        "rework",
        "Rework",
        Tone::Waiting,
        "A task starts over; a specification is a draft again.",
    ),
    (
        "drop",
        "Drop",
        Tone::Bad,
        "An open task is cancelled; a specification is retired.",
    ),
];

pub fn page(visit: &Visit) -> Result<View> {
    let (site, decision_id) = (visit.site, visit.id::<Anywhere<DecisionId>>()?);
    let detail = match decision_id {
        Anywhere::Here(decision_id) => Some(visit.ask(&SHOW, Show { decision_id })?),
        Anywhere::There(_) => None,
    };
    let these = Flagged {
        decision_id: decision_id.clone(),
        limit: Some(PAGE_ROWS),
        offset: Some(visit.offset()),
    };
    let flagged = visit.ask(&FLAGGED, these)?;
    let page = &flagged.page;

    let form = Form::new(visit, "reconcile");
    let title = format!("Reconcile {decision_id}");
    let byline = html! {
        p {
            @if let Some(DecisionDetail { decision, current, .. }) = &detail {
                (site.titled(decision.id, &decision.title)) " is " (decision.status) "."
                @if let Some(current) = Log::of(visit)?.links(site, current).filter(|_| flagged.awaits_reconciling) {
                    " In its place: " (current)
                }
            } @else {
                "It is a decision of another project, on which work here rests."
            }
        }
    };
    let body = html! {
        (parts::heading(&title, byline))
        @if flagged.awaits_reconciling {
            form.split action=(site.at("/confirm")) {
                div.stack {
                    @if page.total == 0 {
                        (parts::empty("No task or specification is flagged", "Reconciling lets work go on in the paths that the decision governed."))
                    } @else {
                        ul.inbox.flagged { @for item in &page.items { (row(site, &form, item)) } }
                        (visit.pager(page))
                    }
                }
                section.card.ruling {
                    h2 { (counted(page.total, "flagged item")) }
                    (form.origin())
                    @if let Some(paths) = detail.as_ref().and_then(|it| ruling::patterns(&it.decision.governs)) { p { "It governed " (paths) } }
                    input type="hidden" name="act" value=(Action::Reconcile);
                    input type="hidden" name="id" value=(decision_id);
                    @if page.total == 0 { input type="hidden" name="rest" value="keep"; } @else { (the_rest(&form)) }
                    @if let Some(detail) = detail.as_ref().filter(|it| it.current.len() > 1) { (under(&detail.current)) }
                    @if page.total > page.items.len() {
                        p.small { "Turning the page forgets your choices. To go page by page, leave the rest flagged." }
                    }
                    button.primary { "Continue" }
                    p.muted.small { "You see the whole act before anything changes." }
                }
            }
        } @else {
            (parts::empty("Nothing to reconcile", "No work waits on this decision."))
        }
    };
    Ok(View::new(Section::Inbox, title, body))
}

fn row(site: Site, form: &Form, item: &FlaggedItem) -> Markup {
    let name = format!("{ITEM_PREFIX}{}", item.id);
    html! {
        li {
            div.tight {
                div.subject { (site.titled(item.id, &clipped(&item.title, 300))) }
                div.meta.small { (item.kind) (parts::status(&item.status)) }
            }
            div.choices role="radiogroup" aria-label=(item.id) {
                label.plain { input type="radio" name=(name) value="" checked[form.has(&name, "", true)]; " As the rest" }
                @for (value, label, tone, _) in CHOICES {
                    label class=(tone.class()) { input type="radio" name=(name) value=(value) checked[form.has(&name, value, false)]; " " (label) }
                }
            }
        }
    }
}

fn the_rest(form: &Form) -> Markup {
    html! {
        @for (_, label, tone, meaning) in CHOICES { p.small { (parts::badge(tone, label)) " " (meaning) } }
        label.field {
            "The rest, on every page"
            select name="rest" {
                @for (value, label, ..) in CHOICES { option value=(value) selected[form.has("rest", value, false)] { (label) " them all" } }
                option value="" selected[form.has("rest", "", false)] { "Leave them flagged" }
            }
        }
    }
}

fn under(successors: &[DecisionId]) -> Markup {
    html! {
        label.field {
            "What is kept moves under"
            select name="under" {
                option value="" { "Every successor" }
                @for id in successors { option { (id) } }
            }
        }
    }
}
