//! Research entries and specifications.

use cleo_core::memory::manifest;
use cleo_core::pipeline::spec;
use cleo_model::consensus::Consensus;
use cleo_model::gate::way_to_activate;
use cleo_model::prose::percent;
use cleo_model::spec::SpecStatus;
use cleo_model::{ManifestId, Result, SpecId};
use maud::{Markup, html};

use super::memory;
use super::pieces::{self, card_if, entry, line, plain};
use crate::web::edit::remarks;
use crate::web::layout::View;
use crate::web::parts;
use crate::web::site::{Place, Section};
use crate::web::visit::{PAGE_ROWS, Visit};

pub fn any_research(limit: Option<u32>, offset: Option<u32>) -> manifest::List {
    manifest::List {
        epic_id: None,
        task_id: None,
        agent_type: None,
        status: None,
        topic: None,
        limit,
        offset,
    }
}

pub fn all_research(visit: &Visit) -> Result<View> {
    let entries = pieces::newest_first(PAGE_ROWS, visit.offset(), |limit, offset| {
        visit.ask(&manifest::LIST, any_research(limit, offset))
    })?;
    let rows = html! {
        @for one in &entries.items {
            tr {
                td.wide { (visit.site.titled(one.id, &line(&one.title))) }
                td.muted { (line(&one.agent_type)) }
                td { (parts::status(one.status)) }
                td.muted { time { (line(&one.date)) } }
            }
        }
    };
    let body = html! {
        (memory::top(visit.site, "/research"))
        @if entries.total == 0 {
            (parts::empty("No research yet", "`cleo research add` records a document with its findings."))
        } @else {
            (parts::table("Research", &["Entry", "Kind", "Status", "Date"], rows))
        }
        (visit.pager(&entries))
    };
    Ok(View::new(Section::Memory, "Research", body))
}

pub fn research(visit: &Visit) -> Result<View> {
    let (site, id) = (visit.site, visit.id::<ManifestId>()?);
    let one = visit
        .ask(&manifest::SHOW, manifest::Show { manifest_id: id })?
        .entry;

    // Other tools wrote free text among the ids.
    let linked = pieces::list(&one.linked_tasks, |text| match Place::named(text) {
        Some(place) => site.link(place, html! { span.id { (text) } }),
        None => plain(text),
    });
    let facts = parts::facts([
        ("Kind", Some(plain(&one.agent_type))),
        (
            "File",
            (!one.file.is_empty()).then(|| html! { code { (line(&one.file)) } }),
        ),
        (
            "Epic",
            one.epic_id
                .map(|id| site.link(Place::Epic(id), html! { span.id { (id) } })),
        ),
        ("Task", one.task_id.map(|id| site.id(id))),
        ("Linked", linked.map(|list| html! { div.inline { (list) } })),
        ("Topics", pieces::chips(&one.topics)),
    ]);
    let body = html! {
        (parts::heading(html! { span.id { (id) } " " (line(&one.title)) }, html! {
            (parts::status(one.status))
            span { (line(&one.created_by)) ", " (line(&one.date)) }
        }))
        div.split {
            div.stack {
                @if let Some(consensus) = &one.consensus {
                    (parts::card(line(&consensus.question), votes(consensus, one.consensus_outcome())))
                } @else if one.findings.is_empty() {
                    (parts::empty("No findings are recorded", "The document itself may say more."))
                }
                (card_if("Findings", pieces::sentences(&one.findings)))
                (card_if("To follow up", pieces::sentences(&one.needs_followup)))
            }
            (parts::card("Details", facts))
        }
    };
    Ok(View::new(
        Section::Memory,
        format!("{id} {}", line(&one.title)),
        body,
    ))
}

fn votes(consensus: &Consensus, outcome: Option<String>) -> Markup {
    let votes = pieces::list(&consensus.votes, |vote| {
        let choice = html! { b { (line(&vote.voter)) } ": " (line(&vote.option)) };
        html! {
            (entry(choice, format!("{} sure", percent(vote.confidence))))
            div.muted { (line(&vote.rationale)) }
        }
    });
    html! { p { (line(&outcome.unwrap_or_default())) } (votes.unwrap_or_default()) }
}

pub fn all_specs(visit: &Visit) -> Result<View> {
    let site = visit.site;
    let specs = pieces::newest_first(PAGE_ROWS, visit.offset(), |limit, offset| {
        let wanted = spec::List {
            epic_id: None,
            decision_id: None,
            limit,
            offset,
        };
        visit.ask(&spec::LIST, wanted)
    })?;
    let rows = html! {
        @for one in &specs.items {
            tr {
                td.wide { (site.titled(one.id, &line(&one.title))) }
                td { span.row {
                    (parts::status(one.status))
                    @if one.needs_review { (parts::status("needs_review")) }
                } }
                td { (site.id(one.decision_id)) }
            }
        }
    };
    let body = html! {
        (memory::top(site, "/specs"))
        @if specs.total == 0 {
            (parts::empty("No specifications yet", "`cleo spec add` drafts one on an accepted decision."))
        } @else {
            (parts::table("Specifications", &["Specification", "Status", "Decision"], rows))
        }
        (visit.pager(&specs))
    };
    Ok(View::new(Section::Memory, "Specifications", body))
}

pub fn spec(visit: &Visit) -> Result<View> {
    let (site, id) = (visit.site, visit.id::<SpecId>()?);
    let view = visit.ask(&spec::SHOW, spec::Show { spec_id: id })?;
    let (spec, decision) = (&view.spec, &view.decision);

    let epic = site.link(
        Place::Epic(spec.epic_id),
        html! { span.id { (spec.epic_id) } },
    );
    let facts = parts::facts([
        (
            "Decision",
            Some(site.titled(decision.id, &line(&decision.title))),
        ),
        ("Epic", Some(epic)),
        ("Version", Some(plain(spec.version))),
        ("Changed", Some(site.when(spec.updated_at))),
    ]);
    let body = html! {
        (parts::heading(html! { span.id { (id) } " " (spec.title) }, html! {
            (parts::status(spec.status))
            a href=(site.at(format!("/journal?record={id}"))) { "History" }
        }))
        (pieces::flags(site, &view.flags))
        @if spec.status == SpecStatus::Draft && !view.needs_review {
            (parts::notice(parts::Tone::Waiting, html! {
                p { "It is a draft, so no work on it can begin until " (parts::command(&way_to_activate(id, view.awaits_rework))) }
            }))
        }
        div.split {
            div.card { (pieces::prose(&spec.content, &format!("cleo spec show {id}"))) }
            div.stack {
                (parts::card("Details", facts))
                (remarks::card(visit, id, &view.remarks))
                (card_if("Tasks", pieces::list(&view.tasks, |task| pieces::task_entry(site, task))))
            }
        }
    };
    Ok(View::new(
        Section::Memory,
        format!("{id} {}", line(&spec.title)),
        body,
    ))
}
