//! From an active specification to tasks.

use cleo_model::gate::way_to_activate;
use cleo_model::pipeline::{Stage, StageEvidenceType, StageStatus};
use cleo_model::spec::SpecStatus;

use super::stages;
use crate::prelude::*;
use crate::tasks::add::{self, Add};
use crate::tasks::view::{TaskSummary, summaries};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&DECOMPOSE];

pub const DECOMPOSE: Operation<Decompose, Page<TaskSummary>> =
    Operation::mutate("pipeline.decompose", Tier::Lifecycle, decompose)
        .help("Make tasks from an active specification, each linked to its decision")
        .example(
            r#"{"specId":"SPEC-001","tasks":[{"title":"Schema"},{"title":"Queries","after":[1]}]}"#,
        );

params! {
    pub struct Decompose {
        pub spec_id: SpecId,
        /// Each as in `tasks.add`; `after` names earlier ones in this list, from 1.
        pub tasks: Vec<Add>,
    }
}

pub(super) fn decompose(cx: &Mutation, args: Decompose) -> Result<Page<TaskSummary>> {
    let spec = cx.db.spec(args.spec_id)?;
    if args.tasks.is_empty() {
        return Err(Code::InvalidInput
            .because("there are no tasks to make")
            .fix("give at least one, with its title"));
    }
    stages::refuse_if_paused(cx.db, spec.epic_id)?;
    let mut pipeline = stages::pipeline_of(cx, spec.epic_id, None)?;

    if spec.status != SpecStatus::Active {
        stages::check_gate(cx, &pipeline, Stage::Decomposition)?;
        let fix = match spec.status {
            SpecStatus::Draft => {
                way_to_activate(spec.id, super::spec::awaits_rework(cx.db, &spec)?)
            }
            _ => "decompose the specification that is in force".into(),
        };
        let cause = format!(
            "{} is {}, and only an ACTIVE specification can be decomposed",
            spec.id, spec.status
        );
        return Err(cx.refuse_on_record(Code::LifecycleGateFailed.because(cause).fix(fix)));
    }
    stages::reach(
        cx,
        &mut pipeline,
        Stage::Decomposition,
        StageStatus::Completed,
        spec.id,
    )?;

    let tasks = add::create_all(cx, args.tasks, |task| {
        task.parent.get_or_insert(spec.epic_id);
        task.spec_id = Some(spec.id);
    })?;
    for task in &tasks {
        cx.db.link_task(task.id, spec.decision_id)?;
        stages::attach(
            cx,
            &mut pipeline,
            Stage::Decomposition,
            StageEvidenceType::Task,
            task.id,
            &task.title,
        )?;
    }
    Ok(Page::whole(summaries(cx.db, tasks)?))
}
