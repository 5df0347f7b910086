//! What work on a task does to the pipelines above it.

use cleo_model::pipeline::{PipelineStatus, Stage, StageStatus};
use cleo_model::task::{Task, TaskType};

use super::hierarchy;
use crate::pipeline::stages;
use crate::prelude::*;

/// Every try at a gate leaves its result. The refusal is among the task's bars to starting.
pub(super) fn record_try(cx: &Mutation, task: &Task) -> Result<()> {
    for pipeline in pipelines_over(cx.db, task)? {
        stages::check_gate(cx, &pipeline, Stage::Implementation)?;
    }
    Ok(())
}

/// The first task that is worked on starts its epic's implementation stage.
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
