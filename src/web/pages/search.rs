//! The one search, over every kind of record.

use cleo_core::calling::OneOrMany;
use cleo_core::search::{FoundRecord, SEARCH, Search};
use cleo_model::prose::counted;
use cleo_model::search::{RecordId, SearchKind};
use cleo_model::{Keyword, Result};
use maud::{Markup, html};

use super::pieces::{self, line};
use crate::web::layout::View;
use crate::web::review::log::{self, Log};
use crate::web::site::{Place, Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};
use crate::web::{outcome, parts};

pub fn search(visit: &Visit) -> Result<View> {
    let query = visit.text("q");
    let body = html! {
        (parts::heading("Search", "Decisions, specifications, research, tasks and memories."))
        (form(query))
        @match query {
            Some(query) => (results(visit, query).unwrap_or_else(|error| outcome::complaint(&error))),
            None => (parts::empty("Ask in your own words", "Or give an id, like `ADR-001`. What no longer holds is marked.")),
        }
    };
    Ok(View::new(Section::Search, "Search", body))
}

pub fn form(query: Option<&str>) -> Markup {
    html! {
        form.search role="search" {
            input #words type="search" name="q" aria-label="Words to search for" value=[query]
                autofocus[query.is_none()];
            button.primary { "Search" }
        }
    }
}

/// The published site's script fills in the marked parts.
pub fn hit(id: &str, title: &str, href: Option<String>, status: Markup, snippet: &str) -> Markup {
    html! {
        li {
            div.entry {
                span {
                    span.id.muted data-part="id" { (id) } " "
                    a data-part="title" href=[href] { (title) }
                }
                span.row data-part="status" { (status) }
            }
            div.muted data-part="snippet" { (snippet) }
        }
    }
}

fn label(kind: SearchKind) -> &'static str {
    match kind {
        SearchKind::Decision => "Decisions",
        SearchKind::Task => "Tasks",
        SearchKind::Spec => "Specifications",
        SearchKind::Research => "Research",
        SearchKind::SmallDecision => "Small decisions",
        SearchKind::Pattern => "Patterns",
        SearchKind::Learning => "Learnings",
    }
}

fn results(visit: &Visit, query: &str) -> Result<Markup> {
    let kind = visit.parsed::<SearchKind>("kind")?;
    let wanted = Search {
        query: query.into(),
        kind: OneOrMany(kind.into_iter().collect()),
        since: None,
        until: None,
        limit: Some(PAGE_ROWS),
        offset: Some(visit.offset()),
    };
    let (hits, log) = (visit.ask(&SEARCH, wanted)?, Log::of(visit)?);

    let every = ("Everything", visit.href_with("kind", ""), kind.is_none());
    let tabs = SearchKind::ALL.iter().map(|&one| {
        let href = visit.href_with("kind", one.as_str());
        (label(one), href, kind == Some(one))
    });
    Ok(html! {
        (pieces::tabs("Kinds of record", std::iter::once(every).chain(tabs)))
        @if hits.items.is_empty() {
            (parts::empty("Nothing found", "Try other words, or fewer."))
        } @else {
            p.muted { (counted(hits.total, "record")) }
            ul.rows { @for one in &hits.items { (found(visit.site, &log, one)) } }
        }
        (visit.pager(&hits))
    })
}

fn found(site: Site, log: &Log, record: &FoundRecord) -> Markup {
    let href = |id: &RecordId| site.href(Place::named(&id.to_string())?);
    let status = html! {
        @match Place::named(&record.id.to_string()) {
            Some(Place::Decision(id)) => (log.get(id).map(log::badges).unwrap_or_default()),
            _ => (parts::status(&record.status)),
        }
        @for successor in record.superseded_by.iter().take(3) {
            a.small href=[href(successor)] { "now " (successor) }
        }
    };
    let (id, title) = (record.id.to_string(), line(&record.title));
    hit(&id, &title, href(&record.id), status, &record.snippet)
}
