//! Choosing which of the imported decisions to ratify, accept or reject in one act.

use cleo_core::calling::{Page, window};
use cleo_core::decisions::read::{LIST, List};
use cleo_core::decisions::view::DecisionView;
use cleo_model::approval::{Action, Level};
use cleo_model::decision::DecisionStatus;
use cleo_model::prose::{clipped, counted};
use cleo_model::{Result, limits};
use maud::{Markup, html};

use super::deed::SETTLE_ACT;
use super::log::{self, Log};
use crate::web::forms::{Form, hidden};
use crate::web::layout::View;
use crate::web::parts;
use crate::web::site::Section;
use crate::web::visit::Visit;

/// Their ids must fit an address.
const ROWS: u32 = 1_000;

/// With those whose status is unknown.
pub fn proposals(visit: &Visit, limit: u32) -> Result<Page<DecisionView>> {
    let wanted = List {
        epic_id: None,
        status: Some(DecisionStatus::Proposed),
        level: Some(Level::Imported),
        limit: Some(limit),
        offset: None,
    };
    visit.ask(&LIST, wanted)
}

pub fn ratify(visit: &Visit) -> Result<View> {
    let mut waiting = Log::of(visit)?.decisions;
    waiting.retain(log::awaits_ratifying);
    let body = html! {
        (parts::heading("Ratify", "Only their files call these accepted. Work can be specified on those that you ratify."))
        @if waiting.is_empty() {
            (parts::empty("Nothing to ratify", "A person stands behind every accepted decision."))
        } @else {
            (choosing(visit, &Form::new(visit, "ratify"), waiting, hidden("act", Action::Ratify))?)
        }
    };
    Ok(View::new(Section::Inbox, "Ratify", body))
}

pub fn settle(visit: &Visit) -> Result<View> {
    let mut waiting = proposals(visit, limits::PAGE_ITEMS)?.items;
    waiting.retain(|it| it.status_unknown || visit.text("unknown").is_none());
    waiting.sort_by_key(|it| it.id);

    let form = Form::new(visit, "settle");
    let fields = html! {
        (hidden("act", SETTLE_ACT))
        div.choices role="radiogroup" aria-label="Those that are ticked" {
            @for (status, label, tone) in [("accepted", "Accept them", "good"), ("rejected", "Reject them", "bad")] {
                label class=(tone) {
                    input type="radio" name="status" value=(status) checked[form.has("status", status, status == "accepted")];
                    " " (label)
                }
            }
        }
        (form.line("Reason, if you reject them", "reason", ""))
    };
    let body = html! {
        (parts::heading("Settle", "Their files call these proposed, or give no status that cleo knows. Your answer is written in each file."))
        @if waiting.is_empty() {
            (parts::empty("Nothing to settle", "No imported decision waits for an answer."))
        } @else {
            (choosing(visit, &form, waiting, fields)?)
        }
    };
    Ok(View::new(Section::Inbox, "Settle", body))
}

fn choosing(visit: &Visit, form: &Form, all: Vec<DecisionView>, fields: Markup) -> Result<Markup> {
    let page = Page::cut(all, window(Some(ROWS), Some(visit.offset()))?);
    let all_ticked = visit.text("none").is_none();
    let (other_way, label) = match all_ticked {
        true => ("1", "Begin with none ticked"),
        false => ("", "Tick them all"),
    };
    Ok(html! {
        form.split action=(visit.site.at("/confirm")) {
            div.stack {
                ul.rows { @for it in &page.items { (row(visit, form, it, all_ticked)) } }
                (visit.pager_by(ROWS, &page))
            }
            section.card.ruling {
                h2 { (counted(page.total, "imported decision")) }
                (form.origin())
                p { "Clear the box of any that you want to leave out. " a href=(visit.href_with("none", other_way)) { (label) } }
                (fields)
                button.primary { "Continue" }
                p.muted.small { "You see the whole act before anything changes." }
            }
        }
    })
}

fn row(visit: &Visit, form: &Form, it: &DecisionView, all_ticked: bool) -> Markup {
    let would_replace = it.status == DecisionStatus::Proposed && !it.supersedes.is_empty();
    let is_ticked = form.has("id", &it.id.to_string(), all_ticked && !would_replace);
    html! {
        li {
            div.entry {
                label { input type="checkbox" name="id" value=(it.id) checked[is_ticked]; " " span.id.muted { (it.id) } " " (clipped(&it.title, 200)) }
                span.row {
                    @if it.status_unknown { span.chip { "status unknown" } }
                    a.small href=[visit.site.href(it.id)] aria-label={ "Read " (it.id) } { "Read" }
                }
            }
            p.muted.small { (clipped(&it.summary, 200)) }
            @if would_replace { p.small { "It would replace another decision, so accept it on its own page." } }
        }
    }
}
