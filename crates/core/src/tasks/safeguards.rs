//! Asking a person for an edit that loosens a task, and making tasks governed or plain.

use cleo_model::approval::{Action, Role};
use cleo_model::check::{self, Check};
use cleo_model::nexus::Anywhere;
use cleo_model::task::{Task, TaskStatus};

use super::update::Update;
use super::{hierarchy, moves};
use crate::admit::{Bar, Part, governance};
use crate::approval::command_line;
use crate::prelude::*;
use crate::remote::links;

/// A change that only a person may make: in words, and as flags of `cleo update`.
type Loosening = (String, Vec<String>);

pub(super) fn edited_checks(task: &Task, args: &Update) -> Result<Vec<Check>> {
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

/// The edits that only a person may make. Fails on one that nobody may make.
pub(super) fn loosenings(
    cx: &Mutation,
    before: &Task,
    after: &Task,
    args: &Update,
) -> Result<Vec<Loosening>> {
    let (rules, mut found) = (cx.rules(), Vec::new());
    let (mut parts, mut against_moving) = (Vec::new(), Vec::new());
    for objection in rules.against_edit(before, after)? {
        match objection.bar {
            Bar::Rule(refusal) => return Err(refusal),
            Bar::Person(why) if objection.part == Part::Parent => against_moving.push(why),
            Bar::Person(_) => parts.push(objection.part),
        }
    }

    if parts.contains(&Part::Governed) {
        let change = "no longer governed: it needs no proof and no approval";
        found.push((change.into(), vec!["--plain".into()]));
    }
    let is_lost = |check: &&Check| !after.checks.contains(check);
    for check in before.checks.iter().filter(is_lost) {
        found.push((
            format!("loses the check {}", check.describe()),
            vec!["--remove-check".into(), check.name.clone()],
        ));
    }
    if !against_moving.is_empty() {
        let mut words = after.parent.map_or(vec!["--no-parent".into()], |parent| {
            vec!["--parent".into(), parent.to_string()]
        });
        let stays_plain = !before.governed && args.governed == Some(false);
        words.extend(stays_plain.then(|| "--plain".into()));
        let place = after.parent.map_or("no parent".into(), |id| id.to_string());
        let why = against_moving.join(", and ");
        found.push((format!("moves under {place}, though {why}"), words));
    }
    Ok(found)
}

/// The same, among dependencies that are dropped.
pub(super) fn freeings(
    cx: &Mutation,
    task: TaskId,
    dropped: &[Anywhere<TaskId>],
) -> Result<Vec<Loosening>> {
    let (rules, mut found) = (cx.rules(), Vec::new());
    for on in dropped {
        let mut guards = Vec::new();
        match on {
            Anywhere::Here(id) => guards.extend(rules.guard_of_waiting_for(*id)?),
            Anywhere::There(id) => {
                for seen in links::dependencies(cx.db, task, id)? {
                    guards.extend(rules.guard_of_waiting_elsewhere(&seen)?);
                }
            }
        }
        found.extend(guards.first().map(|why| {
            let words = vec!["--remove-depends".into(), on.to_string()];
            (format!("may go ahead, though {why}"), words)
        }));
    }
    Ok(found)
}

pub(super) fn approve_loosening(
    cx: &Mutation,
    task: &Task,
    loosenings: Vec<Loosening>,
) -> Result<Option<Approval>> {
    let (changes, flags): (Vec<_>, Vec<_>) = loosenings.into_iter().unzip();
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
    governed: bool,
    approval: Option<&Approval>,
) -> Result<()> {
    use TaskStatus::*;
    if governed == task.governed {
        return Ok(());
    }
    if task.status == Blocked || governance::is_started_plain(task) {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!(
                "the {} {} is {}, and cannot change between plain and governed now",
                task.kind, task.id, task.status
            ))
            .fix("release, unblock or reopen it first"));
    }

    task.governed = governed;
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

/// Finished work is history, and meets the rules when it is work again.
pub(super) fn on_reopening(cx: &Mutation, closed: &Task, task: &mut Task) -> Result<()> {
    if governance::owed(cx.db, closed, task)?.is_none() {
        return Ok(());
    }
    cx.warn(format!(
        "{} is open again, and inherits being governed",
        task.id
    ));
    govern(cx, task)?;
    govern_below(cx, task.id)
}

/// For a task that has begun to hand down being governed.
pub fn govern_below(cx: &Mutation, task: TaskId) -> Result<()> {
    for mut below in hierarchy::descendants(cx.db, task)? {
        if governance::is_heir(&below) {
            govern(cx, &mut below)?;
        } else if governance::is_started_plain(&below) {
            cx.warn(format!(
                "{} is {}, so it stays plain",
                below.id, below.status
            ));
        }
    }
    Ok(())
}

fn govern(cx: &Mutation, task: &mut Task) -> Result<()> {
    task.governed = true;
    match task.needs_proof() {
        true => moves::into_draft(cx, task),
        false => {
            let details = json!({"before": {"governed": false}});
            moves::save(cx, task, Event::TaskUpdated, details)
        }
    }
}
