//! Edits of what guards a task: its type, its checks, its place, and being governed.

use cleo_model::approval::{Action, Role};
use cleo_model::check::{self, Check};
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::update::{Update, new_parent};
use super::{finish, hierarchy, moves};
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
    if task.needs_proof() && !matches!(task.status, TaskStatus::Draft | TaskStatus::Sized) {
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
        if let Some(why) = guards.find_map(Result::transpose).transpose()? {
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
