//! A task as callers see it.

use std::collections::{HashMap, HashSet};

use cleo_model::nexus::Remote;
use cleo_model::task::{Priority, Task, TaskStatus, TaskType};

use super::board;
use crate::nexus::sight::Ties;
use crate::prelude::*;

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
        pub claimed_by: Option<String>,
        /// It can be claimed now.
        pub ready: bool,
        /// What keeps it from starting or completing.
        pub holds: Vec<String>,
    }
}

pub(crate) fn view(db: &Reader, task: Task) -> Result<TaskView> {
    let ties = Ties::of(db, std::slice::from_ref(&task))?;
    Ok(TaskView {
        depends: db
            .dependencies_of(&[task.id])?
            .into_iter()
            .map(|(_, on)| on)
            .collect(),
        remote_depends: ties.dependencies(task.id),
        needs_review: !db.open_flags_on([ItemId::Task(task.id)])?.is_empty()
            || ties.is_flagged(task.id),
        task,
    })
}

pub(crate) fn summaries_of(db: &Reader, ids: &[TaskId]) -> Result<Vec<TaskSummary>> {
    summaries(db, db.tasks_among(ids)?)
}

pub(crate) fn summaries(db: &Reader, tasks: Vec<Task>) -> Result<Vec<TaskSummary>> {
    if tasks.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<_> = tasks.iter().map(|task| task.id).collect();
    let board = board::around(db, &tasks)?;
    let flags = db.open_flags_on(ids.iter().copied().map(ItemId::Task))?;
    let flagged: HashSet<_> = flags.iter().map(|flag| flag.item_id).collect();
    let mut depends = HashMap::<_, Vec<_>>::new();
    for (task, on) in db.dependencies_of(&ids)? {
        depends.entry(task).or_default().push(on);
    }

    let ties = Ties::of(db, &tasks)?;
    let summary = |task: Task| TaskSummary {
        depends: depends.remove(&task.id).unwrap_or_default(),
        remote_depends: ties.dependencies(task.id),
        needs_review: flagged.contains(&ItemId::Task(task.id)) || ties.is_flagged(task.id),
        ready: board.is_ready(&(&task).into()),
        holds: board::holds_in_words(&board, &task),
        id: task.id,
        uid: task.uid,
        title: task.title,
        kind: task.kind,
        status: task.status,
        priority: task.priority,
        parent: task.parent,
        labels: task.labels,
        governed: task.governed,
        claimed_by: task.claimed_by,
    };
    Ok(tasks.into_iter().map(summary).collect())
}
