//! Dependencies and relations between tasks.

use cleo_model::task::Relation;
use cleo_model::{Result, TaskId};

use crate::column::params;
use crate::filter::among;
use crate::record::record;
use crate::transaction::{Reader, Writer};

record!(Relation, "task_relations", { task_id, kind as "type", other_id });

impl Reader<'_> {
    /// Each pair is a task and one that it depends on. One row holds them all, as with cards.
    pub fn all_dependencies(&self) -> Result<Vec<(TaskId, TaskId)>> {
        let sql = "SELECT string_agg(task_id || ' ' || depends_on_id, ' ') FROM task_dependencies";
        self.unpack(sql, |words| {
            Some((words.next()?.parse().ok()?, words.next()?.parse().ok()?))
        })
    }

    pub fn dependencies_of(&self, tasks: &[TaskId]) -> Result<Vec<(TaskId, TaskId)>> {
        self.dependencies_by("task_id", tasks)
    }

    pub fn dependencies_on(&self, tasks: &[TaskId]) -> Result<Vec<(TaskId, TaskId)>> {
        self.dependencies_by("depends_on_id", tasks)
    }

    fn dependencies_by(&self, column: &str, tasks: &[TaskId]) -> Result<Vec<(TaskId, TaskId)>> {
        let tasks = among(tasks.iter().copied());
        let sql = format!(
            "SELECT task_id, depends_on_id FROM task_dependencies WHERE {column} IN {tasks}"
        );
        let mut pairs = self.pairs(&sql, &[])?;
        pairs.sort();
        Ok(pairs)
    }

    /// In either direction.
    pub fn relations(&self, tasks: &[TaskId]) -> Result<Vec<Relation>> {
        let tasks = among(tasks.iter().copied());
        self.select(
            &format!(
                "WHERE task_id IN {tasks} OR other_id IN {tasks} ORDER BY task_id, other_id, type"
            ),
            &[],
        )
    }
}

impl Writer<'_> {
    pub fn add_dependency(&self, task: TaskId, on: TaskId) -> Result<()> {
        let sql = "INSERT INTO task_dependencies (task_id, depends_on_id) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        self.execute(sql, params![task, on]).map(drop)
    }

    pub fn remove_dependency(&self, task: TaskId, on: TaskId) -> Result<()> {
        let sql = "DELETE FROM task_dependencies WHERE task_id = ?1 AND depends_on_id = ?2";
        self.execute(sql, params![task, on]).map(drop)
    }

    pub fn remove_relation(&self, relation: Relation) -> Result<()> {
        let sql = "DELETE FROM task_relations WHERE task_id = ?1 AND type = ?2 AND other_id = ?3";
        self.execute(
            sql,
            params![relation.task_id, relation.kind, relation.other_id],
        )
        .map(drop)
    }
}
