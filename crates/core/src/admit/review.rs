//! What a governed task's review must hold before the task is ready.

use cleo_model::task::{RelationType, Size, Task, TaskType};

use crate::prelude::*;
use crate::tasks::checks;

fn unmet(task: &Task, cause: &str, flags: &str) -> Error {
    Code::ValidationError
        .because(format!("{} {cause}", task.id))
        .fix(format!("cleo review {} {flags}", task.id))
}

pub(super) fn missing(task: &Task) -> Option<Error> {
    (task.review.is_none()).then(|| unmet(task, "has no review", "--effort S"))
}

pub(super) fn was_split(db: &Reader, task: TaskId) -> Result<bool> {
    let mut edges = db.relations(&[task])?.into_iter();
    Ok(edges.any(|edge| edge.kind == RelationType::SpawnedFrom && edge.other_id == task))
}

pub(crate) fn bars_to_ready(db: &Reader, task: &Task, was_split: bool) -> Result<Vec<Error>> {
    let is_justified = || {
        let ledger = db.ledger(task.id)?;
        Ok::<_, Error>(was_split || ledger.iter().any(|entry| entry.justifies_large_effort()))
    };
    let effort = match task.review.as_ref().map(|review| review.effort) {
        Some(Size::ExtraLarge) => Some(unmet(
            task,
            "is XL, which is never ready",
            "--effort XL --split TITLE --split TITLE",
        )),
        Some(Size::Large) if !is_justified()? => Some(unmet(
            task,
            "is large, with no split and no entry that justifies that",
            "--effort L --justify WHY, or --split",
        )),
        _ => missing(task),
    };
    let lacks_checks = task.kind != TaskType::Discovery && checks::required(db, task)?.is_empty();
    let checks = lacks_checks.then(|| {
        let flags = "--effort S --check NAME=COMMAND";
        unmet(task, "has no acceptance check", flags)
    });
    Ok(effort.into_iter().chain(checks).collect())
}
