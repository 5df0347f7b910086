//! Pipelines and their gates.

use cleo_core::calling::Page;
use cleo_core::pipeline::read::{PipelineDetail, PipelineView, StageView};
use cleo_core::pipeline::stats::Stats;
use cleo_model::Span;
use cleo_model::gate::Gate;
use cleo_model::pipeline::{Stage, StageStatus};
use cleo_model::prose::{clipped, joined};

use super::{Lines, decision, page, spec};

fn state(pipeline: &PipelineView) -> String {
    if pipeline.waits_for_person {
        format!("{}, waiting for a person", pipeline.status)
    } else {
        pipeline.status.to_string()
    }
}

pub(super) fn row(pipeline: &PipelineView) -> [String; 4] {
    let stage = pipeline
        .current_stage
        .map(|stage| format!("at {stage}"))
        .unwrap_or_default();
    [
        pipeline.epic_id.to_string(),
        clipped(&pipeline.title, 60),
        stage,
        state(pipeline),
    ]
}

pub fn list(pipelines: &Page<PipelineView>) -> Lines {
    page(
        pipelines,
        "No pipeline matches. An epic gets one with its first research entry.",
        row,
    )
}

fn marked(stage: &StageView) -> String {
    let mark = match stage.status {
        StageStatus::Completed => '✓',
        StageStatus::InProgress => '●',
        StageStatus::NotStarted => '○',
        StageStatus::Skipped => '-',
    };
    format!(
        "{mark} {}",
        if stage.stage == Stage::Adr {
            "decision"
        } else {
            stage.name
        }
    )
}

pub fn detail(detail: &PipelineDetail) -> Lines {
    let pipeline = &detail.pipeline;
    let mut lines = Lines::one(format!(
        "{} {}    {}",
        pipeline.epic_id,
        pipeline.title,
        state(pipeline)
    ));
    for stages in pipeline.stages.chunks(5) {
        lines.add(format!(
            "  {}",
            stages.iter().map(marked).collect::<Vec<_>>().join("   ")
        ));
    }
    lines.blank();

    let decisions = detail.decisions.iter().map(|of_epic| {
        let [id, title, status, standing, _] = decision::row(&(&of_epic.decision).into());
        [
            id,
            title,
            status,
            standing,
            of_epic.consensus.clone().unwrap_or_default(),
        ]
    });
    lines.table(
        "  ",
        decisions.chain(detail.specifications.iter().map(spec::row)),
    );
    lines.add_if((pipeline.tasks.total > 0).then(|| {
        format!(
            "  {} of {} tasks done",
            pipeline.tasks.done, pipeline.tasks.total
        )
    }));
    pipeline.next.iter().for_each(|command| lines.next(command));
    lines
}

pub fn gates(gates: &Page<Gate>) -> Lines {
    page(gates, "", |gate| {
        let needs = if gate.missing.is_empty() {
            String::new()
        } else {
            format!("needs {}", joined(&gate.missing))
        };
        [gate.stage.to_string(), gate.status.to_string(), needs]
    })
}

pub fn stats(stats: &Stats) -> Lines {
    if stats.pipelines.is_empty() {
        return Lines::one("There is no pipeline yet.");
    }
    let mut lines = Lines::one(format!(
        "Pipelines: {}",
        joined(
            stats
                .pipelines
                .iter()
                .map(|(status, count)| format!("{count} {status}"))
        )
    ));
    let heading = [
        "stage",
        "completed",
        "skipped",
        "median time",
        "gate failures",
    ]
    .map(String::from);
    let rows = stats.stages.iter().map(|stage| {
        [
            stage.stage.to_string(),
            stage.completed.to_string(),
            stage.skipped.to_string(),
            stage
                .median_seconds
                .map(|seconds| Span::of_seconds(seconds).roughly())
                .unwrap_or_default(),
            format!("{} of {}", stage.gate_failures, stage.gate_checks),
        ]
    });
    lines.table("  ", std::iter::once(heading).chain(rows));
    lines
}
