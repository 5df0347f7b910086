//! The journal, and whether it verifies.

use std::sync::{Mutex, PoisonError};

use cleo_core::admin::journal::{EntryView, LIST, List};
use cleo_core::admin::verify::{VERIFY, Verified};
use cleo_core::calling::Nothing;
use cleo_model::prose::clipped;
use cleo_model::{Result, Span, Timestamp};
use maud::{Markup, html};
use serde_json::Value;

use super::pieces::{self, line, text_field, words};
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Place, Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

/// Verifying reads the whole journal, and this page is fetched again at every change.
const VERIFICATION_LASTS: Span = Span::minutes(10);

/// A process serves one project.
static LATEST: Mutex<Option<Verification>> = Mutex::new(None);

struct Verification {
    at: Timestamp,
    outcome: Result<Verified>,
}

/// The rows that the address asks for, of every kind.
pub fn rows(visit: &Visit) -> List {
    List {
        event_type: None,
        entity_type: None,
        entity_id: None,
        agent: None,
        session_id: None,
        since: None,
        limit: Some(PAGE_ROWS),
        offset: Some(visit.offset()),
    }
}

pub fn journal(visit: &Visit) -> Result<View> {
    let event = visit.text("event");
    let wanted = List {
        event_type: event.map(|event| event.to_lowercase().replace(' ', "_")),
        entity_id: visit.text("record").map(Into::into),
        agent: visit.text("agent").map(Into::into),
        ..rows(visit)
    };
    let entries = visit.ask(&LIST, wanted)?;

    let fields = html! {
        (text_field(visit, "Record", "record", "ADR-001"))
        (text_field(visit, "Event", "event", "task moved"))
        (text_field(visit, "By", "agent", ""))
    };
    let rows = html! { @for entry in &entries.items { (row(visit.site, entry)) } };
    let body = html! {
        (parts::heading("Journal", "Every change, newest first. Each entry's hash covers the one before."))
        (verification(visit))
        (pieces::filters(visit, fields))
        @if entries.items.is_empty() {
            (parts::empty("No such entries", "Loosen the filters."))
        } @else {
            div.journal {
                (parts::table("Entries", &["No.", "When", "Event", "Record", "By", "Details"], rows))
            }
        }
        (visit.pager(&entries))
    };
    Ok(View::new(Section::Journal, "Journal", body))
}

/// "Verify again" names the verification that it replaces, so fetching its address twice verifies once.
fn verification(visit: &Visit) -> Markup {
    let now = Timestamp::now();
    let is_void = |known: &mut Verification| {
        now.since(known.at) > VERIFICATION_LASTS
            || visit.text("after") == Some(known.at.millis().to_string().as_str())
    };
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    latest.take_if(is_void);
    let Verification { at, outcome } = latest.get_or_insert_with(|| Verification {
        at: now,
        outcome: visit.ask(&VERIFY, Nothing {}),
    });

    let footer = html! {
        p.small {
            "Checked " (visit.site.when(*at)) "; later changes are not covered. "
            a href=(visit.href_with("after", &at.millis().to_string())) { "Verify again" }
        }
    };
    match outcome {
        Ok(verified) => parts::notice(
            Tone::Good,
            html! {
                p {
                    strong { "The journal verifies." }
                    " Entries: " (verified.entries) ". Records: " (verified.records) ". "
                    @match verified.signed_through {
                        Some(entry) => { "Signed through entry " (entry) "." }
                        None => "No signature covers it yet.",
                    }
                }
                (footer)
            },
        ),
        Err(error) => parts::notice(
            Tone::Bad,
            html! {
                p { strong { "The journal does not verify." } }
                p { (parts::sentence(&clipped(&error.to_string(), 2_000))) }
                (footer)
            },
        ),
    }
}

fn row(site: Site, entry: &EntryView) -> Markup {
    let record = html! { span.id { (clipped(&entry.entity_id, 20)) } };
    html! {
        tr {
            td.muted title=(entry.hash) { (entry.seq) }
            td.muted { (site.when(entry.created_at)) }
            td.unbroken { (line(&words(&entry.event_type))) }
            td {
                @match Place::named(&entry.entity_id) {
                    Some(place) => (site.link(place, record)),
                    None => (record),
                }
            }
            td.muted.unbroken { (clipped(entry.agent.as_deref().unwrap_or_default(), 40)) }
            td.wide.muted.small { (clipped(&details(&entry.details), 160)) }
        }
    }
}

/// `from: ready · to: done`.
fn details(details: &Value) -> String {
    match details {
        Value::Null => String::new(),
        Value::String(hash) if hash.bytes().all(|sign| sign.is_ascii_hexdigit()) => {
            clipped(hash, 15)
        }
        Value::String(text) => text.clone(),
        Value::Array(items) => items
            .iter()
            .map(self::details)
            .collect::<Vec<_>>()
            .join(", "),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, value)| (name, self::details(value)));
            let told = fields.filter(|(_, value)| !value.is_empty());
            let told: Vec<_> = told
                .map(|(name, value)| format!("{name}: {value}"))
                .collect();
            told.join(" · ")
        }
        other => other.to_string(),
    }
}
