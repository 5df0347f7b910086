//! Moving stages through their gates. Every move and every gate check leaves a row.

use std::collections::HashMap;
use std::fmt::Display;

use cleo_model::decision::DecisionStatus;
use cleo_model::gate::{self, Artifacts, Gate, GateResult, GateStatus};
use cleo_model::manifest::{ManifestEntry, ManifestStatus, agent_type};
use cleo_model::pipeline::{
    Pipeline, PipelineStatus, Profile, Stage, StageEvidence, StageEvidenceType, StageStatus,
    StageTransition,
};
use cleo_model::spec::SpecStatus;

use crate::decisions::cascade;
use crate::prelude::*;
use crate::tasks::hierarchy;

/// The epic's pipeline, which is made if it has none.
pub(crate) fn pipeline_of(
    cx: &Mutation,
    epic: TaskId,
    profile: Option<Profile>,
) -> Result<Pipeline> {
    if let Some(pipeline) = cx.db.pipeline(epic)? {
        return Ok(pipeline);
    }
    let epic = hierarchy::epic(cx.db, epic)?.id;
    let mut pipeline = Pipeline::new(
        Uid::now_v7(),
        epic,
        profile.unwrap_or(cx.db.policy()?.profile),
        cx.now(),
    );
    if paused_on_record(cx.db, epic)? {
        pipeline.status = PipelineStatus::Suspended;
    }
    cx.db.put_pipeline(&pipeline)?;
    cx.journal(
        &pipeline,
        Event::PipelineCreated,
        json!({"profile": pipeline.profile}),
    )?;
    // Research that started no pipeline counts once there is one.
    for entry in cx.db.manifest_of_epic(epic)? {
        if entry.agent_type == agent_type::RESEARCH {
            advance_by(cx, &mut pipeline, Stage::Research, &entry)?;
        }
    }
    Ok(pipeline)
}

/// Makes the entry an output of the stage, which it completes if it is complete itself.
pub(crate) fn advance_by(
    cx: &Mutation,
    pipeline: &mut Pipeline,
    stage: Stage,
    entry: &ManifestEntry,
) -> Result<()> {
    let status = if entry.status == ManifestStatus::Complete {
        StageStatus::Completed
    } else {
        StageStatus::InProgress
    };
    reach(cx, pipeline, stage, status, entry.id)?;
    let output = StageEvidenceType::Output;
    attach(cx, pipeline, stage, output, entry.id, &entry.title)
}

pub fn existing(db: &Reader, epic: TaskId) -> Result<Pipeline> {
    let epic = db.task(epic)?;
    db.pipeline(epic.id)?.ok_or_else(|| {
        Code::NotFound
            .because(format!("{} has no pipeline", epic.name()))
            .fix(format!(
                "an epic gets one with its first research entry, or with `cleo pipeline init {}`",
                epic.id
            ))
    })
}

pub fn artifacts(db: &Reader, epic: TaskId) -> Result<Artifacts> {
    Ok(artifacts_of(db, &[epic])?.remove(&epic).unwrap_or_default())
}

pub(crate) fn artifacts_of(db: &Reader, epics: &[TaskId]) -> Result<HashMap<TaskId, Artifacts>> {
    let mut found = HashMap::<_, Artifacts>::new();
    for decision in db.decisions_behind(epics)? {
        let has = found.entry(decision.epic).or_default();
        match (decision.status, decision.accepted_at) {
            (DecisionStatus::Proposed, _) => {
                has.waiting_proposal = has.waiting_proposal.or(Some(decision.id))
            }
            (DecisionStatus::Accepted, Some(_)) => has.approved_decision = Some(decision.id),
            (_, Some(_)) => has.approved_decision = has.approved_decision.or(Some(decision.id)),
            (DecisionStatus::Accepted, None) => has.unratified = Some(decision.id),
            (_, None) => {}
        }
    }
    for (epic, spec, status) in db.specs_behind(epics)? {
        let has = found.entry(epic).or_default();
        match status {
            SpecStatus::Active => has.active_spec = Some(spec),
            SpecStatus::Draft => {
                has.draft_spec = Some(spec);
                has.draft_awaits_rework = super::spec::awaits_rework(db, &db.spec(spec)?)?;
            }
            SpecStatus::Deprecated | SpecStatus::Superseded => {}
        }
    }
    Ok(found)
}

/// The superseded decision that holds up the epic's specification or decomposition.
pub(crate) fn paused_by(db: &Reader, epic: TaskId) -> Result<Option<DecisionId>> {
    let specs = db
        .specs_of_epic(epic)?
        .into_iter()
        .map(|spec| ItemId::Spec(spec.id));
    let flags = db.open_flags_on(specs.chain([ItemId::Task(epic)]))?;
    Ok(flags
        .iter()
        .filter(|flag| flag.pauses)
        .map(|flag| flag.decision_id)
        .min())
}

/// For what is stored, which must not depend on one worktree's files.
pub(crate) fn paused_on_record(db: &Reader, epic: TaskId) -> Result<bool> {
    Ok(db.seeing(Sight::Record, || paused_by(db, epic))?.is_some())
}

pub(crate) fn refuse_if_paused(db: &Reader, epic: TaskId) -> Result<()> {
    match paused_by(db, epic)? {
        Some(decision) => Err(cascade::paused(db, epic, decision)?),
        None => Ok(()),
    }
}

pub fn gate_of(db: &Reader, pipeline: &Pipeline, stage: Stage) -> Result<Gate> {
    Ok(gate::evaluate(
        pipeline,
        stage,
        &artifacts(db, pipeline.epic_id)?,
        db.policy()?.enforcement,
    ))
}

/// Checks the gate on record. A shut gate comes back as the refusal, for the caller to raise.
pub(crate) fn check_gate(
    cx: &Mutation,
    pipeline: &Pipeline,
    stage: Stage,
) -> Result<Option<Error>> {
    let Gate {
        status,
        missing,
        message,
        fix,
        ..
    } = gate_of(cx.db, pipeline, stage)?;
    let mode = cx.db.policy()?.enforcement;
    cx.db.insert(&GateResult {
        pipeline_uid: pipeline.uid,
        stage,
        status,
        mode,
        missing,
        message: message.clone(),
        created_at: cx.now(),
    })?;

    let message = message.unwrap_or_default();
    match status {
        GateStatus::Pass => {}
        GateStatus::Warn => cx.warn(message),
        GateStatus::Fail => {
            cx.journal(
                pipeline,
                Event::GateFailed,
                json!({"stage": stage, "message": message}),
            )?;
            return Ok(Some(
                Code::LifecycleGateFailed
                    .because(message)
                    .fix(fix.unwrap_or_default()),
            ));
        }
    }
    Ok(None)
}

/// Brings the stage to the status through its gate, unless it is already there or beyond.
/// A shut gate fails the operation on record, so call this before writing anything else.
pub(crate) fn reach(
    cx: &Mutation,
    pipeline: &mut Pipeline,
    stage: Stage,
    status: StageStatus,
    reason: impl Display,
) -> Result<()> {
    if !pipeline.is_running() || !pipeline.status_of(stage).can_become(status) {
        return Ok(());
    }
    match check_gate(cx, pipeline, stage)? {
        Some(refusal) => Err(cx.refuse_on_record(refusal)),
        None => set_stage(cx, pipeline, stage, status, reason),
    }
}

/// Completes the decision stage once a person has accepted one and no other proposal waits.
pub(crate) fn complete_if_decided(cx: &Mutation, pipeline: &mut Pipeline) -> Result<()> {
    let has = artifacts(cx.db, pipeline.epic_id)?;
    let is_open = pipeline.is_running() && !pipeline.status_of(Stage::Adr).is_passed();
    let (true, Some(decision), None) = (is_open, has.approved_decision, has.waiting_proposal)
    else {
        return Ok(());
    };
    match check_gate(cx, pipeline, Stage::Adr)? {
        Some(refusal) => cx.warn(refusal.to_string()),
        None => set_stage(cx, pipeline, Stage::Adr, StageStatus::Completed, decision)?,
    }
    Ok(())
}

/// The move itself, for a caller that has checked the gate or holds a person's approval.
pub(crate) fn set_stage(
    cx: &Mutation,
    pipeline: &mut Pipeline,
    stage: Stage,
    status: StageStatus,
    reason: impl Display,
) -> Result<()> {
    let begun = pipeline
        .stages
        .iter()
        .rfind(|state| state.stage <= stage && state.status != StageStatus::NotStarted);
    let from_stage = begun.map(|state| state.stage);

    let state = pipeline.stage_mut(stage)?;
    let from_status = std::mem::replace(&mut state.status, status);
    state.agent = Some(cx.caller_name());
    state.started_at.get_or_insert(cx.now());
    state.completed_at = status.is_passed().then(|| cx.now());

    cx.db.insert(&StageTransition {
        pipeline_uid: pipeline.uid,
        from_stage,
        to_stage: stage,
        from_status: Some(from_status),
        to_status: status,
        reason: Some(reason.to_string()),
        triggered_by: Some(cx.caller_name()),
        created_at: cx.now(),
    })?;
    save(
        cx,
        pipeline,
        json!({"stage": stage, "status": status, "reason": reason.to_string()}),
    )
}

pub(crate) fn set_status(
    cx: &Mutation,
    pipeline: &mut Pipeline,
    status: PipelineStatus,
    reason: &str,
) -> Result<()> {
    pipeline.status = status;
    save(cx, pipeline, json!({"status": status, "reason": reason}))
}

fn save(cx: &Mutation, pipeline: &mut Pipeline, details: impl Serialize) -> Result<()> {
    pipeline.updated_at = Some(cx.now());
    cx.db.put_pipeline(pipeline)?;
    cx.journal(pipeline, Event::PipelineChanged, details)
}

/// Links a record to a stage. A stage's first output is its primary artifact.
pub(crate) fn attach(
    cx: &Mutation,
    pipeline: &mut Pipeline,
    stage: Stage,
    kind: StageEvidenceType,
    id: impl Display,
    title: &str,
) -> Result<()> {
    cx.db.insert(&StageEvidence {
        pipeline_uid: pipeline.uid,
        stage,
        evidence_type: kind,
        reference_id: id.to_string(),
        reference_title: Some(title.to_owned()),
        created_at: cx.now(),
    })?;
    if matches!(
        kind,
        StageEvidenceType::Output | StageEvidenceType::Decision
    ) {
        pipeline.stage_mut(stage)?.artifacts.push(id.to_string());
        cx.db.put_pipeline(pipeline)?;
    }
    Ok(())
}
