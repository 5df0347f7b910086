//! Who works on what, and how the latest tries ended.

use cleo_core::admin::journal;
use cleo_core::tasks::lanes::{LANES, Lane, Wanted};
use cleo_model::journal::Event;
use cleo_model::run::Outcome;
use cleo_model::{Result, TaskId};
use cleo_run::healing::{HEALTH, Pulse, Within};
use cleo_run::orchestrate::registry::{CAPACITY, Capacity};
use maud::{Markup, html};
use serde::Deserialize;

use super::pieces::{self, card_if, entry, line, words};
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Section, Site};
use crate::web::visit::Visit;

pub fn agents(visit: &Visit) -> Result<View> {
    let running = visit.ask(&HEALTH, Within { epic_id: None })?.items;
    let body = html! {
        (parts::heading("Agents", "Who works on what, and how the latest tries ended."))
        @match pieces::list(&running, |pulse| pulse_of(visit.site, pulse)) {
            Some(list) => (parts::card("Running", list)),
            None => (parts::empty("cleo runs no agent now", "`cleo run EPIC --agent claude` has agents do an epic's tasks.")),
        }
        div.beside {
            (card_if("Claimed outside a run", claims(visit, &running)?))
            (card_if("Registered", registered(visit)?))
        }
        (ended(visit)?)
    };
    Ok(View::new(Section::Agents, "Agents", body))
}

pub fn outcome(outcome: Option<Outcome>) -> Markup {
    match outcome {
        None => parts::status("running"),
        Some(outcome @ Outcome::Finished) => parts::badge(Tone::Good, words(outcome)),
        Some(outcome) if outcome.is_failure() => parts::badge(Tone::Bad, words(outcome)),
        Some(outcome) => parts::status(outcome),
    }
}

fn pulse_of(site: Site, pulse: &Pulse) -> Markup {
    let one = &pulse.running;
    let state = match () {
        () if !pulse.alive => parts::badge(Tone::Bad, "silent"),
        () if one.stop_reason.is_some() => parts::badge(Tone::Waiting, "stopping"),
        () if one.handed_in => parts::badge(Tone::Good, "handed in"),
        () => outcome(None),
    };
    html! {
        (entry(site.titled(one.task_id, &line(&pulse.title)), state))
        div.muted.small {
            (one.agent) " · try " (one.ordinal) " · began " (site.when(one.started_at))
            " · last heartbeat " (site.when(one.heartbeat_at)) " · " code { (line(&one.branch)) }
        }
    }
}

fn claims(visit: &Visit, running: &[Pulse]) -> Result<Option<Markup>> {
    let wanted = Wanted {
        lane: Some(Lane::InProgress),
        ..Wanted::default()
    };
    let Some(mut tasks) = visit.ask(&LANES, wanted)?.lanes.remove(&Lane::InProgress) else {
        return Ok(None);
    };
    let listed = tasks.items.len();
    let is_run = |id| running.iter().any(|pulse| pulse.running.task_id == id);
    tasks.items.retain(|it| !is_run(it.task.id));

    let total = tasks.total - (listed - tasks.items.len());
    Ok(pieces::list_of(total, &tasks.items, |it| {
        let holder = html! { span.muted { (line(it.worker.as_deref().unwrap_or_default())) } };
        entry(visit.site.titled(it.task.id, &line(&it.task.title)), holder)
    }))
}

/// Without their commands, which may hold keys.
fn registered(visit: &Visit) -> Result<Option<Markup>> {
    let agents = visit.ask(&CAPACITY, Capacity {})?.items;
    Ok(pieces::list(&agents, |one| {
        let slots = html! { span.muted { (one.free) " of " (one.agent.capacity) " slots free" } };
        html! {
            (entry(html! { (one.agent.name) }, slots))
            (pieces::chips(&one.agent.capabilities).unwrap_or_default())
        }
    }))
}

/// The details of a `try_ended` entry.
#[derive(Deserialize)]
struct Ended {
    #[serde(rename = "try")]
    ordinal: u32,
    agent: String,
    outcome: Outcome,
    reason: Option<String>,
}

fn ended(visit: &Visit) -> Result<Markup> {
    let wanted = journal::List {
        event_type: Some(Event::TryEnded.to_string()),
        ..super::journal::rows(visit)
    };
    let entries = visit.ask(&journal::LIST, wanted)?;
    let rows = html! {
        @for entry in &entries.items {
            @if let (Ok(task), Ok(one)) = (entry.entity_id.parse::<TaskId>(), Ended::deserialize(&entry.details)) {
                tr {
                    td { (visit.site.id(task)) }
                    td { (one.ordinal) }
                    td { (line(&one.agent)) }
                    td { (outcome(Some(one.outcome))) }
                    td.wide.muted { (line(&one.reason.unwrap_or_default())) }
                    td.muted { (visit.site.when(entry.created_at)) }
                }
            }
        }
    };
    let columns = ["Task", "Try", "Agent", "Outcome", "Reason", "Ended"];
    Ok(html! {
        @if entries.total > 0 {
            h2 { "Earlier tries" }
            (parts::table("Earlier tries", &columns, rows))
            (visit.pager(&entries))
        }
    })
}
