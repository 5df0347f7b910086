//! One task.

use cleo_core::memory::read as memory;
use cleo_core::tasks::read::{LIST, List, SHOW, TaskDetail};
use cleo_core::tasks::view::OfTask;
use cleo_model::evidence::EvidenceStatus;
use cleo_model::task::{Note, TaskStatus, TaskType};
use cleo_model::{Result, TaskId, Timestamp};
use cleo_run::healing::{TRIES, TriesOf};
use maud::{Markup, html};

use super::pieces::{self, card_if, entry, line, plain};
use crate::web::edit::{self, remarks};
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Place, Section, Site};
use crate::web::visit::Visit;

const NOTE_BYTES: usize = 2_000;

pub fn task(visit: &Visit) -> Result<View> {
    let (site, id) = (visit.site, visit.id::<TaskId>()?);
    let detail = visit.ask(&SHOW, OfTask { task_id: id })?;
    let task = &detail.view.task;
    let whole = format!("cleo show {id}");

    let description =
        (!task.description.is_empty()).then(|| pieces::prose(&task.description, &whole));
    let decisions = pieces::list(&detail.decisions, |one| {
        entry(
            site.titled(one.id, &line(&one.title)),
            parts::status(one.status),
        )
    });
    let cards = [
        card_if("Description", description),
        card_if("Acceptance", pieces::sentences(&task.acceptance)),
        card_if("Checks", checks(&detail)),
        card_if("Decisions that govern it", decisions),
        card_if("Its tasks", children(visit, id)?),
        card_if("Tries", tries(visit, id)?),
        card_if("Notes, newest first", notes(site, &detail.notes, &whole)),
    ];

    let forms = html! {
        (edit::task::editing(visit, task))
        (remarks::noting(visit, &id.to_string()))
        (edit::task::blocking(visit, task))
    };
    let body = html! {
        (parts::heading(html! { span.id { (id) } " " (task.title) }, html! {
            (parts::status(standing(&detail)))
            @if detail.view.needs_review { (parts::status("needs_review")) }
            @if task.governed { span.chip { "governed" } }
            (pieces::progress(&detail.progress))
            @if task.kind == TaskType::Epic { (site.link(Place::Epic(id), "Stages and waves")) }
            a href=(site.at(format!("/journal?record={id}"))) { "History" }
        }))
        (pieces::flags(site, &detail.flags))
        (obstacles(site, &detail))
        div.split {
            div.stack {
                @for card in &cards { (card) }
                @if cards.iter().all(|card| card.0.is_empty()) {
                    (parts::empty("Only a title so far", "A description and notes would stand here."))
                }
            }
            div.stack {
                (card_if("Change it", Some(forms).filter(|forms| !forms.0.is_empty())))
                (parts::card("Details", facts(site, &detail)))
                (card_if("Memories that apply", memories(visit, id)?))
            }
        }
    };
    let title = format!("{id} {}", line(&task.title));
    Ok(View::new(Section::Board, title, body))
}

/// As the board has it: a task that is held is not ready.
fn standing(detail: &TaskDetail) -> String {
    let status = detail.view.task.status;
    let is_paused = (detail.flags.iter()).any(|flag| flag.pauses && flag.resolution.is_none());
    match status {
        _ if is_paused && !status.is_terminal() => "paused".into(),
        TaskStatus::Ready if !detail.holds.is_empty() => "waiting".into(),
        _ => status.to_string(),
    }
}

fn obstacles(site: Site, detail: &TaskDetail) -> Markup {
    let task = &detail.view.task;
    html! {
        @if task.status == TaskStatus::ApprovalPending && detail.holds.is_empty() {
            (parts::notice(Tone::Waiting, html! {
                p { "It waits for a person's approval. " a href=(site.at(format!("/approve/{}", task.id))) { "Review it" } }
                @if let Some(stale) = &detail.stale { p { "Its evidence is stale: " (line(stale)) } }
            }))
        }
        @if let Some(reason) = &task.reason {
            (parts::notice(Tone::of(&task.status.to_string()), html! { p { b { "Reason: " } (line(reason)) } }))
        }
        @if let Some(holds) = pieces::list(&detail.holds, |hold| html! { p.remark { (line(hold)) "." } }) {
            (parts::notice(Tone::Plain, holds))
        }
    }
}

fn facts(site: Site, detail: &TaskDetail) -> Markup {
    let task = &detail.view.task;
    let ids = |ids: &[TaskId]| {
        pieces::list(ids, |id| site.id(*id)).map(|list| html! { div.inline { (list) } })
    };
    let relations = pieces::list(&detail.relations, |edge| {
        html! { (site.id(edge.task_id)) " " (edge.kind.to_string().replace('-', " ")) " " (site.id(edge.other_id)) }
    });
    let created = html! { (site.when(task.created_at)) " by " (line(&task.created_by)) };

    parts::facts([
        ("Type", Some(plain(task.kind))),
        ("Priority", Some(plain(task.priority))),
        ("Size", task.size.map(plain)),
        (
            "Old id",
            detail
                .original
                .as_ref()
                .and_then(|it| it.old_id.as_ref())
                .map(plain),
        ),
        ("Assignee", task.assignee.as_ref().map(plain)),
        ("Not before", task.not_before.map(plain)),
        ("Claimed by", task.holder(Timestamp::now()).map(plain)),
        ("Parent", task.parent.map(|id| site.id(id))),
        ("Specification", task.spec_id.map(|id| site.id(id))),
        ("Depends on", ids(&detail.view.depends)),
        ("Needed by", ids(&detail.dependants)),
        ("Relations", relations),
        ("Labels", pieces::chips(&task.labels)),
        ("Files", pieces::paths(&task.files)),
        ("Created", Some(created)),
        ("Started", task.started_at.map(|time| site.when(time))),
        ("Completed", task.completed_at.map(|time| site.when(time))),
    ])
}

fn checks(detail: &TaskDetail) -> Option<Markup> {
    let evidence = detail.evidence.as_ref();
    let evidence = evidence.filter(|bundle| bundle.status != EvidenceStatus::Invalidated);
    let results = || evidence.iter().flat_map(|bundle| &bundle.checks);
    pieces::list(&detail.view.task.checks, |check| {
        let result = results().find(|result| result.name == check.name);
        let state = match result {
            None => "not_run",
            Some(result) if result.covered_by.is_some() => "passed",
            Some(_) => "failed",
        };
        let name = html! {
            (line(&check.name))
            @if let Some(command) = &check.command { " " code { (line(command)) } }
        };
        html! {
            (entry(name, parts::status(state)))
            @if let Some(why) = result.and_then(|result| result.shortfall.as_ref()) {
                div.muted.small { (line(why)) }
            }
        }
    })
}

fn children(visit: &Visit, id: TaskId) -> Result<Option<Markup>> {
    let wanted = List {
        parent: Some(id),
        ..List::default()
    };
    let children = visit.ask(&LIST, wanted)?;
    let show = |child: &_| pieces::task_entry(visit.site, child);
    let list = pieces::list_of(children.total, &children.items, show);
    Ok(list.map(|list| html! { (list) a href=(visit.site.at(format!("/board?parent={id}"))) { "All on the board" } }))
}

fn tries(visit: &Visit, task_id: TaskId) -> Result<Option<Markup>> {
    let mut tries = visit.ask(&TRIES, TriesOf { task_id })?.items;
    tries.reverse();
    Ok(pieces::list(&tries, |one| {
        let what = html! { "Try " (one.ordinal) " by " (one.agent) ", " (visit.site.when(one.started_at)) };
        html! {
            (entry(what, super::agents::outcome(one.outcome)))
            div.muted.small {
                @if let Some(reason) = &one.reason { (line(reason)) " · " }
                code { (line(&one.branch)) }
            }
        }
    }))
}

pub fn notes(site: Site, notes: &[Note], whole: &str) -> Option<Markup> {
    let notes: Vec<_> = notes.iter().rev().collect();
    pieces::list(&notes, |note| {
        html! {
            div.note {
                div.muted.small { (line(&note.author)) ", " (site.when(note.created_at)) }
                (pieces::prose_within(NOTE_BYTES, &note.text, whole))
            }
        }
    })
}

fn memories(visit: &Visit, id: TaskId) -> Result<Option<Markup>> {
    let wanted = memory::List {
        task_id: Some(id),
        kind: None,
        standing: false,
        history: false,
        limit: None,
        offset: None,
    };
    let found = visit.ask(&memory::LIST, wanted)?;
    Ok(pieces::list_of(found.total, &found.items, |one| {
        visit.site.titled(one.memory.id(), &line(one.memory.text()))
    }))
}
