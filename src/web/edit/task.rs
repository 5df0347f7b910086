//! Adding, editing, blocking and unblocking a task.

use cleo_core::tasks::add::ADD;
use cleo_core::tasks::finish::TRANSITION;
use cleo_core::tasks::read::SHOW;
use cleo_core::tasks::update::UPDATE;
use cleo_core::tasks::view::OfTask;
use cleo_model::task::{Priority, Task, TaskStatus, TaskType};
use cleo_model::{Keyword, Result, TaskId, limits};
use maud::{Markup, html};
use serde_json::json;

use super::{perform, typed};
use crate::web::forms::{self, Form};
use crate::web::outcome::Done;
use crate::web::visit::Visit;

const LABELS: &str = "Labels, with commas between";

fn labels(text: &str) -> Vec<&str> {
    let labels = text.split(',').map(str::trim);
    labels.filter(|label| !label.is_empty()).collect()
}

pub fn adding(visit: &Visit, parent: Option<TaskId>) -> Markup {
    let form = Form::new(visit, "add-task");
    let fields = html! {
        (form.line("Title", "title", ""))
        (form.text("Description", "description", ""))
        div.fields {
            (form.choice("Type", "type", TaskType::default()))
            (form.choice("Priority", "priority", Priority::default()))
            (form.line("Assignee", "assignee", ""))
            (form.line("Parent", "parent", &parent.map(|id| id.to_string()).unwrap_or_default()))
        }
        (form.line(LABELS, "labels", ""))
    };
    form.posting("Add a task", "Add the task", "", fields)
}

pub fn add(visit: &Visit) -> Result<Done> {
    let params = json!({
        "title": typed(visit, "title"),
        "description": typed(visit, "description"),
        "type": visit.text("type"),
        "priority": visit.text("priority"),
        "assignee": visit.text("assignee"),
        "parent": visit.parsed::<TaskId>("parent")?,
        "labels": labels(&typed(visit, "labels")),
    });
    perform(visit, &ADD, params, |id| format!("Added {id}."))
}

pub fn editing(visit: &Visit, task: &Task) -> Markup {
    let form = Form::new(visit, "task");
    let fields = html! {
        (form.line("Title", "title", &task.title))
        @if task.description.len() <= LONGEST_EDITED { (form.text("Description", "description", &task.description)) }
        (form.choice("Priority", "priority", task.priority))
        (form.line("Assignee", "assignee", task.assignee.as_deref().unwrap_or_default()))
        (form.line(LABELS, "labels", &task.labels.join(", ")))
    };
    form.posting("Edit", "Save", task.id, fields)
}

/// A longer description would not fit a request once it is encoded.
const LONGEST_EDITED: usize = 40_000;

pub fn edit(visit: &Visit) -> Result<Done> {
    let task_id = typed(visit, "id").parse()?;
    let task = visit.ask(&SHOW, OfTask { task_id })?.view.task;
    let edited = |name, present: &str| forms::edited(&visit.fields, name, present);
    let new_labels = edited("labels", &task.labels.join(", "))?;
    let assignee = edited("assignee", task.assignee.as_deref().unwrap_or_default())?;
    let params = json!({
        "taskId": task_id,
        "expectedVersion": task.version,
        "title": edited("title", &task.title)?,
        "description": edited("description", &task.description)?,
        "priority": edited("priority", task.priority.as_str())?,
        "assignee": assignee.as_deref().filter(|name| !name.is_empty()),
        "clearAssignee": assignee.as_deref() == Some(""),
        "labels": new_labels.as_deref().map(labels),
    });
    perform(visit, &UPDATE, params, |id| format!("Saved {id}."))
}

pub fn blocking(visit: &Visit, task: &Task) -> Markup {
    match task.status {
        TaskStatus::Blocked => {
            Form::new(visit, "unblock").posting("Unblock", "Unblock it", task.id, html! {})
        }
        status if status.is_terminal() => html! {},
        _ => {
            let form = Form::new(visit, "block");
            form.posting(
                "Block",
                "Block it",
                task.id,
                form.line("What it waits for", "reason", ""),
            )
        }
    }
}

pub fn block(visit: &Visit) -> Result<Done> {
    let reason = limits::line("reason", &typed(visit, "reason"))?;
    let params = json!({"taskId": typed(visit, "id"), "to": TaskStatus::Blocked, "reason": reason});
    perform(visit, &TRANSITION, params, |id| format!("Blocked {id}."))
}

pub fn unblock(visit: &Visit) -> Result<Done> {
    let params = json!({"taskId": typed(visit, "id")});
    perform(visit, &TRANSITION, params, |id| format!("Unblocked {id}."))
}
