//! The first page: all that waits for a person.

use cleo_core::admin::inbox::{DISMISS, Dismiss, INBOX, Inbox, InboxItem, Waiting};
use cleo_core::admin::status::STATUS;
use cleo_core::calling::{Call, Nothing, Page};
use cleo_core::tasks::read::SHOW;
use cleo_core::tasks::view::OfTask;
use cleo_model::Result;
use cleo_model::approval::Action;
use cleo_model::prose::{beginning, counted};
use maud::{Markup, html};

use super::offer::verb;
use crate::web::forms;
use crate::web::layout::View;
use crate::web::outcome::Done;
use crate::web::parts::{self, Tone};
use crate::web::site::{Place, Section};
use crate::web::visit::Visit;

/// Fewer than in other lists, since git is asked about each task's evidence.
const ROWS: u32 = 20;
const DIFF_BYTES: usize = 1_000;

pub fn page(visit: &Visit) -> Result<View> {
    let waiting = waiting(visit, ROWS, visit.offset())?;
    let imported = super::imported::proposals(visit, 0)?.total;
    let body = html! {
        (parts::heading("Inbox", "What only a person can settle. Paused work comes first."))
        @if let Some(sharing) = visit.ask(&STATUS, Nothing {})?.sharing { p { "Shared " (sharing) "." } }
        @if imported > 1 {
            p { (counted(imported, "imported decision")) " are neither accepted nor rejected. " a href=(visit.site.at("/settle")) { "Settle them together" } }
        }
        (list(visit, &waiting))
        (visit.pager_by(ROWS, &waiting))
    };
    Ok(View::new(Section::Inbox, "Inbox", body))
}

pub fn dismiss(visit: &Visit) -> Result<Done> {
    let request = Dismiss {
        id: visit.text("id").unwrap_or_default().to_owned(),
        action: visit.parsed("action")?,
    };
    let reply = visit.cleo.run(&DISMISS, request, Call::default());
    reply.outcome?;
    Ok(Done {
        headline: "The request is withdrawn. Nothing was approved.".into(),
        warnings: reply.warnings,
        path: Place::from(Section::Inbox).path(),
    })
}

fn waiting(visit: &Visit, limit: u32, offset: u32) -> Result<Page<InboxItem>> {
    let (limit, offset) = (Some(limit), Some(offset));
    visit.ask(&INBOX, Inbox { limit, offset })
}

fn list(visit: &Visit, waiting: &Page<InboxItem>) -> Markup {
    html! {
        @if waiting.total == 0 {
            (parts::empty(
                "Nothing waits for you",
                "Proposals, verified work and work paused by a changed decision arrive here by themselves. `cleo adr new TITLE` begins a proposal.",
            ))
        } @else {
            ul.inbox { @for item in &waiting.items { (row(visit, item)) } }
        }
    }
}

/// Where the item is judged. None for a request that a command settles.
fn review_href(visit: &Visit, item: &Waiting) -> Option<String> {
    let path = match (item.action, item.id.as_str()) {
        (Action::Reconcile, id) => format!("/reconcile/{id}"),
        (Action::ApproveTask, id) => format!("/approve/{id}"),
        (Action::Ratify, "all") => "/ratify".into(),
        (Action::Ratify, "unknown") => "/settle?unknown=1".into(),
        (Action::Accept | Action::Ratify | Action::Amend, id) => Place::named(id)?.path(),
        _ => return None,
    };
    Some(visit.site.at(path))
}

fn staleness(visit: &Visit, item: &Waiting) -> Option<String> {
    let is_work = item.action == Action::ApproveTask;
    let task_id = item.id.parse().ok().filter(|_| is_work)?;
    visit.ask(&SHOW, OfTask { task_id }).ok()?.stale
}

fn row(
    visit: &Visit,
    InboxItem {
        waiting: item,
        diff,
        waits_for,
        is_revised,
    }: &InboxItem,
) -> Markup {
    let review = review_href(visit, item);
    let record = Place::named(&item.id);
    let tone = match item.action {
        Action::Reconcile => Tone::Bad,
        Action::Accept | Action::Amend => Tone::Waiting,
        Action::ApproveTask => Tone::Busy,
        _ => Tone::Plain,
    };
    let subject = html! {
        @if record.is_some() && !item.title.contains(&item.id) { span.id { (item.id) } " " }
        (item.title)
    };

    html! {
        li {
            @if waits_for.is_some() { (parts::badge(Tone::Plain, "Not yet")) } @else { (parts::badge(tone, verb(item.action))) }
            div.tight {
                div.subject {
                    @match review.clone().or_else(|| visit.site.href(record?)) {
                        Some(href) => a href=(href) { (subject) },
                        None => (subject),
                    }
                }
                div.meta.small {
                    @if *is_revised { (parts::badge(Tone::Busy, "revised")) }
                    @if let Some(held) = &item.holds_up { strong { "Holds up " (held) } }
                    span { (visit.site.when(item.since)) @if let Some(by) = &item.by { ", by " (by) } }
                }
                @if let Some(what) = waits_for { p.small { (what) } }
                @if let Some(diff) = diff { (parts::diff(&beginning(diff, DIFF_BYTES))) }
                @if let Some(why) = staleness(visit, item) {
                    p.small { (parts::badge(Tone::Bad, "stale evidence")) " " (why) }
                }
                @if review.is_none() { div { (parts::command(&item.command)) } }
            }
            @if let Some(href) = review {
                a.button href=(href) aria-label={ "Review " (item.id) } { "Review" }
            } @else if visit.authority.why_read_only().is_none() {
                form method="post" action=(visit.site.at("/dismiss")) {
                    (forms::once())
                    (forms::hidden("action", item.action))
                    button name="id" value=(item.id) aria-label={ "Dismiss " (item.id) } { "Dismiss" }
                }
            }
        }
    }
}
