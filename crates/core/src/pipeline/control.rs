//! Moving a pipeline by hand.

use cleo_model::approval::{Action, Role};
use cleo_model::pipeline::{Pipeline, PipelineStatus, Profile, Stage, StageStatus};

use super::read::{OfEpic, PipelineDetail, detail};
use super::stages;
use crate::approval::command_line;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&INIT, &RECORD, &ADVANCE, &COMPLETE, &CANCEL];

pub const INIT: Operation<Init, PipelineDetail> =
    Operation::mutate("pipeline.init", Tier::Rare, init)
        .help("Give an epic a pipeline, so that its tasks meet the gates")
        .example(r#"{"epicId":"T001","profile":"rcadsd-icr"}"#);

pub const RECORD: Operation<Record, PipelineDetail> =
    Operation::mutate("pipeline.stage.record", Tier::Rare, record)
        .help("Start or complete a stage through its gate; skipping one is a person's act")
        .example(r#"{"epicId":"T001","stage":"testing","status":"completed"}"#);

pub const ADVANCE: Operation<OfEpic, PipelineDetail> =
    Operation::mutate("pipeline.advance", Tier::Rare, advance)
        .help("Complete the stage in hand, and start the next through its gate")
        .example(r#"{"epicId":"T001"}"#);

pub const COMPLETE: Operation<OfEpic, PipelineDetail> =
    Operation::mutate("pipeline.complete", Tier::Rare, complete)
        .help("Close a pipeline whose stages are all completed or skipped")
        .example(r#"{"epicId":"T001"}"#);

pub const CANCEL: Operation<Cancel, PipelineDetail> =
    Operation::mutate("pipeline.cancel", Tier::Rare, cancel)
        .help("A person's act: give up a pipeline; its epic's tasks then meet no stage gate")
        .example(r#"{"epicId":"T001","reason":"Plain maintenance after all"}"#);

params! {
    pub struct Init {
        pub epic_id: TaskId,
        pub profile: Option<Profile>,
    }

    pub struct Record {
        pub epic_id: TaskId,
        pub stage: Stage,
        pub status: StageStatus,
        pub reason: Option<String>,
    }

    pub struct Cancel {
        pub epic_id: TaskId,
        pub reason: String,
    }
}

fn init(cx: &Mutation, args: Init) -> Result<PipelineDetail> {
    let pipeline = stages::pipeline_of(cx, args.epic_id, args.profile)?;
    if args
        .profile
        .is_some_and(|profile| profile != pipeline.profile)
    {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!(
                "{} already has a pipeline, in the profile {}",
                args.epic_id, pipeline.profile
            ))
            .fix("go on with it, or use a new epic"));
    }
    detail(cx.db, pipeline)
}

fn check_running(pipeline: &Pipeline) -> Result<()> {
    if pipeline.is_running() {
        return Ok(());
    }
    Err(Code::LifecycleTransitionInvalid
        .because(format!(
            "the pipeline of {} is {}",
            pipeline.epic_id, pipeline.status
        ))
        .fix("use a new epic for further stages"))
}

fn record(cx: &Mutation, args: Record) -> Result<PipelineDetail> {
    let Record {
        epic_id,
        stage,
        status,
        ..
    } = args;
    let reason = args
        .reason
        .map(|reason| limits::line("reason", &reason))
        .transpose()?;
    let mut pipeline = stages::pipeline_of(cx, epic_id, None)?;
    check_running(&pipeline)?;
    if stage >= Stage::Specification {
        stages::refuse_if_paused(cx.db, epic_id)?;
    }

    match pipeline.stage_mut(stage)?.status {
        current if current == status => {}
        current if !current.can_become(status) => {
            return Err(Code::LifecycleTransitionInvalid
                .because(format!("the {stage} stage of {epic_id} is {current}, and a stage never moves back to {status}"))
                .fix("research, consensus and proposals can still be added at any stage"));
        }
        _ if status == StageStatus::Skipped => skip(cx, &mut pipeline, stage, reason)?,
        _ => stages::reach(
            cx,
            &mut pipeline,
            stage,
            status,
            reason.as_deref().unwrap_or("recorded"),
        )?,
    }
    detail(cx.db, pipeline)
}

fn skip(
    cx: &Mutation,
    pipeline: &mut Pipeline,
    stage: Stage,
    reason: Option<String>,
) -> Result<()> {
    let epic = cx.db.task(pipeline.epic_id)?;
    let mut words = ["stage", "skip", &epic.id.to_string(), &stage.to_string()]
        .map(String::from)
        .to_vec();
    words.extend(
        reason
            .iter()
            .flat_map(|reason| ["--reason".into(), reason.clone()]),
    );

    let act = Act::new(
        Action::SkipStage,
        epic.id,
        format!("Skip the {stage} stage of {}", epic.name()),
        command_line(words),
    )
    .on(Role::Concerned, epic.uid, None)
    .detail(stage.to_string())
    .showing(reason.iter().map(|reason| format!("  reason  {reason}")))
    .showing([format!("Later gates will no longer ask for {stage}.")]);
    let by = cx.approval(act)?.record().by.clone();
    stages::set_stage(
        cx,
        pipeline,
        stage,
        StageStatus::Skipped,
        reason.unwrap_or(format!("skipped by {by}")),
    )
}

fn advance(cx: &Mutation, args: OfEpic) -> Result<PipelineDetail> {
    let mut pipeline = stages::existing(cx.db, args.epic_id)?;
    check_running(&pipeline)?;
    stages::refuse_if_paused(cx.db, args.epic_id)?;
    let Some(current) = pipeline.current_stage() else {
        return detail(cx.db, pipeline);
    };
    if pipeline.status_of(current) == StageStatus::NotStarted {
        stages::reach(
            cx,
            &mut pipeline,
            current,
            StageStatus::InProgress,
            "advanced",
        )?;
        return detail(cx.db, pipeline);
    }

    // The next gate is tried first, so that a refusal leaves the stage in hand as it was.
    let mut ahead = pipeline.clone();
    ahead.stage_mut(current)?.status = StageStatus::Completed;
    if let Some(next) = ahead.current_stage()
        && stages::gate_of(cx.db, &ahead, next)?.status == cleo_model::gate::GateStatus::Fail
        && let Some(refusal) = stages::check_gate(cx, &pipeline, next)?
    {
        return Err(cx.refuse_on_record(refusal));
    }
    stages::reach(
        cx,
        &mut pipeline,
        current,
        StageStatus::Completed,
        "advanced",
    )?;
    if let Some(next) = pipeline.current_stage() {
        stages::reach(cx, &mut pipeline, next, StageStatus::InProgress, "advanced")?;
    }
    detail(cx.db, pipeline)
}

fn complete(cx: &Mutation, args: OfEpic) -> Result<PipelineDetail> {
    let mut pipeline = stages::existing(cx.db, args.epic_id)?;
    check_running(&pipeline)?;
    stages::refuse_if_paused(cx.db, args.epic_id)?;
    if pipeline.current_stage().is_some() {
        return Err(Code::LifecycleGateFailed
            .because(format!(
                "{} has stages left: {}",
                args.epic_id,
                joined(pipeline.unpassed())
            ))
            .fix(format!(
                "`cleo status {}` shows the next step",
                args.epic_id
            )));
    }
    stages::set_status(
        cx,
        &mut pipeline,
        PipelineStatus::Completed,
        "every stage is passed",
    )?;
    detail(cx.db, pipeline)
}

fn cancel(cx: &Mutation, args: Cancel) -> Result<PipelineDetail> {
    let reason = limits::line("reason", &args.reason)?;
    let mut pipeline = stages::existing(cx.db, args.epic_id)?;
    check_running(&pipeline)?;

    let epic = cx.db.task(args.epic_id)?;
    let command = command_line([
        "pipeline",
        "cancel",
        &epic.id.to_string(),
        "--reason",
        &reason,
    ]);
    let act = Act::new(
        Action::CancelPipeline,
        epic.id,
        format!("Cancel the pipeline of {}", epic.name()),
        command,
    )
    .on(Role::Concerned, epic.uid, None)
    .detail(&reason)
    .showing([
        format!("  reason  {reason}"),
        "Its tasks will meet no stage gate. Flagged ones stay flagged.".into(),
    ]);
    cx.approval(act)?;
    stages::set_status(cx, &mut pipeline, PipelineStatus::Cancelled, &reason)?;
    detail(cx.db, pipeline)
}
