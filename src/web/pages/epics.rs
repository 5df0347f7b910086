//! Epics, each with its way through the stages.

use cleo_core::memory::manifest;
use cleo_core::pipeline::read::{self as pipeline, PipelineDetail, PipelineView};
use cleo_core::tasks::read as tasks;
use cleo_core::tasks::view::OfTask;
use cleo_model::pipeline::StageStatus;
use cleo_model::task::TaskType;
use cleo_model::{Code, Result, TaskId};
use maud::{Markup, html};

use super::pieces::{self, card_if, entry, line};
use super::{documents, waves};
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Place, Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

/// None for an epic that is only a folder of tasks.
fn pipeline_of(visit: &Visit, epic_id: TaskId) -> Result<Option<PipelineDetail>> {
    match visit.ask(&pipeline::SHOW, pipeline::OfEpic { epic_id }) {
        Err(error) if error.code == Code::NotFound => Ok(None),
        found => found.map(Some),
    }
}

pub fn all(visit: &Visit) -> Result<View> {
    let (site, open) = (visit.site, visit.text("all").is_none());
    let epics = pieces::newest_first(PAGE_ROWS, visit.offset(), |limit, offset| {
        let wanted = tasks::List {
            kind: Some(TaskType::Epic),
            open,
            without_bare_epics: open,
            limit,
            offset,
            ..tasks::List::default()
        };
        visit.ask(&tasks::LIST, wanted)
    })?;

    let mut rows = Vec::new();
    for epic in &epics.items {
        let detail = visit.ask(&tasks::SHOW, OfTask { task_id: epic.id })?;
        let pipeline = pipeline_of(visit, epic.id)?.map(|found| found.pipeline);
        rows.push(html! {
            div.entry {
                a href=[site.href(Place::Epic(epic.id))] { span.id { (epic.id) } " " (line(&epic.title)) }
                span.row {
                    @if let Some(pipeline) = &pipeline { (standing(pipeline)) }
                    @else if epic.status.is_terminal() { (parts::status(epic.status)) }
                    (pieces::progress(&detail.progress))
                }
            }
            @if let Some(pipeline) = &pipeline { (stages(site, pipeline, false)) }
        });
    }

    let tabs = [("Open", "?".into(), open), ("All", "?all=1".into(), !open)];
    let body = html! {
        (parts::heading("Epics", "Newest first, each on its way from research to release."))
        (pieces::tabs("Which epics", tabs))
        @if rows.is_empty() {
            (parts::empty("No epics here", "Begin one with `cleo add TITLE --type epic`."))
        } @else {
            ul.rows { @for row in rows { li { (row) } } }
        }
        (visit.pager(&epics))
    };
    Ok(View::new(Section::Epics, "Epics", body))
}

fn standing(pipeline: &PipelineView) -> Markup {
    match pipeline.waits_for_person {
        true => parts::badge(Tone::Waiting, "waits for a person"),
        false => parts::status(pipeline.status),
    }
}

fn stages(site: Site, pipeline: &PipelineView, with_artifacts: bool) -> Markup {
    html! {
        ol.stages aria-label={ "The stages of " (pipeline.epic_id) } {
            @for stage in &pipeline.stages {
                @let is_current = pipeline.current_stage == Some(stage.name);
                @let (tone, mark) = match stage.status {
                    StageStatus::Completed => (Tone::Good, "✓"),
                    StageStatus::Skipped => (Tone::Plain, "–"),
                    _ if is_current && pipeline.waits_for_person => (Tone::Waiting, "●"),
                    StageStatus::NotStarted if !is_current => (Tone::Plain, "○"),
                    _ => (Tone::Busy, "●"),
                };
                li.(tone.class()) aria-current=[is_current.then_some("step")] title=(pieces::words(stage.status)) {
                    span {
                        span aria-hidden="true" { (mark) " " }
                        (stage.name.replace("architecture_", ""))
                        span.unseen { ": " (pieces::words(stage.status)) }
                    }
                    @for artifact in stage.artifacts.iter().take(3).filter(|_| with_artifacts) {
                        @if let Some(place) = Place::named(artifact) {
                            span.id { (site.link(place, artifact)) }
                        }
                    }
                }
            }
        }
    }
}

pub fn one(visit: &Visit) -> Result<View> {
    let (site, id) = (visit.site, visit.id::<TaskId>()?);
    let detail = visit.ask(&tasks::SHOW, OfTask { task_id: id })?;
    let epic = &detail.view.task;
    if epic.kind != TaskType::Epic {
        return super::task::task(visit);
    }
    let pipeline = pipeline_of(visit, id)?;
    let wanted = manifest::List {
        epic_id: Some(id),
        ..documents::any_research(None, None)
    };
    let research = visit.ask(&manifest::LIST, wanted)?;
    let research = pieces::list_of(research.total, &research.items, |one| {
        let kind = html! { span.muted.small { (line(&one.agent_type)) } };
        entry(site.titled(one.id, &line(&one.title)), kind)
    });

    let body = html! {
        (parts::heading(html! { span.id { (id) } " " (epic.title) }, html! {
            @match &pipeline {
                Some(found) => (standing(&found.pipeline)),
                None => (parts::status(epic.status)),
            }
            (pieces::progress(&detail.progress))
            (site.link(id, "Description and notes"))
            a href=(site.at(format!("/board?parent={id}"))) { "Its board" }
        }))
        (pieces::flags(site, &detail.flags))
        @if let Some(PipelineDetail { pipeline, .. }) = &pipeline {
            (parts::card("Stages", html! {
                (stages(site, pipeline, true))
                @if let Some(next) = &pipeline.next { p.muted { "Next: " (parts::command(next)) } }
            }))
        }
        div.beside {
            @if let Some(found) = &pipeline {
                (card_if("Decisions", pieces::list(&found.decisions, |one| {
                    let one = &one.decision;
                    entry(site.titled(one.id, &line(&one.title)), parts::status(one.status))
                })))
                (card_if("Specifications", pieces::list(&found.specifications, |one| {
                    entry(site.titled(one.id, &line(&one.title)), parts::status(one.status))
                })))
            }
            (card_if("Documents", research))
        }
        (waves::waves(visit, id, &detail.progress)?)
    };
    let title = format!("{id} {}", line(&epic.title));
    Ok(View::new(Section::Epics, title, body))
}
