//! `task_decisions`: which tasks implement which decisions. A retired link stays as history.

use cleo_model::cascade::DecisionLink;
use cleo_model::{DecisionId, Result, TaskId};

use crate::column::params;
use crate::filter::among;
use crate::record::record;
use crate::transaction::{Reader, Writer};

record!(DecisionLink, "task_decisions", { task_id, decision_id, created_at, retired_at });

impl Reader<'_> {
    pub fn implementing_tasks(&self, decision: DecisionId) -> Result<Vec<TaskId>> {
        let sql = "SELECT task_id FROM task_decisions
                   WHERE decision_id = ?1 AND relationship = 'implements' AND retired_at IS NULL";
        self.column(sql, params![decision])
    }

    /// Every task that ever implemented it, and whether it still does.
    pub fn task_history_of(&self, decision: DecisionId) -> Result<Vec<(TaskId, bool)>> {
        let sql = "SELECT task_id, CASE WHEN retired_at IS NULL THEN 1 ELSE 0 END
                   FROM task_decisions WHERE decision_id = ?1";
        self.pairs(sql, params![decision])
    }

    /// Also by a link that is retired.
    pub fn is_linked(&self, task: TaskId, decision: DecisionId) -> Result<bool> {
        Ok(self.link_between(task, decision)?.is_some())
    }

    fn link_between(&self, task: TaskId, decision: DecisionId) -> Result<Option<DecisionLink>> {
        let rest = "WHERE task_id = ?1 AND decision_id = ?2";
        self.select_one(rest, params![task, decision])
    }

    pub fn implemented_decisions(&self, tasks: &[TaskId]) -> Result<Vec<DecisionId>> {
        let sql = format!(
            "SELECT DISTINCT decision_id FROM task_decisions
             WHERE task_id IN {} AND relationship = 'implements' AND retired_at IS NULL",
            among(tasks.iter().copied())
        );
        self.column(&sql, &[])
    }
}

impl Writer<'_> {
    pub fn link_task(&self, task: TaskId, decision: DecisionId) -> Result<()> {
        let earlier = self.link_between(task, decision)?;
        self.put(&DecisionLink {
            task_id: task,
            decision_id: decision,
            created_at: earlier.map_or(self.now(), |link| link.created_at),
            retired_at: None,
        })
    }

    pub fn retire_link(&self, task: TaskId, decision: DecisionId) -> Result<()> {
        let retired_at = Some(self.now());
        let link = self.link_between(task, decision)?;
        link.map_or(Ok(()), |link| {
            self.put(&DecisionLink { retired_at, ..link })
        })
    }
}
