//! Dependencies and relations between tasks.

use cleo_model::task::{Dependency, Relation};
use cleo_model::{Numbered, Result, TaskId};

use crate::column::{number_in, unreadable};
use crate::engine::Value;
use crate::filter::among;
use crate::record::record;
use crate::transaction::{Reader, Writer};

record!(Dependency, "task_dependencies", { task_id, depends_on_id });
record!(Relation, "task_relations", { task_id, kind as "type", other_id });

/// Those in `T001T002`.
fn ids_in(joined: &str) -> impl Iterator<Item = Option<TaskId>> {
    let numbers = joined.as_bytes().split(|byte| *byte == b'T').skip(1);
    numbers.map(|digits| Some(TaskId::from_number(number_in(digits, 10)?.try_into().ok()?)))
}

impl Reader<'_> {
    /// Each pair is a task and one that it depends on. One row holds them all, as with cards.
    pub fn all_dependencies(&self) -> Result<Vec<(TaskId, TaskId)>> {
        let sql =
            "SELECT string_agg(task_id, ''), string_agg(depends_on_id, '') FROM task_dependencies";
        let mut pairs = Vec::new();
        self.engine.query(sql, &[], &mut |row| {
            if let (Value::Text(tasks), Value::Text(awaited)) = (row.value(0)?, row.value(1)?) {
                for (task, on) in ids_in(&tasks).zip(ids_in(&awaited)) {
                    let pair = task.zip(on);
                    pairs.push(pair.ok_or_else(|| unreadable("the id in a dependency"))?);
                }
            }
            Ok(())
        })?;
        Ok(pairs)
    }

    /// Each pair is a task and its parent.
    pub fn all_parents(&self) -> Result<Vec<(TaskId, TaskId)>> {
        self.pairs(
            "SELECT id, parent_id FROM tasks WHERE parent_id IS NOT NULL ORDER BY number",
            &[],
        )
    }

    pub fn dependencies_of(&self, tasks: &[TaskId]) -> Result<Vec<(TaskId, TaskId)>> {
        self.dependencies_by("task_id", tasks)
    }

    pub fn dependencies_on(&self, tasks: &[TaskId]) -> Result<Vec<(TaskId, TaskId)>> {
        self.dependencies_by("depends_on_id", tasks)
    }

    fn dependencies_by(&self, column: &str, tasks: &[TaskId]) -> Result<Vec<(TaskId, TaskId)>> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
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
    pub fn add_dependency(&self, task_id: TaskId, depends_on_id: TaskId) -> Result<()> {
        self.put(&Dependency {
            task_id,
            depends_on_id,
        })
    }

    pub fn remove_dependency(&self, task_id: TaskId, depends_on_id: TaskId) -> Result<()> {
        self.delete(&Dependency {
            task_id,
            depends_on_id,
        })
    }
}
