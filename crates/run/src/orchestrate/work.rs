//! Loading the open work below an epic.

use std::cmp::Reverse;
use std::collections::HashSet;

use cleo_core::prelude::*;
use cleo_core::tasks::{board, hierarchy};
use cleo_model::board::Board;
use cleo_model::schedule::Schedule;
use cleo_model::task::Task;

pub(super) struct OpenWork {
    pub epic: Task,
    /// In order.
    pub tasks: Vec<Task>,
    pub dependencies: Vec<(TaskId, TaskId)>,
    pub board: Board,
}

impl OpenWork {
    pub fn below(db: &Reader, epic: TaskId) -> Result<Self> {
        let epic = hierarchy::epic(db, epic)?;
        let below = hierarchy::generations(db, &[epic.id])?;
        let open = below.iter().flatten().filter(|it| !it.status.is_terminal());
        let mut ids: Vec<_> = open.map(|card| card.id).collect();
        ids.sort_unstable();

        let tasks = db.tasks_among(&ids)?;
        Ok(Self {
            epic,
            dependencies: db.dependencies_of(&ids)?,
            board: board::around(db, &tasks)?,
            tasks,
        })
    }

    pub fn has(&self, id: TaskId) -> bool {
        self.tasks.binary_search_by_key(&id, |task| task.id).is_ok()
    }

    pub fn schedule(&self) -> Schedule<'_> {
        Schedule::new(&self.tasks, &self.dependencies)
    }

    /// Ready and without open children, the longest remaining path first.
    pub fn startable(&self) -> Vec<&Task> {
        let parents: HashSet<_> = self.tasks.iter().filter_map(|task| task.parent).collect();
        let can_start =
            |task: &&Task| !parents.contains(&task.id) && self.board.is_ready(&(*task).into());
        let mut tasks: Vec<_> = self.tasks.iter().filter(can_start).collect();

        let schedule = self.schedule();
        tasks.sort_by_key(|task| (Reverse(schedule.remaining(task.id)), task.priority));
        tasks
    }
}
