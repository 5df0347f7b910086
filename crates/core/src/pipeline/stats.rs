//! How long stages take, and how often their gates are shut.

use std::collections::{BTreeMap, HashMap};

use cleo_model::Keyword;
use cleo_model::gate::{GateResult, GateStatus};
use cleo_model::pipeline::{Pipeline, PipelineStatus, Stage, StageStatus};

use super::stages;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&STATS];

pub const STATS: Operation<Scope, Stats> = Operation::query("pipeline.stats", Tier::Rare, stats)
    .help("Time per stage and gate failures, over all epics or one")
    .example(r#"{"epicId":"T001"}"#);

params! {
    pub struct Scope {
        pub epic_id: Option<TaskId>,
    }
}

results! {
    pub struct Stats {
        pub pipelines: BTreeMap<PipelineStatus, usize>,
        pub stages: Vec<StageStats>,
    }

    pub struct StageStats {
        pub stage: Stage,
        pub completed: usize,
        pub skipped: usize,
        /// From the end of the stage before, or the pipeline's start, to its own end.
        pub median_seconds: Option<i64>,
        pub gate_checks: usize,
        pub gate_failures: usize,
    }
}

fn stats(cx: &Query, args: Scope) -> Result<Stats> {
    let pipelines = match args.epic_id {
        Some(epic) => vec![stages::existing(cx.db, epic)?],
        None => cx.db.pipelines(None)?,
    };
    let in_scope: std::collections::HashSet<_> =
        pipelines.iter().map(|pipeline| pipeline.uid).collect();
    let mut gates = HashMap::<Stage, (usize, usize)>::new();
    cx.db.each(|result: GateResult| {
        if in_scope.contains(&result.pipeline_uid) {
            let (checks, failures) = gates.entry(result.stage).or_default();
            *checks += 1;
            *failures += usize::from(result.status == GateStatus::Fail);
        }
        Ok(())
    })?;

    let of_stage = |&stage: &Stage| {
        let mut seconds: Vec<_> = pipelines
            .iter()
            .filter_map(|pipeline| seconds_in(pipeline, stage))
            .collect();
        seconds.sort_unstable();
        let (gate_checks, gate_failures) = gates.get(&stage).copied().unwrap_or_default();
        StageStats {
            stage,
            completed: seconds.len(),
            skipped: pipelines
                .iter()
                .filter(|pipeline| pipeline.status_of(stage) == StageStatus::Skipped)
                .count(),
            median_seconds: seconds.get(seconds.len() / 2).copied(),
            gate_checks,
            gate_failures,
        }
    };
    let is_used = |stage: &&Stage| {
        pipelines
            .iter()
            .any(|pipeline| pipeline.profile.stages().contains(stage))
    };

    let mut by_status = BTreeMap::new();
    for pipeline in &pipelines {
        *by_status.entry(pipeline.status).or_default() += 1;
    }
    Ok(Stats {
        pipelines: by_status,
        stages: Stage::ALL.iter().filter(is_used).map(of_stage).collect(),
    })
}

fn seconds_in(pipeline: &Pipeline, stage: Stage) -> Option<i64> {
    let state = pipeline
        .stages
        .iter()
        .find(|state| state.stage == stage && state.status == StageStatus::Completed)?;
    let earlier = pipeline.stages.iter().filter(|state| state.stage < stage);
    let since = earlier
        .filter_map(|state| state.completed_at)
        .max()
        .unwrap_or(pipeline.created_at);
    Some(state.completed_at?.since(since).seconds())
}
