//! Where each epic stands, and what it waits for.

use cleo_model::gate::{self, Artifacts, Gate};
use cleo_model::pipeline::{Pipeline, PipelineStatus, Profile, Stage, StageStatus};
use cleo_model::task::TaskStatus;

use super::spec::{SpecSummary, spec_summaries};
use super::stages;
use crate::decisions::view::{DecisionView, views};
use crate::prelude::*;
use crate::tasks::hierarchy::{self, Progress};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SHOW, &LIST, &GATES];

pub const SHOW: Operation<OfEpic, PipelineDetail> =
    Operation::query("pipeline.show", Tier::Lifecycle, show)
        .help("An epic's stages, and what it waits for")
        .example(r#"{"epicId":"T001"}"#);

pub const LIST: Operation<List, Page<PipelineView>> =
    Operation::query("pipeline.list", Tier::Rare, list)
        .help("All pipelines")
        .example(r#"{"status":"suspended"}"#);

pub const GATES: Operation<OfEpic, Page<Gate>> =
    Operation::query("pipeline.stage.gates", Tier::Rare, gates)
        .help("Each of an epic's gates, with what it still needs")
        .example(r#"{"epicId":"T001"}"#);

params! {
    pub struct OfEpic {
        pub epic_id: TaskId,
    }

    pub struct List {
        pub status: Option<PipelineStatus>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct PipelineView {
        pub epic_id: TaskId,
        pub title: String,
        pub profile: Profile,
        pub status: PipelineStatus,
        pub current_stage: Option<&'static str>,
        pub stages: Vec<StageView>,
        /// Its decomposition is flagged.
        pub needs_review: bool,
        pub waits_for_person: bool,
        /// The command that takes it further.
        pub next: Option<String>,
        pub tasks: Progress,
    }

    pub struct StageView {
        pub name: &'static str,
        #[serde(skip)]
        pub stage: Stage,
        pub status: StageStatus,
        pub started_at: Option<Timestamp>,
        pub completed_at: Option<Timestamp>,
        /// The first is the primary one.
        pub artifacts: Vec<String>,
    }

    pub struct PipelineDetail {
        #[serde(flatten)]
        pub pipeline: PipelineView,
        pub decisions: Vec<EpicDecision>,
        pub specifications: Vec<SpecSummary>,
    }

    pub struct EpicDecision {
        #[serde(flatten)]
        pub decision: DecisionView,
        pub consensus: Option<String>,
    }
}

pub(crate) fn view(db: &Reader, pipeline: Pipeline) -> Result<PipelineView> {
    let epic = db.task(pipeline.epic_id)?;
    let has = stages::artifacts(db, epic.id)?;
    let tasks = hierarchy::progress(db, epic.id)?;

    let for_person = match (stages::paused_by(db, epic.id)?, has.waiting_proposal) {
        (Some(decision), _) => Some(format!("cleo reconcile {decision}")),
        (None, proposal) => proposal.map(|proposal| format!("cleo adr accept {proposal}")),
    };
    let for_anyone = || match pipeline.current_stage() {
        _ if !pipeline.is_running() || epic.status == TaskStatus::Done => Ok(None),
        None => Ok(Some(format!("cleo pipeline complete {}", epic.id))),
        Some(Stage::Implementation) if tasks.done < tasks.total => {
            let shut = stages::gate_of(db, &pipeline, Stage::Implementation)?.fix;
            Ok(shut.or(Some(format!("cleo next --epic {}", epic.id))))
        }
        Some(Stage::Specification) if tasks.total == 0 && is_specified_elsewhere(db, &has)? => {
            Ok(None)
        }
        Some(stage) => Ok::<_, Error>(Some(gate::next_command(epic.id, stage, &has))),
    };

    let profile = pipeline.profile;
    Ok(PipelineView {
        epic_id: epic.id,
        profile,
        status: pipeline.status,
        current_stage: pipeline.current_stage().map(|stage| profile.name_of(stage)),
        needs_review: !db.open_flags_on([ItemId::Task(epic.id)])?.is_empty(),
        waits_for_person: for_person.is_some(),
        next: if for_person.is_some() {
            for_person
        } else {
            for_anyone()?
        },
        title: epic.title,
        tasks,
        stages: (pipeline.stages.into_iter())
            .map(|state| StageView {
                name: profile.name_of(state.stage),
                stage: state.stage,
                status: state.status,
                started_at: state.started_at,
                completed_at: state.completed_at,
                artifacts: state.artifacts,
            })
            .collect(),
    })
}

/// As when reconciling has moved another epic's specification under this one's decision.
fn is_specified_elsewhere(db: &Reader, has: &Artifacts) -> Result<bool> {
    let (None, Some(decision)) = (has.draft_spec, has.approved_decision) else {
        return Ok(false);
    };
    let specs = db.specs_of_decision(decision)?;
    Ok(specs.iter().any(|spec| spec.status.is_live()))
}

pub(super) fn detail(db: &Reader, pipeline: Pipeline) -> Result<PipelineDetail> {
    let epic = pipeline.epic_id;
    let specs = db.specs_of_epic(epic)?;
    let mut ids = db.implemented_decisions(&[epic])?;
    ids.extend(
        db.decisions_of_epic(epic)?
            .iter()
            .map(|decision| decision.id),
    );

    let with_consensus = |decision: DecisionView| {
        let entry = decision
            .consensus_manifest_id
            .map(|id| db.manifest_entry(id))
            .transpose()?;
        Ok(EpicDecision {
            consensus: entry.and_then(|entry| entry.consensus_outcome()),
            decision,
        })
    };
    Ok(PipelineDetail {
        pipeline: view(db, pipeline)?,
        decisions: views(db, db.decisions_among(&ids)?)?
            .into_iter()
            .map(with_consensus)
            .collect::<Result<_>>()?,
        specifications: spec_summaries(db, specs)?,
    })
}

fn show(cx: &Query, args: OfEpic) -> Result<PipelineDetail> {
    detail(cx.db, stages::existing(cx.db, args.epic_id)?)
}

fn list(cx: &Query, args: List) -> Result<Page<PipelineView>> {
    let page = Page::cut(
        cx.db.pipelines(args.status)?,
        window(args.limit, args.offset)?,
    );
    page.convert(|pipelines| {
        pipelines
            .into_iter()
            .map(|pipeline| view(cx.db, pipeline))
            .collect()
    })
}

fn gates(cx: &Query, args: OfEpic) -> Result<Page<Gate>> {
    let pipeline = stages::existing(cx.db, args.epic_id)?;
    let gates = pipeline
        .profile
        .stages()
        .iter()
        .map(|stage| stages::gate_of(cx.db, &pipeline, *stage));
    Ok(Page::whole(gates.collect::<Result<_>>()?))
}
