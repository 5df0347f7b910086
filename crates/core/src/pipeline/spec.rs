//! Specifications: how an accepted decision must work.

use cleo_model::cascade::{Flag, Resolution};
use cleo_model::decision::{Bearing, Decision, DecisionEvidence, DecisionStatus, EvidenceType};
use cleo_model::gate::{GateResult, GateStatus};
use cleo_model::manifest::agent_type;
use cleo_model::pipeline::{Pipeline, Stage, StageEvidenceType, StageStatus};
use cleo_model::remark::Remark;
use cleo_model::spec::{Spec, SpecStatus};
use cleo_model::task::TaskType;
use cleo_store::TaskFilter;

use super::decompose::{Decompose, decompose};
use super::stages;
use crate::decisions::view::{self, DecisionView};
use crate::decisions::{cascade, merged};
use crate::memory::manifest;
use crate::prelude::*;
use crate::remarks;
use crate::tasks::view::{TaskSummary, summaries};
use crate::tasks::{add, hierarchy};

pub(super) const OPERATIONS: &[&dyn AnyOperation] =
    &[&ADD, &ACTIVATE, &UPDATE, &NOTE, &SHOW, &LIST];

pub const ADD: Operation<Add, SpecView> = Operation::mutate("pipeline.spec.add", Tier::Lifecycle, add)
    .help("Draft a specification on a decision that a person accepted")
    .example(r#"{"epicId":"T001","decisionId":"ADR-001","title":"Storage","content":"The store MUST survive a crash."}"#);

pub const ACTIVATE: Operation<Show, SpecView> =
    Operation::mutate("pipeline.spec.activate", Tier::Lifecycle, activate)
        .help("Put a draft specification in force, so that it can be decomposed")
        .example(r#"{"specId":"SPEC-001"}"#);

pub const UPDATE: Operation<Update, SpecView> =
    Operation::mutate("pipeline.spec.update", Tier::Rare, update)
        .help("Rewrite a draft specification, or retire one as DEPRECATED or SUPERSEDED")
        .example(r#"{"specId":"SPEC-001","status":"DEPRECATED"}"#);

pub const NOTE: Operation<AddNote, Remark> =
    Operation::mutate("pipeline.spec.note", Tier::Rare, note)
        .help("Leave a note on a specification")
        .example(r#"{"specId":"SPEC-001","text":"Atomic also across a crash?"}"#);

pub const SHOW: Operation<Show, SpecView> =
    Operation::query("pipeline.spec.show", Tier::Lifecycle, show)
        .help("A specification with its decision and its tasks")
        .example(r#"{"specId":"SPEC-001"}"#);

pub const LIST: Operation<List, Page<SpecSummary>> =
    Operation::query("pipeline.spec.list", Tier::Rare, list)
        .help("Specifications, by epic or decision")
        .example(r#"{"epicId":"T001"}"#);

params! {
    pub struct Add {
        /// Without it: the decision's epic, or a new one.
        pub epic_id: Option<TaskId>,
        pub decision_id: DecisionId,
        pub title: String,
        pub content: String,
        /// With any, it is also activated and decomposed into these, each as in `tasks.add`.
        #[serde(default)]
        pub tasks: Vec<add::Add>,
    }

    pub struct AddNote {
        pub spec_id: SpecId,
        pub text: String,
    }

    pub struct Update {
        pub spec_id: SpecId,
        pub title: Option<String>,
        pub content: Option<String>,
        pub status: Option<SpecStatus>,
    }

    pub struct Show {
        pub spec_id: SpecId,
    }

    pub struct List {
        pub epic_id: Option<TaskId>,
        pub decision_id: Option<DecisionId>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct SpecView {
        #[serde(flatten)]
        pub spec: Spec,
        pub needs_review: bool,
        #[serde(skip)]
        pub awaits_rework: bool,
        pub flags: Vec<Flag>,
        pub remarks: Vec<Remark>,
        pub decision: DecisionView,
        pub tasks: Vec<TaskSummary>,
    }

    pub struct SpecSummary {
        pub id: SpecId,
        pub title: String,
        pub status: SpecStatus,
        pub epic_id: TaskId,
        pub decision_id: DecisionId,
        pub needs_review: bool,
    }
}

fn add(cx: &Mutation, args: Add) -> Result<SpecView> {
    let (title, content) = (
        limits::line("title", &args.title)?,
        limits::prose("content", &args.content)?,
    );
    let mut decision = cx.db.decision(args.decision_id)?;
    if !decision.is_approved() && merged::approve(cx)? > 0 {
        decision = cx.db.decision(args.decision_id)?;
    }
    let epic = args
        .epic_id
        .or(decision.epic_id)
        .map(|epic| hierarchy::epic(cx.db, epic))
        .transpose()?
        .map(|epic| epic.id);
    require_accepted(cx, &decision, epic)?;

    let new_epic = || {
        add::create(
            cx,
            add::Add {
                kind: Some(TaskType::Epic),
                ..add::Add::titled(&title)
            },
        )
        .map(|epic| epic.id)
    };
    let epic = epic.map_or_else(new_epic, Ok)?;
    let mut pipeline = stages::pipeline_of(cx, epic, None)?;
    if decision.epic_id != Some(epic) {
        complete_by_reference(cx, &mut pipeline, &decision)?;
    }
    let id = cx.db.next_id::<Spec, _>()?;
    stages::reach(
        cx,
        &mut pipeline,
        Stage::Specification,
        StageStatus::InProgress,
        id,
    )?;

    let entry = manifest::entry(cx, title.clone(), agent_type::SPECIFICATION, Some(epic))?;
    manifest::create(cx, &entry)?;
    let spec = Spec {
        id,
        uid: Uid::now_v7(),
        title,
        status: SpecStatus::Draft,
        version: 1,
        epic_id: epic,
        decision_id: decision.id,
        manifest_id: entry.id,
        content,
        created_at: cx.now(),
        updated_at: cx.now(),
    };
    cx.create(&spec, Event::SpecAdded, json!({"title": spec.title}))?;
    link_to_decision(cx, &spec)?;
    stages::attach(
        cx,
        &mut pipeline,
        Stage::Specification,
        StageEvidenceType::Output,
        entry.id,
        &spec.title,
    )?;
    if args.tasks.is_empty() {
        return spec_view(cx.db, spec);
    }

    cx.admit()?;
    activate(cx, Show { spec_id: id })?;
    cx.admit()?;
    decompose(
        cx,
        Decompose {
            spec_id: id,
            tasks: args.tasks,
        },
    )?;
    spec_view(cx.db, cx.db.spec(id)?)
}

fn note(cx: &Mutation, args: AddNote) -> Result<Remark> {
    let spec = cx.db.spec(args.spec_id)?;
    remarks::note(cx, &spec, spec.uid, &args.text)
}

/// The person's gate, which no enforcement mode softens.
fn require_accepted(cx: &Mutation, decision: &Decision, epic: Option<TaskId>) -> Result<()> {
    let (id, name, status) = (decision.id, decision.name(), decision.status);
    let shut = |cause: String, fix: String| Code::LifecycleGateFailed.because(cause).fix(fix);
    let refusal = match status {
        _ if decision.opens_gates() => return Ok(()),
        DecisionStatus::Accepted => shut(
            format!("only its file says that {name} is accepted"),
            format!("ask a person to run `cleo adr ratify {id}`"),
        ),
        DecisionStatus::Proposed => shut(
            format!("no person has accepted {name} yet"),
            format!("ask a person to run `cleo adr accept {id}`"),
        ),
        DecisionStatus::Superseded => {
            let successors = cascade::successors(cx.db, id)?;
            Code::CascadeFailed
                .because(format!("{name} is superseded"))
                .fix(match successors.first() {
                    Some(successor) => format!("specify {} in its place", successor.name()),
                    None => "specify an accepted decision".into(),
                })
        }
        _ => shut(
            format!("{name} is {status}"),
            "specify an accepted decision".into(),
        ),
    };

    let Some(pipeline) = epic.map(|epic| cx.db.pipeline(epic)).transpose()?.flatten() else {
        return Err(refusal);
    };
    cx.db.insert(&GateResult {
        pipeline_uid: pipeline.uid,
        stage: Stage::Specification,
        status: GateStatus::Fail,
        mode: cx.db.policy()?.enforcement,
        missing: vec![Stage::Adr],
        message: Some(refusal.message.clone()),
        created_at: cx.now(),
    })?;
    cx.journal(
        &pipeline,
        Event::GateFailed,
        json!({"stage": Stage::Specification, "message": refusal.message}),
    )?;
    Err(cx.refuse_on_record(refusal))
}

/// A decision from elsewhere has been through the first three stages there.
fn complete_by_reference(
    cx: &Mutation,
    pipeline: &mut Pipeline,
    decision: &Decision,
) -> Result<()> {
    cx.db.link_task(pipeline.epic_id, decision.id)?;
    for stage in [Stage::Research, Stage::Consensus, Stage::Adr] {
        stages::reach(
            cx,
            pipeline,
            stage,
            StageStatus::Completed,
            format!("by reference to {}", decision.id),
        )?;
    }
    stages::attach(
        cx,
        pipeline,
        Stage::Adr,
        StageEvidenceType::Decision,
        decision.id,
        &decision.title,
    )
}

pub(crate) fn link_to_decision(cx: &Mutation, spec: &Spec) -> Result<()> {
    cx.db.insert(&DecisionEvidence {
        decision_id: spec.decision_id,
        evidence_type: EvidenceType::Specification,
        reference_id: spec.manifest_id.to_string(),
        reference_title: Some(format!("{} {}", spec.id, spec.title)),
        relationship: Bearing::Implements,
        created_at: cx.now(),
    })
}

pub(crate) fn save(cx: &Mutation, spec: &mut Spec, details: impl Serialize) -> Result<()> {
    spec.updated_at = cx.now();
    cx.save(spec, Event::SpecChanged, details)
}

/// A person sent it back to be reworked, and it has not been edited since.
pub(super) fn awaits_rework(db: &Reader, spec: &Spec) -> Result<bool> {
    let is_unanswered = |flag: &Flag| {
        flag.resolution == Some(Resolution::Rework) && flag.resolved_at >= Some(spec.updated_at)
    };
    Ok(spec.status == SpecStatus::Draft
        && db
            .flags_on(ItemId::Spec(spec.id))?
            .iter()
            .any(is_unanswered))
}

fn activate(cx: &Mutation, args: Show) -> Result<SpecView> {
    update(
        cx,
        Update {
            spec_id: args.spec_id,
            title: None,
            content: None,
            status: Some(SpecStatus::Active),
        },
    )
}

fn update(cx: &Mutation, args: Update) -> Result<SpecView> {
    let mut spec = cx.db.spec(args.spec_id)?;
    let earlier = spec.clone();

    if args.title.is_some() || args.content.is_some() {
        spec.title = args
            .title
            .map_or(Ok(spec.title), |title| limits::line("title", &title))?;
        spec.content = args.content.map_or(Ok(spec.content), |content| {
            limits::prose("content", &content)
        })?;
        spec.version += 1;
    }
    if let Some(status) = args.status {
        stages::refuse_if_paused(cx.db, spec.epic_id)?;
        spec.status = status;
    }
    // Before the stage is tried, which leaves a record.
    if let Some(objection) = cx.rules().against_spec(&earlier, &spec)?.into_iter().next() {
        return Err(objection.refusal(spec.id));
    }
    if args.status == Some(SpecStatus::Active) {
        let mut pipeline = stages::pipeline_of(cx, spec.epic_id, None)?;
        let (stage, status) = (Stage::Specification, StageStatus::Completed);
        stages::reach(cx, &mut pipeline, stage, status, spec.id)?;
        if spec.content == earlier.content && awaits_rework(cx.db, &earlier)? {
            let (id, decision) = (spec.id, spec.decision_id);
            cx.warn(format!(
                "{id} was to be reworked, but its text is unchanged; if that does not fit {decision}, run `cleo spec retire {id}` and add another"
            ));
        }
    }

    if spec.version != earlier.version {
        save(
            cx,
            &mut spec,
            json!({"earlierTitle": earlier.title, "earlierContent": earlier.content}),
        )?;
    } else if spec.status != earlier.status {
        save(cx, &mut spec, ())?;
    }
    spec_view(cx.db, spec)
}

fn show(cx: &Query, args: Show) -> Result<SpecView> {
    spec_view(cx.db, cx.db.spec(args.spec_id)?)
}

fn spec_view(db: &Reader, spec: Spec) -> Result<SpecView> {
    let flags = db.open_flags_on([ItemId::Spec(spec.id)])?;
    let tasks = db.task_headings(
        &TaskFilter {
            spec: Some(spec.id),
            ..TaskFilter::default()
        },
        Window::ALL,
    )?;
    Ok(SpecView {
        remarks: db.remarks_on(spec.uid)?,
        needs_review: !flags.is_empty(),
        awaits_rework: awaits_rework(db, &spec)?,
        flags,
        decision: view::view(db, spec.decision_id)?,
        tasks: summaries(db, tasks.items)?,
        spec,
    })
}

fn list(cx: &Query, args: List) -> Result<Page<SpecSummary>> {
    let window = window(args.limit, args.offset)?;
    Page::found(cx.db.specs(args.epic_id, args.decision_id, window)?, window)
        .convert(|specs| spec_summaries(cx.db, specs))
}

pub(super) fn spec_summaries(db: &Reader, specs: Vec<Spec>) -> Result<Vec<SpecSummary>> {
    let flags = db.open_flags_on(specs.iter().map(|spec| ItemId::Spec(spec.id)))?;
    let summary = |spec: Spec| SpecSummary {
        needs_review: flags
            .iter()
            .any(|flag| flag.item_id == ItemId::Spec(spec.id)),
        id: spec.id,
        title: spec.title,
        status: spec.status,
        epic_id: spec.epic_id,
        decision_id: spec.decision_id,
    };
    Ok(specs.into_iter().map(summary).collect())
}
