//! A task as callers see it.

use std::collections::HashSet;

use cleo_model::board::{Card, TaskHeading};
use cleo_model::cascade::Flag;
use cleo_model::nexus::Remote;
use cleo_model::task::{Priority, Task, TaskStatus, TaskType};

use super::board::{self, Surroundings};
use crate::prelude::*;
use crate::remote::status::Ties;

params! {
    pub struct OfTask {
        pub task_id: TaskId,
    }
}

results! {
    pub struct TaskView {
        #[serde(flatten)]
        pub task: Task,
        pub depends: Vec<TaskId>,
        /// In other projects.
        pub remote_depends: Vec<Remote<TaskId>>,
        /// It rests on a decision that has ended, and is not reconciled yet.
        pub needs_review: bool,
    }

    /// A task in a list.
    pub struct TaskSummary {
        pub id: TaskId,
        pub uid: Uid,
        pub title: String,
        #[serde(rename = "type")]
        pub kind: TaskType,
        pub status: TaskStatus,
        pub priority: Priority,
        pub parent: Option<TaskId>,
        pub labels: Vec<String>,
        pub depends: Vec<TaskId>,
        /// In other projects.
        pub remote_depends: Vec<Remote<TaskId>>,
        pub needs_review: bool,
        pub governed: bool,
        pub assignee: Option<String>,
        pub not_before: Option<Date>,
        pub claimed_by: Option<String>,
        /// It can be claimed now.
        pub ready: bool,
        /// What keeps it from starting or completing.
        pub holds: Vec<String>,
    }
}

impl TaskView {
    /// `flags` are the open ones on it.
    pub(super) fn new(task: Task, depends: Vec<TaskId>, flags: &[Flag], ties: &Ties) -> Self {
        Self {
            depends,
            remote_depends: ties.dependencies(task.id),
            needs_review: !flags.is_empty() || ties.is_flagged(task.id),
            task,
        }
    }
}

pub(crate) fn view(db: &Reader, task: Task) -> Result<TaskView> {
    let ties = Ties::of(db, &[Card::from(&task)])?;
    let depends = db
        .dependencies_of(&[task.id])?
        .into_iter()
        .map(|(_, on)| on);
    let flags = db.open_flags_on([ItemId::Task(task.id)])?;
    Ok(TaskView::new(task, depends.collect(), &flags, &ties))
}

pub(crate) fn summaries_of(db: &Reader, ids: &[TaskId]) -> Result<Vec<TaskSummary>> {
    summaries(db, db.task_headings_among(ids)?)
}

pub(crate) fn summaries(
    db: &Reader,
    tasks: Vec<impl Into<TaskHeading>>,
) -> Result<Vec<TaskSummary>> {
    if tasks.is_empty() {
        return Ok(Vec::new());
    }
    let tasks: Vec<TaskHeading> = tasks.into_iter().map(Into::into).collect();
    let cards: Vec<_> = tasks.iter().map(|task| task.card).collect();
    let ties = Ties::of(db, &cards)?;
    let around = Surroundings::of(db, cards)?;
    let flagged: HashSet<_> = around.flags.iter().map(|flag| flag.item_id).collect();

    let summary = |task: TaskHeading| {
        let card @ Card { id, .. } = task.card;
        TaskSummary {
            depends: around.dependencies_of(id),
            remote_depends: ties.dependencies(id),
            needs_review: flagged.contains(&ItemId::Task(id)) || ties.is_flagged(id),
            ready: around.board.is_ready(&card),
            holds: board::holds_in_words(&around.board, &card, task.claimed_by.as_deref()),
            id,
            uid: task.uid,
            title: task.title,
            kind: card.kind,
            status: card.status,
            priority: card.priority,
            parent: card.parent,
            labels: task.labels,
            governed: task.governed,
            assignee: task.assignee,
            not_before: card.not_before,
            claimed_by: task.claimed_by,
        }
    };
    Ok(tasks.into_iter().map(summary).collect())
}
