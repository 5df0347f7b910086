//! Edits of what guards a task: its type, its checks, its place, and being governed.

use cleo_model::approval::{Action, Role};
use cleo_model::board::Hold;
use cleo_model::check::{self, Check};
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::update::{Update, new_parent};
use super::{board, finish, hierarchy, moves};
use crate::approval::command_line;
use crate::prelude::*;

/// Epics and discovery tasks are spared some gates, so no guarded task becomes one by an edit.
pub(super) fn check_type_change(db: &Reader, task: &Task, to: TaskType) -> Result<()> {
    let involves = |kind| task.kind == kind || to == kind;
    let is_guarded = task.governed || !task.checks.is_empty() || db.pipeline(task.id)?.is_some();
    if involves(TaskType::Discovery) || involves(TaskType::Epic) && is_guarded {
        return Err(Code::ValidationError
            .because(format!(
                "the {} {} cannot become a {to}",
                task.kind, task.id
            ))
            .fix(format!("add a new {to}")));
    }
    Ok(())
}

pub(super) fn edited_checks(task: &Task, args: &Update) -> Result<Vec<Check>> {
    let is_frozen = !matches!(
        task.status,
        TaskStatus::Draft | TaskStatus::Sized | TaskStatus::Done
    );
    if task.needs_proof() && is_frozen {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!(
                "the checks of {} were frozen by its review",
                task.id
            ))
            .fix(format!(
                "`cleo abort {0} --reason …`, then `cleo review {0}` with the new checks",
                task.id
            )));
    }
    if let Some(unknown) = args
        .remove_checks
        .iter()
        .find(|name| !task.checks.iter().any(|check| check.name == **name))
    {
        let names = joined(task.checks.iter().map(|check| &check.name));
        return Err(Code::NotFound
            .because(format!("{} has no check \"{unknown}\"", task.id))
            .fix(format!("its checks: {names}")));
    }
    let kept = task
        .checks
        .iter()
        .filter(|check| !args.remove_checks.contains(&check.name));
    let checks: Vec<_> = kept.chain(&args.add_checks).cloned().collect();
    check::validate(&checks)?;
    Ok(checks)
}

/// The changes that only a person may make: each in words, and as flags of `cleo update`.
pub(super) fn loosenings(
    db: &Reader,
    task: &Task,
    args: &Update,
) -> Result<Vec<(String, Vec<String>)>> {
    let mut found = Vec::new();
    if task.governed && args.governed == Some(false) {
        found.push((
            "no longer governed: it needs no proof and no approval".into(),
            vec!["--plain".into()],
        ));
    }
    for check in task
        .checks
        .iter()
        .filter(|check| args.remove_checks.contains(&check.name))
    {
        found.push((
            format!("loses the check {}", check.describe()),
            vec!["--remove-check".into(), check.name.clone()],
        ));
    }
    if let Some(parent) = new_parent(task, args) {
        let below: Vec<_> = hierarchy::generations(db, &[task.id])?
            .iter()
            .flatten()
            .map(|card| card.id)
            .collect();
        let mut guards = std::iter::once(task.clone())
            .chain(db.tasks_among(&below)?)
            .map(|task| finish::guard_on(db, &task));
        let holds = board::around(db, std::slice::from_ref(task))?.holds(task.id);
        let is_gated = holds
            .iter()
            .any(|hold| matches!(hold, Hold::Gated { epic } if Some(*epic) != parent));
        let gate = is_gated.then_some("its epic has not passed the gate to implementation");
        if let Some(why) = guards.find_map(Result::transpose).transpose()?.or(gate) {
            let words = parent.map_or(vec!["--no-parent".into()], |parent| {
                vec!["--parent".into(), parent.to_string()]
            });
            found.push((
                format!(
                    "moves under {}, though {why}",
                    parent.map_or("no parent".into(), |id| id.to_string())
                ),
                words,
            ));
        }
    }
    Ok(found)
}

pub(super) fn approve_loosening(
    cx: &Mutation,
    task: &Task,
    args: &Update,
) -> Result<Option<Approval>> {
    let (changes, flags): (Vec<_>, Vec<_>) = loosenings(cx.db, task, args)?.into_iter().unzip();
    if changes.is_empty() {
        return Ok(None);
    }
    let words = ["update".to_owned(), task.id.to_string()]
        .into_iter()
        .chain(flags.concat());
    let act = Act::new(
        Action::LoosenTask,
        task.id,
        format!("Loosen {}", task.name()),
        command_line(words),
    )
    .on(Role::Concerned, task.uid, Some(task.content_hash()))
    .detail(changes.join("; "))
    .showing(changes.iter().map(|change| format!("  {change}")));
    cx.approval(act).map(Some)
}

/// Plain or governed. The task moves to the status that matches on the other path.
pub(super) fn change_depth(
    cx: &Mutation,
    task: &mut Task,
    governed: Option<bool>,
    approval: Option<&Approval>,
) -> Result<()> {
    use TaskStatus::*;
    if governed.is_none_or(|governed| governed == task.governed) {
        return Ok(());
    }
    if task.kind == TaskType::Discovery
        || task.status == Blocked
        || !task.governed && task.status != Ready && task.kind != TaskType::Epic
    {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!(
                "the {} {} is {}, and cannot change between plain and governed now",
                task.kind, task.id, task.status
            ))
            .fix("release, unblock or reopen it first; a discovery task is always governed"));
    }

    task.governed = !task.governed;
    if task.governed {
        govern_below(cx, task)?;
    }
    let to = match task.status {
        Ready | Draft | Sized => task.first_status(),
        VerificationPending | Verified | ApprovalPending => InProgress,
        other => other,
    };
    match approval {
        _ if to == task.status => Ok(()),
        Some(approval) if !task.governed => {
            moves::by_ruling(cx, task, to, "no longer governed".into(), approval)
        }
        _ => moves::into_draft(cx, task),
    }
}

/// Work that is under way stays plain, since no baseline was taken when it started.
fn govern_below(cx: &Mutation, task: &Task) -> Result<()> {
    let below: Vec<_> = hierarchy::generations(cx.db, &[task.id])?
        .iter()
        .flatten()
        .map(|card| card.id)
        .collect();
    for mut child in cx
        .db
        .tasks_among(&below)?
        .into_iter()
        .filter(|child| !child.governed && !child.status.is_terminal())
    {
        child.governed = true;
        match child.status {
            _ if !child.needs_proof() => moves::save(
                cx,
                &mut child,
                Event::TaskUpdated,
                json!({"before": {"governed": false}}),
            )?,
            TaskStatus::Ready => moves::into_draft(cx, &mut child)?,
            status => cx.warn(format!("{} is {status}, so it stays plain", child.id)),
        }
    }
    Ok(())
}

/// A person approved the task as it read then.
pub(super) fn refuse_edit_of_approved(before: &Task, after: &Task) -> Result<()> {
    if before.needs_proof()
        && before.status == TaskStatus::Done
        && before.content_hash() != after.content_hash()
    {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!(
                "{} was approved as it reads, so its text, files and checks cannot change",
                before.id
            ))
            .fix("add a note, or a new task for further work"));
    }
    Ok(())
}

/// Why no other tool's file may change the task's status, type or place.
pub fn guard_against_import(db: &Reader, task: &Task) -> Result<Option<&'static str>> {
    if db.pipeline(task.id)?.is_some() {
        return Ok(Some("the epic has a pipeline"));
    }
    let holds = board::around(db, std::slice::from_ref(task))?.holds(task.id);
    if holds.iter().any(|hold| matches!(hold, Hold::Gated { .. })) {
        return Ok(Some("its epic has not passed the gate to implementation"));
    }
    if let Some(why) = finish::guard_on(db, task)? {
        return Ok(Some(why));
    }
    if !task.checks.is_empty() {
        return Ok(Some("the task has checks to pass"));
    }

    let below = hierarchy::generations(db, &[task.id])?;
    for card in below.iter().flatten() {
        if !card.status.is_terminal() && finish::guard_on(db, &db.task(card.id)?)?.is_some() {
            return Ok(Some("governed or flagged work is open under it"));
        }
    }
    Ok(None)
}
