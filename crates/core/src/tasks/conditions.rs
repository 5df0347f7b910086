//! What must hold for work on a task to begin or to end. Each gives its unmet conditions.

use cleo_model::board::Hold;
use cleo_model::pipeline::{PipelineStatus, Stage, StageStatus};
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::{board, hierarchy};
use crate::decisions::cascade;
use crate::pipeline::stages;
use crate::prelude::*;
use crate::remote::status;

fn holds(db: &Reader, task: &Task) -> Result<Vec<Hold>> {
    Ok(board::around(db, std::slice::from_ref(task))?.holds(task.id))
}

/// A task that was reconciled by itself is still held by its epic.
fn paused(db: &Reader, task: &Task, decision: DecisionId) -> Result<Error> {
    let flags = db.open_flags_on([ItemId::Task(task.id)])?;
    match flags.iter().any(|flag| flag.decision_id == decision) {
        true => cascade::paused(db, task.id, decision),
        false => cascade::paused(db, format!("the epic of {}", task.id), decision),
    }
}

pub(super) fn unpaused(db: &Reader, task: &Task) -> Result<Vec<Error>> {
    let paused = holds(db, task)?.into_iter().filter_map(|hold| match hold {
        Hold::Paused { decision } => Some(paused(db, task, decision)),
        Hold::PausedElsewhere { .. } => status::refusal(task.id, &hold).map(Ok),
        _ => None,
    });
    paused.collect()
}

/// Everything that keeps it off the ready list, and the implementation gate, checked on record.
pub(super) fn workable(cx: &Mutation, task: &Task) -> Result<Vec<Error>> {
    let mut unmet = Vec::new();
    for hold in holds(cx.db, task)? {
        let waits = |fix: String| {
            Code::DependencyError
                .because(format!("{} {hold}", task.id))
                .fix(fix)
        };
        match hold {
            Hold::Paused { decision } => unmet.push(paused(cx.db, task, decision)?),
            Hold::Waits {
                flagged_by: Some(decision),
                ..
            } => unmet.push(waits(format!(
                "ask a person to run `cleo reconcile {decision}`"
            ))),
            Hold::Waits { on, .. } => unmet.push(waits(format!(
                "finish {on} first; `cleo blockers {}` shows where to begin",
                task.id
            ))),
            Hold::NotBefore { through, .. } => unmet.push(waits(format!(
                "`cleo next` lists other work; `cleo update {} --remove-not-before` lifts the date",
                through.unwrap_or(task.id)
            ))),
            Hold::AncestorBlocked { ancestor } => {
                unmet.push(waits(format!("cleo unblock {ancestor}")))
            }
            Hold::PausedElsewhere { .. } | Hold::WaitsElsewhere { .. } => {
                unmet.extend(status::refusal(task.id, &hold))
            }
            Hold::Gated { .. } => {}
        }
    }
    for pipeline in pipelines_over(cx.db, task)? {
        unmet.extend(stages::check_gate(cx, &pipeline, Stage::Implementation)?);
    }
    Ok(unmet)
}

/// The first task that is worked on starts its epic's implementation stage. [`workable`] checked the gate.
pub(super) fn begin_implementation(cx: &Mutation, task: &Task) -> Result<()> {
    for mut pipeline in pipelines_over(cx.db, task)? {
        if pipeline.status_of(Stage::Implementation) == StageStatus::NotStarted {
            stages::set_stage(
                cx,
                &mut pipeline,
                Stage::Implementation,
                StageStatus::InProgress,
                task.id,
            )?;
        }
    }
    Ok(())
}

fn pipelines_over(db: &Reader, task: &Task) -> Result<Vec<cleo_model::pipeline::Pipeline>> {
    if task.parent.is_none() || task.kind == TaskType::Discovery {
        return Ok(Vec::new());
    }
    let ancestors: Vec<_> = hierarchy::lineage(db, task)?
        .iter()
        .skip(1)
        .map(|card| card.id)
        .collect();
    let mut pipelines = db.pipelines_of(&ancestors)?;
    pipelines.retain(|pipeline| pipeline.status == PipelineStatus::Active);
    Ok(pipelines)
}

pub(super) fn claimed(task: &Task, holder: &str) -> Error {
    let until = task
        .lease_expires_at
        .map(|end| format!(" until {end}"))
        .unwrap_or_default();
    Code::TaskClaimed
        .because(format!("{} is claimed by {holder}{until}", task.id))
        .fix("`cleo claim` takes the next ready task; a claim that runs out can be taken over")
}

/// An agent may not end or give back another's live claim. Their person may.
pub(super) fn not_anothers(cx: &Query, task: &Task) -> Option<Error> {
    let is_other =
        |holder: &&str| *holder != cx.caller.actor.name && cx.caller.agent_marker.is_some();
    task.holder(cx.now())
        .filter(is_other)
        .map(|holder| claimed(task, holder))
}

pub(super) fn no_open_children(db: &Reader, task: &Task, to: TaskStatus) -> Result<Option<Error>> {
    let mut open = db.child_cards(&[task.id])?;
    open.retain(|child| !child.status.is_terminal());
    Ok((!open.is_empty()).then(|| {
        Code::HasChildren
            .because(format!(
                "{} cannot be {to} while these are open under it: {}",
                task.id,
                joined(open.iter().map(|child| child.id))
            ))
            .fix("finish or cancel them first")
    }))
}

/// All that must hold for a task to count as finished, its checks aside.
pub(super) fn finishable(cx: &Mutation, task: &Task) -> Result<Vec<Error>> {
    let mut unmet = workable(cx, task)?;
    unmet.extend(not_anothers(cx, task));
    unmet.extend(no_open_children(cx.db, task, TaskStatus::Done)?);
    Ok(unmet)
}
