//! The task board: a column for each way that tasks stand, or all of one column as a list.

use cleo_core::calling::Page;
use cleo_core::tasks::lanes::{LANES, Lane, Lanes, OnBoard, Wanted};
use cleo_model::prose::{clipped, counted};
use cleo_model::task::{Priority, TaskType};
use cleo_model::{Keyword, Result};
use maud::{Markup, html};

use super::pieces::{self, choice, choice_among, line, text_field, words};
use crate::web::edit;
use crate::web::layout::View;
use crate::web::outcome;
use crate::web::parts::{self, Tone};
use crate::web::site::{Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

const CARDS_IN_A_COLUMN: u32 = 10;
const MOST_LABELS: usize = 5;
const MOST_HOLDS: usize = 20;

/// These have a column even while it is empty.
const ALWAYS: [Lane; 3] = [Lane::Ready, Lane::InProgress, Lane::Done];

/// These are only counted.
const ASIDE: [(Lane, &str); 2] = [
    (Lane::Open, "Epics and agents' own steps"),
    (Lane::GivenUp, "Given up"),
];

fn wanted(visit: &Visit) -> Result<Wanted> {
    let lane = visit.parsed("status")?;
    Ok(Wanted {
        lane,
        needs_review: visit.text("flagged").is_some(),
        under: visit.parsed("parent")?,
        kind: visit.parsed("type")?,
        priority: visit.parsed("priority")?,
        label: visit.text("label").map(Into::into),
        assignee: visit.text("assignee").map(Into::into),
        claimed_by: visit.text("agent").map(Into::into),
        limit: Some(lane.map_or(CARDS_IN_A_COLUMN, |_| PAGE_ROWS)),
        offset: lane.map(|_| visit.offset()),
    })
}

pub fn board(visit: &Visit) -> Result<View> {
    let found = wanted(visit).and_then(|wanted| Ok((visit.ask(&LANES, wanted.clone())?, wanted)));
    let (all, wanted, mistake) = match found {
        Ok((all, wanted)) => (all, wanted, None),
        Err(error) => {
            let counts_only = Wanted {
                limit: Some(0),
                ..Wanted::default()
            };
            (
                visit.ask(&LANES, counts_only.clone())?,
                counts_only,
                Some(error),
            )
        }
    };
    let total: usize = all.lanes.values().map(|tasks| tasks.total).sum();

    let fields = html! {
        (choice::<Lane>("Status", "status", visit.parsed("status").ok().flatten()))
        (choice::<TaskType>("Type", "type", visit.parsed("type").ok().flatten()))
        (choice::<Priority>("Priority", "priority", visit.parsed("priority").ok().flatten()))
        (text_field(visit, "Under", "parent", "T001"))
        (choice_among(visit, "Label", "label", &all.labels))
        (choice_among(visit, "Assigned to", "assignee", &all.assignees))
        (choice_among(visit, "Claimed by", "agent", &all.agents))
        label.switch { input type="checkbox" name="flagged" checked[visit.text("flagged").is_some()]; "Flagged" }
    };
    let adding = edit::task::adding(visit, wanted.under);
    let body = html! {
        (parts::heading("Board", html! { (counted(total, "task")) ", the latest change first." }))
        (pieces::filters(visit, fields))
        @if !adding.0.is_empty() { div.narrow.bare { (adding) } }
        @if let Some(error) = &mistake {
            (outcome::complaint(error))
        } @else if total == 0 {
            (parts::empty("No tasks here", "Loosen the filters, or add a task. `cleo add TITLE` does that too."))
        } @else if let Some(tasks) = wanted.lane.and_then(|lane| all.lanes.get(&lane)) {
            (list(visit, tasks))
        } @else {
            (columns(visit, &all))
        }
    };
    Ok(View::new(Section::Board, "Board", body))
}

fn columns(visit: &Visit, all: &Lanes) -> Markup {
    let is_aside = |lane: &Lane| ASIDE.iter().any(|it| it.0 == *lane);
    let has_column =
        |lane: &&Lane| ALWAYS.contains(lane) || all.lanes.contains_key(lane) && !is_aside(lane);
    let href = |lane: &Lane| visit.href_with("status", lane.as_str());
    let counted = |lane: &Lane| {
        let total = all.lanes.get(lane).map_or(0, |tasks| tasks.total);
        (format!("{} {total}", words(lane)), format!("#lane-{lane}"))
    };
    let jumps = Vec::from_iter(Lane::ALL.iter().filter(has_column).map(counted));
    html! {
        div.jumps { (pieces::tabs("Columns", jumps.iter().map(|(label, href)| (label.as_str(), href.clone(), false)))) }
        div.board {
            @for lane in Lane::ALL.iter().filter(has_column) {
                @let tasks = all.lanes.get(lane);
                section.column id={ "lane-" (lane.as_str()) } {
                    h2 { (parts::status(lane)) " " span.muted.small { (tasks.map_or(0, |tasks| tasks.total)) } }
                    @if let Some(tasks) = tasks {
                        @for task in &tasks.items { (card(visit.site, task)) }
                        @if tasks.next_offset.is_some() {
                            a.small href=(href(lane)) { "All " (tasks.total) " " (words(lane)) }
                        }
                    } @else {
                        p.muted.small { "None" }
                    }
                }
            }
        }
        div.row {
            @for (lane, label) in &ASIDE {
                @if let Some(tasks) = all.lanes.get(lane) { a href=(href(lane)) { (label) ": " (tasks.total) } }
            }
        }
    }
}

/// What sets it apart from an ordinary task.
fn marks(OnBoard { task, old_id, .. }: &OnBoard) -> Markup {
    html! {
        @if let Some(old_id) = old_id { span.chip.old title=(clipped(old_id, 80)) { (clipped(old_id, 80)) } }
        @if task.needs_review { (parts::status("needs_review")) }
        @match task.priority {
            Priority::Critical => (parts::badge(Tone::Bad, task.priority.as_str())),
            Priority::Medium => {}
            priority => span.chip { (priority) },
        }
        @if task.kind != TaskType::Task { span.chip { (task.kind) } }
        @if task.governed { span.chip { "governed" } }
        @for label in task.labels.iter().take(MOST_LABELS) { span.chip { "#" (clipped(label, 30)) } }
    }
}

fn holds(one: &OnBoard) -> Markup {
    let holds = &one.task.holds;
    html! {
        @if let Some(reason) = &one.reason { div.muted.small { "Reason: " (line(reason)) } }
        @for why in holds.iter().take(MOST_HOLDS) { div.muted.small { (line(why)) } }
        @if holds.len() > MOST_HOLDS { div.muted.small { "and " (holds.len() - MOST_HOLDS) " more" } }
    }
}

fn people(site: Site, one: &OnBoard) -> Markup {
    html! {
        @if let Some(worker) = &one.worker {
            @if one.task.status.is_terminal() { "finished by " } @else { "with " } (clipped(worker, 60)) " · "
        }
        @if let Some(assignee) = one.task.assignee.as_ref().filter(|it| one.worker.as_ref() != Some(it)) { "for " (clipped(assignee, 60)) " · " }
        (site.when(one.updated_at))
    }
}

fn card(site: Site, one: &OnBoard) -> Markup {
    html! {
        a.task href=[site.href(one.task.id)] {
            span { span.id.muted { (one.task.id) } " " (clipped(&one.task.title, 140)) }
            span.row { (marks(one)) }
            (holds(one))
            span.muted.small { (people(site, one)) }
        }
    }
}

fn list(visit: &Visit, tasks: &Page<OnBoard>) -> Markup {
    html! {
        ul.rows {
            @for one in &tasks.items {
                li {
                    (visit.site.titled(one.task.id, &line(&one.task.title)))
                    (holds(one))
                    div.meta.small {
                        (marks(one))
                        @if let Some(parent) = one.task.parent { span { "under " (parent) } }
                        span { (people(visit.site, one)) }
                    }
                }
            }
        }
        (visit.pager(tasks))
    }
}
