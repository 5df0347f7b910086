//! Pipelines, known by their epics. One that is here already moves only through its gates.

use std::collections::HashMap;

use cleo_model::gate::{GateResult, GateStatus};
use cleo_model::merge::members;
use cleo_model::origin::Fields;
use cleo_model::pipeline::{
    Pipeline, PipelineStatus, Profile, Stage, StageEvidence, StageState, StageStatus,
    StageTransition,
};
use cleo_store::Record;

use super::Reference::Loose;
use super::{Arrival, Kind, Order, Sink, Taken, Taking, from_fields, to_fields};
use crate::pipeline::stages;
use crate::prelude::*;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PipelineLine {
    epic_id: TaskId,
    profile: Profile,
    status: PipelineStatus,
    created_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StageLine {
    epic_id: TaskId,
    #[serde(flatten)]
    state: StageState,
}

pub(super) const PIPELINE: Kind = Kind {
    table: "lifecycle_pipelines",
    key: &["epicId"],
    references: &[("epicId", Loose)],
    progress: |fields| {
        let status = fields
            .get("status")
            .and_then(|status| status.as_str()?.parse().ok());
        (!matches!(
            status,
            Some(PipelineStatus::Active | PipelineStatus::Suspended)
        ))
        .into()
    },
    each: |db, sink| {
        db.pipelines(None)?.into_iter().try_for_each(|pipeline| {
            let Pipeline {
                epic_id,
                profile,
                status,
                created_at,
                ..
            } = pipeline;
            sink(to_fields(&PipelineLine {
                epic_id,
                profile,
                status,
                created_at,
            }))
        })
    },
    taking: Taking::Once(take_pipeline),
    ..Kind::table::<StageTransition>("pipeline", "pipelines")
};

pub(super) const STAGE: Kind = Kind {
    table: "lifecycle_stages",
    key: &["epicId", "stage"],
    order: Order::AsStored(&["epicId"]),
    references: &[("epicId", Loose), ("artifacts", Loose)],
    progress: |fields| {
        let steps = match fields
            .get("status")
            .and_then(|status| status.as_str()?.parse().ok())
        {
            None | Some(StageStatus::NotStarted) => 0,
            Some(StageStatus::InProgress) => 1,
            Some(StageStatus::Skipped) => 2,
            Some(StageStatus::Completed) => 3,
        };
        steps * (limits::LIST_ITEMS + 1) + members(fields, "artifacts").len()
    },
    each: each_stage,
    taking: Taking::Once(take_stage),
    ..Kind::table::<StageTransition>("stage", "stages")
};

pub(super) const TRANSITION: Kind = history::<StageTransition>("transition", "transitions");
pub(super) const GATE_RESULT: Kind = history::<GateResult>("gateResult", "gateResults");
pub(super) const EVIDENCE: Kind = history::<StageEvidence>("stageEvidence", "stageEvidence");

/// Rows that the store files under a pipeline's uid, which each clone makes for itself.
const fn history<T: Record>(name: &'static str, plural: &'static str) -> Kind {
    Kind {
        references: &[("epicId", Loose), ("referenceId", Loose)],
        each: |db, sink| {
            let epics: HashMap<_, _> = db
                .pipelines(None)?
                .iter()
                .map(|pipeline| (json!(pipeline.uid), pipeline.epic_id))
                .collect();
            db.each_in_order(|row: T| {
                let mut fields = row.fields();
                let epic = fields
                    .shift_remove("pipelineId")
                    .and_then(|uid| epics.get(&uid));
                // A detached pipeline travels as the original that it was made from.
                let Some(epic) = epic else { return Ok(()) };
                fields.shift_insert(0, "epicId".into(), json!(epic));
                sink(fields)
            })
        },
        taking: Taking::Once(|arrival, fields| {
            let epic = fields
                .get("epicId")
                .and_then(|epic| epic.as_str())
                .unwrap_or_default();
            let Some(pipeline) = arrival.cx.db.pipeline(epic.parse()?)? else {
                return Ok(Taken::Held(None));
            };
            let mut fields = fields.clone();
            fields.insert("pipelineId".into(), json!(pipeline.uid));
            arrival.cx.db.insert(&T::from_fields(&fields)?)?;
            Ok(Taken::Added)
        }),
        ..Kind::log::<T>(name, plural, &["epicId", "createdAt"])
    }
}

fn save(arrival: &Arrival, pipeline: &Pipeline) -> Result<()> {
    arrival.cx.db.put_pipeline(pipeline)?;
    arrival.cx.journal(pipeline, Event::RecordImported, ())
}

fn take_pipeline(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let PipelineLine {
        epic_id,
        profile,
        status,
        created_at,
    } = from_fields(fields)?;
    match arrival.cx.db.pipeline(epic_id)? {
        None => {
            let pipeline = Pipeline::new(Uid::now_v7(), epic_id, profile, created_at);
            arrival.notes.borrow_mut().new_pipelines.insert(epic_id);
            save(arrival, &Pipeline { status, ..pipeline }).map(|()| Taken::Added)
        }
        Some(ours) => Ok(Taken::Held(Some(format!(
            "the pipeline of {epic_id} stays {}: the file says {status}, and it is ended only here",
            ours.status
        )))),
    }
}

fn each_stage(db: &Reader, sink: Sink) -> Result<()> {
    for Pipeline {
        epic_id, stages, ..
    } in db.pipelines(None)?
    {
        for state in stages {
            if state.status != StageStatus::NotStarted || !state.artifacts.is_empty() {
                sink(to_fields(&StageLine { epic_id, state }))?;
            }
        }
    }
    Ok(())
}

fn take_stage(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let StageLine { epic_id, state } = from_fields(fields)?;
    let StageState { stage, status, .. } = state;
    let Some(mut pipeline) = arrival.cx.db.pipeline(epic_id)? else {
        return Ok(Taken::Held(None));
    };
    let moves = pipeline.stage_mut(stage)?.status != status;
    if moves
        && !arrival.notes.borrow().new_pipelines.contains(&epic_id)
        && let Some(why) = bar_to_stage(arrival.cx.db, &pipeline, stage, status)?
    {
        return Ok(Taken::Held(Some(format!(
            "the {stage} stage of {epic_id} is not {status} here: {why}"
        ))));
    }
    *pipeline.stage_mut(stage)? = state;
    save(arrival, &pipeline).map(|()| Taken::Added)
}

fn bar_to_stage(
    db: &Reader,
    pipeline: &Pipeline,
    stage: Stage,
    status: StageStatus,
) -> Result<Option<String>> {
    if status == StageStatus::Skipped {
        return Ok(Some("skipping is a person's act".into()));
    }
    if pipeline.status != PipelineStatus::Active {
        return Ok(Some(format!("its pipeline is {}", pipeline.status)));
    }
    let gate = stages::gate_of(db, pipeline, stage)?;
    Ok(gate.message.filter(|_| gate.status == GateStatus::Fail))
}

/// A pipeline is suspended by this store's flags, whatever the file said.
pub(super) fn follow_flags(arrival: &Arrival) -> Result<()> {
    let db = arrival.cx.db;
    for pipeline in db.pipelines(None)?.into_iter().filter(Pipeline::is_running) {
        let is_new = arrival
            .notes
            .borrow()
            .new_pipelines
            .contains(&pipeline.epic_id);
        let status = match stages::paused_by(db, pipeline.epic_id)? {
            Some(_) => PipelineStatus::Suspended,
            None if is_new => PipelineStatus::Active,
            None => pipeline.status,
        };
        if status != pipeline.status {
            save(arrival, &Pipeline { status, ..pipeline })?;
        }
    }
    Ok(())
}
