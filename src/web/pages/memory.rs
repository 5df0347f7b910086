//! Small decisions, patterns and learnings.

use cleo_core::memory::read::{LIST, List, SHOW, Show};
use cleo_model::memory::{Memory, MemoryStatus, MemoryType};
use cleo_model::{MemoryId, Result, any_memory, prose};
use maud::{Markup, html};

use super::pieces::{self, card_if, line, plain, words};
use crate::web::edit;
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

const FIELD_BYTES: usize = 10_000;

/// The top of each list in this section. `here` is the address of one of its tabs.
pub fn top(site: Site, here: &str) -> Markup {
    let tabs = [
        ("Memories", "/memory"),
        ("Small decisions", "/memory?type=decision"),
        ("Patterns", "/memory?type=pattern"),
        ("Learnings", "/memory?type=learning"),
        ("Research", "/research"),
        ("Specifications", "/specs"),
    ];
    html! {
        (parts::heading("Memory", "What the project knows, newest first."))
        (pieces::tabs("Kinds of record", tabs.map(|(label, href)| (label, site.at(href), href == here))))
    }
}

pub fn all(visit: &Visit) -> Result<View> {
    let (site, kind) = (visit.site, visit.parsed::<MemoryType>("type")?);
    let history = visit.text("history").is_some();
    let wanted = List {
        kind,
        task_id: None,
        standing: false,
        history,
        limit: Some(PAGE_ROWS),
        offset: Some(visit.offset()),
    };
    let memories = visit.ask(&LIST, wanted)?;

    let body = html! {
        (top(site, &kind.map_or("/memory".into(), |kind| format!("/memory?type={kind}"))))
        @if memories.items.is_empty() {
            (parts::empty("Nothing is remembered here yet", "Keep what you find out with `cleo remember TEXT`."))
        } @else {
            ul.rows {
                @for one in memories.items.iter().map(|listed| &listed.memory) {
                    li {
                        (site.titled(one.id(), &line(one.text())))
                        div.meta.small { (byline(site, one)) }
                    }
                }
            }
        }
        (visit.pager(&memories))
        @if history {
            a.small href=(visit.href_with("history", "")) { "Hide replaced and retracted ones" }
        } @else {
            a.small href=(visit.href_with("history", "1")) { "Also show replaced and retracted ones" }
        }
    };
    Ok(View::new(Section::Memory, "Memory", body))
}

fn byline(site: Site, memory: &Memory) -> Markup {
    html! {
        span.chip { (memory.id().memory_type()) }
        @if memory.is_standing() { (parts::badge(Tone::Busy, "standing rule")) }
        @if memory.status() != MemoryStatus::Current { (parts::status(memory.status())) }
        span { (line(memory.author())) ", " (site.when(memory.created_at())) }
    }
}

pub fn one(visit: &Visit) -> Result<View> {
    let (site, id) = (visit.site, visit.id::<MemoryId>()?);
    let detail = visit.ask(&SHOW, Show { memory_id: id })?;
    let memory = &detail.memory;
    let retraction = any_memory!(memory, record => &record.retraction_reason);
    let repeats = any_memory!(memory, record => record.repeats.len());

    let links = pieces::list(&detail.links, |link| {
        html! { (words(link.link_type)) " " (site.id(link.task_id)) }
    });
    let shared = [
        ("Paths", pieces::paths(memory.paths())),
        ("Tasks", links),
        (
            "Replaces",
            pieces::list(&detail.replaces, |id| site.id(*id)),
        ),
        ("Repeats", (repeats > 0).then(|| plain(repeats))),
    ];

    let title = format!("{id} {}", line(memory.text()));
    let body = html! {
        (parts::heading(html! { span.id { (id) } " " (line(memory.text())) }, html! {
            (byline(site, memory))
            a href=(site.at(format!("/journal?record={id}"))) { "History" }
        }))
        @if let Some(successor) = memory.superseded_by_id() {
            (parts::notice(Tone::Waiting, html! { p { (site.id(successor)) " has replaced it." } }))
        }
        @if let Some(reason) = retraction {
            (parts::notice(Tone::Bad, html! { p { "It was retracted: " (line(reason)) } }))
        }
        div.split {
            div.stack { (texts(memory)) }
            div.stack {
                (edit::memory::card(visit, memory))
                (parts::card("Details", parts::facts(facts(site, memory).into_iter().chain(shared))))
            }
        }
    };
    Ok(View::new(Section::Memory, title, body))
}

fn texts(memory: &Memory) -> Markup {
    let whole = format!("cleo show {}", memory.id());
    let card = |title, text: Option<&str>| {
        let text = text.filter(|text| !text.is_empty());
        card_if(
            title,
            text.map(|text| pieces::prose_within(FIELD_BYTES, text, &whole)),
        )
    };
    html! {
        (card("In full", Some(memory.text()).filter(|text| line(text) != *text)))
        @match memory {
            Memory::Decision(one) => {
                (card("Why", Some(&one.rationale)))
                (card_if("Alternatives", pieces::sentences(&one.alternatives)))
            }
            Memory::Pattern(one) => {
                (card("Where it happens", Some(&one.context)))
                (card("What to avoid", one.anti_pattern.as_deref()))
                (card("What helps", one.mitigation.as_deref()))
            }
            Memory::Learning(one) => {
                (card("Source", Some(&one.source)))
                (card("How to apply it", one.application.as_deref()))
            }
        }
    }
}

fn facts(site: Site, memory: &Memory) -> Vec<(&'static str, Option<Markup>)> {
    let percent = |share: f64| plain(prose::percent(share));
    match memory {
        Memory::Decision(one) => vec![
            ("Type", Some(plain(one.kind))),
            ("Confidence", Some(plain(one.confidence))),
            ("Outcome", one.outcome.map(plain)),
            ("Epic", one.context_epic_id.map(|id| site.id(id))),
            ("Task", one.context_task_id.map(|id| site.id(id))),
        ],
        Memory::Pattern(one) => vec![
            ("Type", Some(plain(one.kind))),
            ("Times seen", Some(plain(one.frequency))),
            ("Impact", one.impact.map(plain)),
            ("Success rate", one.success_rate.map(percent)),
            ("Examples", pieces::list(&one.examples, |id| site.id(*id))),
        ],
        Memory::Learning(one) => vec![
            ("Confidence", Some(percent(one.confidence))),
            ("Actionable", one.actionable.then(|| plain("yes"))),
            ("Applies to", pieces::chips(&one.applicable_types)),
        ],
    }
}
