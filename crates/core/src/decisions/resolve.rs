//! What keeping, reworking or dropping does to a flagged item, and to its pipeline.

use cleo_model::cascade::Resolution;
use cleo_model::decision::Decision;
use cleo_model::pipeline::PipelineStatus;
use cleo_model::spec::SpecStatus;
use cleo_model::task::TaskStatus;

use crate::pipeline::{spec, stages};
use crate::prelude::*;
use crate::tasks::moves;

pub(super) fn resolve_spec(
    cx: &Mutation,
    id: SpecId,
    resolution: Resolution,
    successors: &[Decision],
) -> Result<()> {
    let mut spec = cx.db.spec(id)?;
    match (resolution, successors.first()) {
        (Resolution::Drop, Some(_)) => spec.status = SpecStatus::Superseded,
        (Resolution::Drop, None) => spec.status = SpecStatus::Deprecated,
        (_, Some(successor)) if spec.decision_id != successor.id => {
            spec.decision_id = successor.id;
            spec::link_to_decision(cx, &spec)?;
        }
        _ => {}
    }
    if resolution == Resolution::Rework {
        spec.status = SpecStatus::Draft;
    }
    spec::save(cx, &mut spec, json!({"reconciled": resolution}))
}

pub(super) fn resolve_task(
    cx: &Mutation,
    id: TaskId,
    resolution: Resolution,
    ended: &Decision,
    successors: &[Decision],
    approval: &Approval,
) -> Result<()> {
    // Also a task that rested on it only through its epic or files keeps the link, as history.
    cx.db.link_task(id, ended.id)?;
    cx.db.retire_link(id, ended.id)?;
    if resolution != Resolution::Drop {
        successors
            .iter()
            .try_for_each(|successor| cx.db.link_task(id, successor.id))?;
    }
    move_task(cx, id, resolution, ended.id, approval)
}

/// Reworked, it starts over; dropped, it is cancelled.
pub(crate) fn move_task(
    cx: &Mutation,
    id: TaskId,
    resolution: Resolution,
    ended: impl std::fmt::Display,
    approval: &Approval,
) -> Result<()> {
    let mut task = cx.db.task(id)?;
    let to = match resolution {
        Resolution::Rework => task.first_status(),
        Resolution::Drop if !task.status.is_terminal() => TaskStatus::Cancelled,
        _ => task.status,
    };
    if let (Resolution::Drop, Some(mut pipeline)) = (
        resolution,
        cx.db.pipeline(id)?.filter(|pipeline| pipeline.is_running()),
    ) {
        stages::set_status(
            cx,
            &mut pipeline,
            PipelineStatus::Cancelled,
            "its epic was dropped",
        )?;
    }
    if to != task.status {
        moves::by_ruling(
            cx,
            &mut task,
            to,
            format!("{} when {ended} was reconciled", resolution.role()),
            approval,
        )?;
    }
    Ok(())
}

pub(super) fn resume_pipelines(cx: &Mutation, decision: &Decision) -> Result<Vec<TaskId>> {
    let mut resumed = Vec::new();
    for mut pipeline in cx.db.pipelines(Some(PipelineStatus::Suspended))? {
        if !stages::paused_on_record(cx.db, pipeline.epic_id)? {
            stages::set_status(
                cx,
                &mut pipeline,
                PipelineStatus::Active,
                &format!("{} was reconciled", decision.id),
            )?;
            stages::complete_if_decided(cx, &mut pipeline)?;
            resumed.push(pipeline.epic_id);
        }
    }
    Ok(resumed)
}
