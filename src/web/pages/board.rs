//! The task board: a column for each status, or all of one status as a list.

use cleo_core::calling::Page;
use cleo_core::tasks::read::{LIST, List};
use cleo_core::tasks::view::TaskSummary;
use cleo_model::prose::{clipped, counted};
use cleo_model::task::{Priority, TaskStatus, TaskType};
use cleo_model::{Keyword, Result};
use maud::{Markup, html};

use super::pieces::{self, choice, line, text_field, words};
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

const CARDS_IN_A_COLUMN: u32 = 10;

/// These have a column even while it is empty.
const ALWAYS: [TaskStatus; 3] = [TaskStatus::Ready, TaskStatus::InProgress, TaskStatus::Done];

pub fn board(visit: &Visit) -> Result<View> {
    let filter = List {
        status: visit.parsed("status")?,
        needs_review: visit.text("flagged").is_some(),
        parent: visit.parsed("parent")?,
        kind: visit.parsed("type")?,
        priority: visit.parsed("priority")?,
        label: visit.text("label").map(Into::into),
        claimed_by: visit.text("agent").map(Into::into),
        ..List::default()
    };
    let total = newest(visit, &filter, 0, 0)?.total;

    let fields = html! {
        (choice("Status", "status", filter.status))
        (choice("Type", "type", filter.kind))
        (choice("Priority", "priority", filter.priority))
        (text_field(visit, "Parent", "parent", "T001"))
        (text_field(visit, "Label", "label", ""))
        (text_field(visit, "Claimed by", "agent", ""))
        label.switch { input type="checkbox" name="flagged" checked[filter.needs_review]; "Needs review" }
    };
    let body = html! {
        (parts::heading("Board", html! { (counted(total, "task")) ", newest first." }))
        (pieces::filters(visit, fields))
        @if total == 0 {
            (parts::empty("No tasks here", "Loosen the filters, or add a task with `cleo add TITLE`."))
        } @else if filter.status.is_some() {
            (list(visit, &filter)?)
        } @else {
            (columns(visit, &filter)?)
        }
    };
    Ok(View::new(Section::Board, "Board", body))
}

fn newest(visit: &Visit, filter: &List, limit: u32, offset: u32) -> Result<Page<TaskSummary>> {
    pieces::newest_first(limit, offset, |limit, offset| {
        let wanted = List {
            limit,
            offset,
            ..filter.clone()
        };
        visit.ask(&LIST, wanted)
    })
}

fn columns(visit: &Visit, filter: &List) -> Result<Markup> {
    let (mut columns, mut given_up) = (Vec::new(), Vec::new());
    for &status in TaskStatus::ALL {
        let filter = List {
            status: Some(status),
            ..filter.clone()
        };
        let tasks = newest(visit, &filter, CARDS_IN_A_COLUMN, 0)?;
        match status {
            _ if ALWAYS.contains(&status) => columns.push((status, tasks)),
            _ if tasks.total == 0 => {}
            _ if status.is_terminal() => given_up.push((status, tasks.total)),
            _ => columns.push((status, tasks)),
        }
    }
    columns.sort_by_key(|(status, _)| status.is_terminal());

    let href = |status: &TaskStatus| visit.href_with("status", status.as_str());
    Ok(html! {
        div.board {
            @for (status, tasks) in &columns {
                section.column {
                    h2 { (parts::status(status)) " " span.muted.small { (tasks.total) } }
                    @for task in &tasks.items { (card(visit.site, task)) }
                    @if tasks.total == 0 { p.muted.small { "None" } }
                    @if tasks.next_offset.is_some() {
                        a.small href=(href(status)) { "All " (tasks.total) " " (words(status)) }
                    }
                }
            }
        }
        @if !given_up.is_empty() {
            div.row.muted {
                "Given up:"
                @for (status, count) in &given_up { a href=(href(status)) { (count) " " (status) } }
            }
        }
    })
}

/// What sets it apart from an ordinary task.
fn marks(task: &TaskSummary) -> Markup {
    html! {
        @if task.needs_review { (parts::status("needs_review")) }
        @match task.priority {
            Priority::Critical => (parts::badge(Tone::Bad, task.priority.as_str())),
            Priority::Medium => {}
            priority => span.chip { (priority) },
        }
        @if task.kind != TaskType::Task { span.chip { (task.kind) } }
        @if task.governed { span.chip { "governed" } }
    }
}

fn card(site: Site, task: &TaskSummary) -> Markup {
    html! {
        a.task href=[site.href(task.id)] {
            span.row { span.id.muted { (task.id) } (marks(task)) }
            span { (clipped(&task.title, 140)) }
            @if let Some(agent) = &task.claimed_by { span.muted.small { "with " (clipped(agent, 60)) } }
            @if let Some(hold) = task.holds.first() { span.muted.small { (clipped(hold, 90)) } }
        }
    }
}

fn list(visit: &Visit, filter: &List) -> Result<Markup> {
    let tasks = newest(visit, filter, PAGE_ROWS, visit.offset())?;
    let rows = html! {
        @for task in &tasks.items {
            tr {
                td.wide {
                    (visit.site.titled(task.id, &line(&task.title)))
                    @if let Some(hold) = task.holds.first() { div.muted.small { (line(hold)) } }
                }
                td { span.row { (marks(task)) } }
                td { @if let Some(parent) = task.parent { (visit.site.id(parent)) } }
                td.muted { (line(task.claimed_by.as_deref().unwrap_or_default())) }
            }
        }
    };
    Ok(html! {
        (parts::table("Tasks", &["Task", "Marks", "Parent", "Claimed by"], rows))
        (visit.pager(&tasks))
    })
}
