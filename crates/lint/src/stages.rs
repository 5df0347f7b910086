//! An epic's stages against the DELIN rules, and their order.

use cleo_core::prelude::*;
use cleo_formats::legacy;
use cleo_model::gate::Enforcement;
use cleo_model::lint::{Finding, Marks, Rule};
use cleo_model::pipeline::{Pipeline, Stage, StageState, StageStatus};
use cleo_model::spec::SpecStatus;

use super::decisions::was_accepted;

pub(super) fn judge(db: &Reader, pipeline: &Pipeline) -> Result<Marks> {
    let mut marks = Marks::default();
    let mut stages: Vec<_> = pipeline.stages.iter().collect();
    let original = db.foreign_original(pipeline.uid)?;

    match &original {
        // The first CLEO had no decision stage, and wrote down only the stages that an epic used.
        Some(original) => {
            let written = legacy::stages::stages(&original.fields).entries;
            let written: Vec<Stage> = written
                .iter()
                .filter_map(|entry| entry.name.parse().ok())
                .collect();
            stages.retain(|state| state.stage != Stage::Adr && written.contains(&state.stage));
        }
        None => delineation(db, pipeline, &mut marks)?,
    }
    marks.judge(Rule::StageOrder, |_| {
        disorder(pipeline, &stages, original.is_some())
    });
    Ok(marks)
}

fn has_begun(status: StageStatus) -> bool {
    matches!(status, StageStatus::InProgress | StageStatus::Completed)
}

fn delineation(db: &Reader, pipeline: &Pipeline, marks: &mut Marks) -> Result<()> {
    let epic = pipeline.epic_id;
    let decisions = db.decisions_behind(&[epic])?;
    let is_accepted = decisions
        .iter()
        .any(|decision| was_accepted(decision.status));
    let was_active =
        (db.specs_behind(&[epic])?.iter()).any(|(.., status)| *status != SpecStatus::Draft);

    let begun = |stage| has_begun(pipeline.status_of(stage));
    let skipped = |stage| pipeline.status_of(stage) == StageStatus::Skipped;
    let is_decided = pipeline.status_of(Stage::Adr) == StageStatus::Completed;
    let faults = [
        (
            Rule::Delin002,
            is_decided && decisions.is_empty(),
            "its decision stage is completed, and it has no decision",
        ),
        (
            Rule::Delin003,
            is_decided && !decisions.is_empty() && !is_accepted,
            "its decision stage is completed, and none of its decisions was accepted",
        ),
        (
            Rule::Delin004,
            begun(Stage::Specification) && !is_accepted && !skipped(Stage::Adr),
            "its specification has begun, and none of its decisions was accepted",
        ),
        (
            Rule::Delin006,
            begun(Stage::Decomposition) && !was_active && !skipped(Stage::Specification),
            "its decomposition has begun, and it never had an active specification",
        ),
    ];

    let is_lenient = db.policy()?.enforcement != Enforcement::Strict;
    for (rule, is_broken, message) in faults {
        marks.judge(rule, |rule| {
            is_broken.then(|| {
                rule.broken(
                    epic,
                    message,
                    format!("`cleo status {epic}` shows the step that is due"),
                )
                .only_warning_if(is_lenient && rule == Rule::Delin006)
            })
        });
    }
    Ok(())
}

fn disorder(pipeline: &Pipeline, stages: &[&StageState], is_migrated: bool) -> Vec<Finding> {
    let epic = pipeline.epic_id;
    let name = |state: &StageState| pipeline.profile.name_of(state.stage);
    let finished = |state: &StageState| {
        state
            .completed_at
            .filter(|_| state.status == StageStatus::Completed)
    };

    let mut messages = Vec::new();
    for (place, state) in stages.iter().enumerate() {
        let mut later = stages[place + 1..].iter().rev();
        if !state.status.is_passed() {
            messages.extend(later.find(|later| has_begun(later.status)).map(|later| {
                format!(
                    "{} is {} while {} is {}",
                    name(later),
                    later.status,
                    name(state),
                    state.status
                )
            }));
            if state.completed_at.is_some() {
                messages.push(format!(
                    "{} is {}, and has a date of completion",
                    name(state),
                    state.status
                ));
            }
        // Here, a stage that was skipped may be done later after all.
        } else if is_migrated && let Some(end) = finished(state) {
            let earlier = later.find(|later| finished(later).is_some_and(|other| other < end));
            messages.extend(
                earlier.map(|later| format!("{} was completed after {}", name(state), name(later))),
            );
        }
    }

    let fix = match pipeline.is_running() {
        true => format!("`cleo status {epic}` shows the step that is due"),
        false => "none is needed: the epic is over, and its history stays as it was".into(),
    };
    let finding = |message| Rule::StageOrder.broken(epic, message, &fix);
    messages.into_iter().map(finding).collect()
}
