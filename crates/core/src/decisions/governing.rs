//! The cascade seen from a task: the decisions that it rests on, and the flags that a new task inherits.

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::paths::Governed;
use cleo_model::task::{Task, TaskType};

use super::cascade::{Cause, Item, with_offspring};
use super::named_files::{GovernedHere, with_folders_opened};
use crate::prelude::*;
use crate::tasks::hierarchy;

/// Accepted decisions, and ended ones that it has not been reconciled with.
pub fn decisions_of(db: &Reader, task: &Task) -> Result<Vec<Decision>> {
    let lineage = hierarchy::lineage(db, task)?;
    let mut ids =
        db.implemented_decisions(&lineage.iter().map(|card| card.id).collect::<Vec<_>>())?;
    ids.extend(by_files(db, &task.files)?);
    let mut decisions = db.decisions_among(&ids)?;
    for epic in lineage.iter().filter(|card| card.kind == TaskType::Epic) {
        decisions.extend(db.decisions_of_epic(epic.id)?);
    }
    decisions.retain(|decision| decision.status == DecisionStatus::Accepted);

    let flags = db.open_flags_on([ItemId::Task(task.id)])?;
    decisions.extend(
        db.decisions_among(
            &flags
                .iter()
                .map(|flag| flag.decision_id)
                .collect::<Vec<_>>(),
        )?,
    );
    decisions.sort_by_key(|decision| decision.id);
    decisions.dedup_by_key(|decision| decision.id);
    Ok(decisions)
}

pub fn by_files(db: &Reader, files: &[String]) -> Result<Vec<DecisionId>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let governing = db
        .governed_paths()?
        .into_iter()
        .filter(|(_, globs)| Governed::new(globs).overlaps_any(files));
    Ok(governing.map(|(id, _)| id).collect())
}

/// Writes down what `source` rests on as links of `task`, which then outlast an edit of its files or parent.
pub fn pin(cx: &Mutation, task: TaskId, source: &Task) -> Result<()> {
    crate::remote::links::pin(cx, task, source)?;
    let source = Task {
        files: with_folders_opened(&cx.project.root, &source.files),
        ..source.clone()
    };
    let decisions = decisions_of(cx.db, &source)?.into_iter();
    let mut holding = decisions.filter(|decision| decision.status == DecisionStatus::Accepted);
    holding.try_for_each(|decision| cx.db.link_task(task, decision.id))
}

/// Flags the task, and all below it, for whatever is unreconciled on `source` or on the task's files.
/// Otherwise a fresh task would be a way round the cascade.
pub fn inherit_flags(cx: &Mutation, task: &Task, source: Option<TaskId>) -> Result<()> {
    if source.is_none() && task.files.is_empty() {
        return Ok(());
    }
    let mut ended = cx.db.unreconciled_decisions()?;
    if ended.is_empty() {
        return Ok(());
    }
    let on_source = cx.db.open_flags_on(source.map(ItemId::Task))?;
    ended.retain(|decision| {
        on_source.iter().any(|flag| flag.decision_id == decision.id)
            || GovernedHere::new(cx.project, &decision.governs).overlaps_any(&task.files)
    });

    for decision in &ended {
        let cause = Cause::of(cx.db, decision)?;
        for task in cx.db.tasks_among(&with_offspring(cx.db, vec![task.id])?)? {
            let flags = cx.db.open_flags_on([ItemId::Task(task.id)])?;
            if !flags.iter().any(|flag| flag.decision_id == decision.id) {
                cx.warn(format!(
                    "{}; it waits for `cleo reconcile {}`",
                    cause.flag(cx, &Item::from(&task))?.note,
                    decision.id
                ));
            }
        }
    }
    Ok(())
}
