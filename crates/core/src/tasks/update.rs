//! Changing a task's fields, and adding notes. Nothing that is replaced is lost: the journal keeps it.

use cleo_model::check::Check;
use cleo_model::nexus::{Anywhere, Remote};
use cleo_model::task::{Note, Priority, Protocol, Size, Task, TaskStatus, TaskType};
use serde_json::Value;

use super::finish::{self, Transition};
use super::moves;
use super::safeguards::{
    approve_loosening, change_depth, edited_checks, freeings, govern_below, loosenings,
};
use super::view::{TaskView, view};
use super::{add, hierarchy};
use crate::admit::{cycles, governance};
use crate::decisions::governing;
use crate::prelude::*;
use crate::remote::{self, links};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&UPDATE, &NOTE];

pub const UPDATE: Operation<Update, TaskView> =
    Operation::mutate("tasks.update", Tier::Everyday, update)
        .help("Change a task's fields, labels, parent or dependencies; a note is appended")
        .example(r#"{"taskId":"T002","priority":"high","addDepends":["T001"]}"#);

pub const NOTE: Operation<AddNote, TaskView> =
    Operation::mutate("tasks.note", Tier::Everyday, note)
        .help("Append a note to a task")
        .example(r#"{"taskId":"T002","text":"The index needs a migration"}"#);

params! {
    pub struct Update {
        pub task_id: TaskId,
        /// Refuse if the task has changed since it had this version.
        pub expected_version: Option<u32>,
        pub title: Option<String>,
        pub description: Option<String>,
        #[serde(rename = "type")]
        pub kind: Option<TaskType>,
        pub priority: Option<Priority>,
        pub size: Option<Size>,
        pub protocol: Option<Protocol>,
        pub assignee: Option<String>,
        #[serde(default)]
        pub clear_assignee: bool,
        /// It is not ready before this date.
        pub not_before: Option<Date>,
        #[serde(default)]
        pub clear_not_before: bool,
        #[serde(alias = "notes")]
        pub note: Option<String>,
        /// Goes through the same gates as `tasks.transition`.
        pub status: Option<TaskStatus>,
        pub reason: Option<String>,
        pub parent: Option<TaskId>,
        #[serde(default)]
        pub clear_parent: bool,
        /// Clearing it is a person's act.
        pub governed: Option<bool>,
        /// Replaces them all; `addLabels` and `removeLabels` lose nobody's concurrent change.
        pub labels: Option<Vec<String>>,
        #[serde(default)]
        pub add_labels: Vec<String>,
        #[serde(default)]
        pub remove_labels: Vec<String>,
        pub files: Option<Vec<String>>,
        #[serde(default)]
        pub add_files: Vec<String>,
        #[serde(default)]
        pub remove_files: Vec<String>,
        pub depends: Option<Vec<Anywhere<TaskId>>>,
        #[serde(default)]
        pub add_depends: Vec<Anywhere<TaskId>>,
        #[serde(default)]
        pub remove_depends: Vec<Anywhere<TaskId>>,
        pub acceptance: Option<Vec<String>>,
        #[serde(default)]
        pub add_acceptance: Vec<String>,
        #[serde(default)]
        pub add_checks: Vec<Check>,
        /// By name. A person's act.
        #[serde(default)]
        pub remove_checks: Vec<String>,
        /// Accepted decisions that it implements. Only reconciling takes one away.
        #[serde(default, alias = "decisions")]
        pub add_decisions: Vec<Anywhere<DecisionId>>,
    }

    pub struct AddNote {
        pub task_id: TaskId,
        pub text: String,
    }
}

fn note(cx: &Mutation, args: AddNote) -> Result<TaskView> {
    let mut task = cx.db.task(args.task_id)?;
    append_note(cx, &mut task, limits::prose("note", &args.text)?)?;
    view(cx.db, task)
}

pub(super) fn append_note(cx: &Mutation, task: &mut Task, text: String) -> Result<()> {
    let details = json!({"note": clipped(&text, 200)});
    cx.db.insert(&Note {
        task_id: task.id,
        text,
        author: cx.caller_name(),
        created_at: cx.now(),
    })?;
    moves::save(cx, task, Event::TaskNoted, details)
}

fn update(cx: &Mutation, args: Update) -> Result<TaskView> {
    let mut before = cx.db.task(args.task_id)?;
    if let Some(expected) = args
        .expected_version
        .filter(|expected| *expected != before.version)
    {
        return Err(Code::ConcurrentModification
            .because(format!(
                "{} is at version {}, not {expected}: somebody changed it meanwhile",
                before.id, before.version
            ))
            .fix(format!(
                "read it again with `cleo show {}`, then repeat the change",
                before.id
            )));
    }
    // The move goes first: its refusal is committed, and must not take half an update with it.
    if let Some(to) = args.status.filter(|to| *to != before.status) {
        if !loosenings(cx, &before, &with_fields(cx, &before, &args)?, &args)?.is_empty()
            || !args.add_checks.is_empty()
            || args.governed == Some(true)
        {
            return Err(Code::InvalidInput
                .because("a task's status and its safeguards cannot change in one call")
                .fix("make two calls"));
        }
        let moving = Transition {
            task_id: before.id,
            to: Some(to),
            reason: args.reason.clone(),
            replacement_id: None,
        };
        before = finish::transition(cx, moving)?.view.task;
        cx.admit()?;
    }

    let earlier = view(cx.db, before.clone())?;
    let mut task = with_fields(cx, &before, &args)?;
    let mut loosened = loosenings(cx, &before, &task, &args)?;
    loosened.extend(freeings(
        cx,
        task.id,
        &dropped_dependencies(&earlier, &args),
    )?);
    let approval = approve_loosening(cx, &before, loosened)?;
    let governed = std::mem::replace(&mut task.governed, before.governed);
    if let Some(parent) = task.parent.filter(|_| task.parent != before.parent) {
        cx.db.update(&task)?;
        remote::cycles::check_edge_here(cx.db, &cycles::waits_of_parent((task.id, parent)))?;
    }
    change_dependencies(cx, &task, &earlier, &args)?;
    args.add_decisions
        .iter()
        .try_for_each(|decision| add::implement(cx, task.id, decision))?;
    change_depth(cx, &mut task, governed, approval.as_ref())?;

    let replaced = replaced_values(&earlier, &view(cx.db, task.clone())?);
    if !replaced.is_empty() || !args.add_decisions.is_empty() {
        moves::save(
            cx,
            &mut task,
            Event::TaskUpdated,
            json!({"before": replaced}),
        )?;
    }
    if governance::reaches_below(cx.db, &before, &task)? {
        govern_below(cx, task.id)?;
    }
    if task.files != before.files || task.parent != before.parent {
        cx.admit()?;
        governing::pin(cx, task.id, &before)?;
        governing::pin(cx, task.id, &task)?;
        governing::inherit_flags(
            cx,
            &task,
            task.parent.filter(|_| task.parent != before.parent),
        )?;
    }
    if let Some(text) = args.note {
        append_note(cx, &mut task, limits::prose("note", &text)?)?;
    }
    view(cx.db, task)
}

fn edited<T: Clone + PartialEq>(
    now: &[T],
    whole: Option<&[T]>,
    added: &[T],
    removed: &[T],
) -> Vec<T> {
    let all = whole.unwrap_or(now).iter().chain(added);
    all.filter(|item| !removed.contains(item))
        .cloned()
        .collect()
}

fn with_fields(cx: &Query, before: &Task, args: &Update) -> Result<Task> {
    let mut task = before.clone();
    task.title = limits::line("title", args.title.as_ref().unwrap_or(&task.title))?;
    task.description = limits::text(
        "description",
        args.description.as_ref().unwrap_or(&task.description),
    )?;
    task.priority = args.priority.unwrap_or(task.priority);
    task.size = args.size.or(task.size);
    task.protocol = args.protocol.or(task.protocol);
    let assignee = add::assignee_named(args.assignee.as_deref())?;
    task.assignee = assignee.or(task.assignee.filter(|_| !args.clear_assignee));
    task.not_before = args
        .not_before
        .or(task.not_before.filter(|_| !args.clear_not_before));
    task.acceptance = limits::lines(
        "acceptance criterion",
        &edited(
            &task.acceptance,
            args.acceptance.as_deref(),
            &args.add_acceptance,
            &[],
        ),
    )?;
    limits::count("removeLabels", args.remove_labels.len())?;
    task.labels = limits::lines(
        "label",
        &edited(
            &task.labels,
            args.labels.as_deref(),
            &args.add_labels,
            &args.remove_labels,
        ),
    )?;
    let removed_files = add::project_paths(cx, &args.remove_files)?;
    task.files = add::project_paths(
        cx,
        &edited(&task.files, args.files.as_deref(), &args.add_files, &[]),
    )?;
    task.files.retain(|file| !removed_files.contains(file));

    task.kind = args.kind.unwrap_or(task.kind);
    if !args.add_checks.is_empty() || !args.remove_checks.is_empty() {
        task.checks = edited_checks(before, args)?;
    }
    if args.clear_parent {
        task.parent = None;
    } else if let Some(parent) = args.parent {
        task.parent = Some(hierarchy::parent(cx.db, parent)?.id);
    }
    let inherits = governance::owed(cx.db, before, &task)?.is_some();
    task.governed = args.governed.unwrap_or(task.governed || inherits);
    Ok(task)
}

fn wanted_dependencies(now: &[Anywhere<TaskId>], args: &Update) -> Vec<Anywhere<TaskId>> {
    edited(
        now,
        args.depends.as_deref(),
        &args.add_depends,
        &args.remove_depends,
    )
}

fn present_dependencies(task: &TaskView) -> Vec<Anywhere<TaskId>> {
    let here = task.depends.iter().copied().map(Anywhere::Here);
    let there = task.remote_depends.iter().cloned().map(Anywhere::There);
    here.chain(there).collect()
}

fn dropped_dependencies(earlier: &TaskView, args: &Update) -> Vec<Anywhere<TaskId>> {
    let mut now = present_dependencies(earlier);
    let wanted = wanted_dependencies(&now, args);
    now.retain(|on| !wanted.contains(on));
    now
}

fn change_dependencies(
    cx: &Mutation,
    task: &Task,
    earlier: &TaskView,
    args: &Update,
) -> Result<()> {
    let now = present_dependencies(earlier);
    let wanted = wanted_dependencies(&now, args);
    limits::count("depends", wanted.len())?;
    for gone in &dropped_dependencies(earlier, args) {
        match gone {
            Anywhere::Here(on) => cx.db.remove_dependency(task.id, *on)?,
            Anywhere::There(on) => links::stop_depending(cx, task.id, on)?,
        }
    }
    for new in wanted.iter().filter(|on| !now.contains(on)) {
        match new {
            Anywhere::Here(on) => add::depend(cx, task.id, *on)?,
            Anywhere::There(on) => links::depend(cx, task.id, on)?,
        }
    }
    Ok(())
}

/// Takes away dependencies on other projects' tasks, as an update would.
pub fn stop_depending_elsewhere(cx: &Mutation, task: &Task, on: &[Remote<TaskId>]) -> Result<()> {
    let dropped = Vec::from_iter(on.iter().cloned().map(Anywhere::There));
    approve_loosening(cx, task, freeings(cx, task.id, &dropped)?)?;
    on.iter()
        .try_for_each(|on| links::stop_depending(cx, task.id, on))
}

/// The earlier value of each field that changed.
fn replaced_values(before: &TaskView, after: &TaskView) -> serde_json::Map<String, Value> {
    let (Ok(Value::Object(mut before)), Ok(after)) =
        (serde_json::to_value(before), serde_json::to_value(after))
    else {
        return serde_json::Map::new();
    };
    before.retain(|field, value| after.get(field) != Some(value));
    before
}
