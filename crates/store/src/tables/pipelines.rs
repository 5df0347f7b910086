//! The five lifecycle tables.

use std::collections::HashMap;

use cleo_model::decision::DecisionStatus;
use cleo_model::gate::GateResult;
use cleo_model::pipeline::{
    Pipeline, PipelineStatus, Profile, Stage, StageEvidence, StageState, StageStatus,
    StageTransition,
};
use cleo_model::spec::SpecStatus;
use cleo_model::{DecisionId, Result, SpecId, TaskId, Timestamp, Uid};

use crate::column::{get, params};
use crate::engine::Value;
use crate::filter::{Conditions, among};
use crate::record::record;
use crate::transaction::{Reader, Writer};

pub(super) struct PipelineRow {
    id: Uid,
    epic_id: TaskId,
    profile: Profile,
    status: PipelineStatus,
    current_stage: Option<Stage>,
    created_at: Timestamp,
    updated_at: Option<Timestamp>,
    detached: bool,
}

record!(PipelineRow, "lifecycle_pipelines", {
    id,
    epic_id,
    profile,
    status,
    current_stage,
    created_at,
    updated_at,
    detached,
});

pub(super) struct StageRow {
    id: String,
    pipeline_id: Uid,
    stage: Stage,
    status: StageStatus,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    artifacts: Vec<String>,
    agent: Option<String>,
}

record!(StageRow, "lifecycle_stages", {
    id,
    pipeline_id,
    stage as "stage_name",
    status,
    started_at,
    completed_at,
    artifacts as "artifacts_json",
    agent as "agent_id",
});

record!(StageTransition, "lifecycle_transitions", {
    pipeline_uid as "pipeline_id",
    from_stage,
    to_stage,
    from_status,
    to_status,
    reason,
    triggered_by,
    created_at,
});

record!(GateResult, "lifecycle_gate_results", {
    pipeline_uid as "pipeline_id",
    stage as "stage_name",
    status as "gate_status",
    mode as "enforcement_mode",
    missing as "missing_prerequisites_json",
    message,
    created_at,
});

record!(StageEvidence, "lifecycle_evidence", {
    pipeline_uid as "pipeline_id",
    stage as "stage_name",
    evidence_type,
    reference_id,
    reference_title,
    created_at,
});

/// As much of a decision as an epic's gates read.
pub struct DecisionBehind {
    pub epic: TaskId,
    pub id: DecisionId,
    pub status: DecisionStatus,
    pub accepted_at: Option<Timestamp>,
}

impl Reader<'_> {
    pub fn pipeline(&self, epic: TaskId) -> Result<Option<Pipeline>> {
        Ok(self
            .pipelines_where("WHERE p.epic_id = ?1", params![epic])?
            .pop())
    }

    pub fn pipelines(&self, status: Option<PipelineStatus>) -> Result<Vec<Pipeline>> {
        let conditions = Conditions::default().with("p.status = ?", &status);
        self.pipelines_where(&conditions.sql(), &conditions.params)
    }

    pub fn epics_of_running_pipelines(&self) -> Result<Vec<TaskId>> {
        let running = among(PipelineStatus::RUNNING);
        let sql = format!(
            "SELECT epic_id FROM lifecycle_pipelines WHERE status IN {running} AND detached = 0"
        );
        self.column(&sql, &[])
    }

    pub fn pipelines_of(&self, epics: &[TaskId]) -> Result<Vec<Pipeline>> {
        if epics.is_empty() {
            return Ok(Vec::new());
        }
        self.pipelines_where(
            &format!("WHERE p.epic_id IN {}", among(epics.iter().copied())),
            &[],
        )
    }

    fn pipelines_where(&self, filter: &str, params: &[Value]) -> Result<Vec<Pipeline>> {
        let sql = format!(
            "SELECT p.id, p.epic_id, p.profile, p.status, p.created_at, p.updated_at,
                    s.stage_name, s.status, s.started_at, s.completed_at, s.artifacts_json, s.agent_id
             FROM lifecycle_pipelines p JOIN lifecycle_stages s ON s.pipeline_id = p.id AND p.detached = 0
             {filter}"
        );
        let mut found = HashMap::<Uid, Pipeline>::new();
        self.engine.query(&sql, params, &mut |row| {
            let pipeline = Pipeline {
                uid: get(row, 0)?,
                epic_id: get(row, 1)?,
                profile: get(row, 2)?,
                status: get(row, 3)?,
                created_at: get(row, 4)?,
                updated_at: get(row, 5)?,
                stages: Vec::new(),
            };
            found
                .entry(pipeline.uid)
                .or_insert(pipeline)
                .stages
                .push(StageState {
                    stage: get(row, 6)?,
                    status: get(row, 7)?,
                    started_at: get(row, 8)?,
                    completed_at: get(row, 9)?,
                    artifacts: get(row, 10)?,
                    agent: get(row, 11)?,
                });
            Ok(())
        })?;

        let mut pipelines: Vec<_> = found.into_values().collect();
        pipelines.sort_by_key(|pipeline| pipeline.epic_id);
        for pipeline in &mut pipelines {
            // A migrated pipeline has no rows for the stages that it never reached.
            let blank = Pipeline::new(
                pipeline.uid,
                pipeline.epic_id,
                pipeline.profile,
                pipeline.created_at,
            );
            pipeline.stages.extend(blank.stages);
            pipeline.stages.sort_by_key(|state| state.stage);
            pipeline.stages.dedup_by_key(|state| state.stage);
        }
        Ok(pipelines)
    }

    /// The epics' own decisions and those that they implement, in order.
    pub fn decisions_behind(&self, epics: &[TaskId]) -> Result<Vec<DecisionBehind>> {
        let epics = among(epics.iter().copied());
        let sql = format!(
            "SELECT epic_id, id, status, accepted_at, number FROM decisions WHERE epic_id IN {epics}
             UNION ALL
             SELECT l.task_id, d.id, d.status, d.accepted_at, d.number
             FROM task_decisions l JOIN decisions d ON d.id = l.decision_id
             WHERE l.task_id IN {epics} AND l.retired_at IS NULL
             ORDER BY 5"
        );
        self.rows(&sql, &[], |row| {
            Ok(DecisionBehind {
                epic: get(row, 0)?,
                id: get(row, 1)?,
                status: get(row, 2)?,
                accepted_at: get(row, 3)?,
            })
        })
    }

    /// Each specification of the epics with its epic and status, in order.
    pub fn specs_behind(&self, epics: &[TaskId]) -> Result<Vec<(TaskId, SpecId, SpecStatus)>> {
        let sql = format!(
            "SELECT epic_id, id, status FROM specifications WHERE epic_id IN {} ORDER BY number",
            among(epics.iter().copied())
        );
        self.rows(&sql, &[], |row| {
            Ok((get(row, 0)?, get(row, 1)?, get(row, 2)?))
        })
    }
}

impl Writer<'_> {
    pub fn put_pipeline(&self, pipeline: &Pipeline) -> Result<()> {
        self.put_stages(pipeline, pipeline.profile.stages())
    }

    /// The pipeline, with rows for these of its stages only.
    pub fn put_stages(&self, pipeline: &Pipeline, stages: &[Stage]) -> Result<()> {
        // Without any row of a stage it would not be found again.
        let stages = if stages.is_empty() {
            pipeline.profile.stages()
        } else {
            stages
        };
        self.put_rows(pipeline, stages, false)
    }

    /// History that governs no task, and that no query of pipelines returns.
    pub fn put_detached_pipeline(&self, pipeline: &Pipeline, stages: &[Stage]) -> Result<()> {
        self.put_rows(pipeline, stages, true)
    }

    fn put_rows(&self, pipeline: &Pipeline, stages: &[Stage], detached: bool) -> Result<()> {
        self.put(&PipelineRow {
            id: pipeline.uid,
            epic_id: pipeline.epic_id,
            profile: pipeline.profile,
            status: pipeline.status,
            current_stage: pipeline.current_stage(),
            created_at: pipeline.created_at,
            updated_at: pipeline.updated_at,
            detached,
        })?;
        let states = pipeline.stages.iter();
        for state in states.filter(|state| stages.contains(&state.stage)) {
            self.put(&StageRow {
                id: format!("{}/{}", pipeline.uid, state.stage),
                pipeline_id: pipeline.uid,
                stage: state.stage,
                status: state.status,
                started_at: state.started_at,
                completed_at: state.completed_at,
                artifacts: state.artifacts.clone(),
                agent: state.agent.clone(),
            })?;
        }
        Ok(())
    }
}
