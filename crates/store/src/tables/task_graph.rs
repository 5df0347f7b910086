//! How tasks hang together: hierarchy, dependencies and relations.

use cleo_model::board::Card;
use cleo_model::task::Relation;
use cleo_model::{Numbered, Result, TaskId};

use super::tasks::statuses;
use crate::column::{get, params};
use crate::filter::among;
use crate::record::record;
use crate::transaction::{Reader, Writer};

record!(Relation, "task_relations", { task_id, kind as "type", other_id });

impl Reader<'_> {
    /// The tasks that something could still wait for.
    pub fn unsettled_cards(&self) -> Result<Vec<Card>> {
        self.cards_where(&format!(
            "status IN {}",
            statuses(|status| !status.meets_dependency())
        ))
    }

    pub fn cards(&self, ids: &[TaskId]) -> Result<Vec<Card>> {
        self.cards_where(&format!("id IN {}", among(ids.iter().copied())))
    }

    pub fn child_cards(&self, parents: &[TaskId]) -> Result<Vec<Card>> {
        let mut cards =
            self.cards_where(&format!("parent_id IN {}", among(parents.iter().copied())))?;
        cards.sort_by_key(|card| card.id);
        Ok(cards)
    }

    pub fn root_cards(&self) -> Result<Vec<Card>> {
        let mut cards = self.cards_where("parent_id IS NULL")?;
        cards.sort_by_key(|card| card.id);
        Ok(cards)
    }

    fn cards_where(&self, condition: &str) -> Result<Vec<Card>> {
        let sql = format!(
            "SELECT number, parent_id, type, status, priority, created_at, lease_expires_at
             FROM tasks WHERE {condition}"
        );
        self.rows(&sql, &[], |row| {
            Ok(Card {
                id: TaskId::from_number(get(row, 0)?),
                parent: get(row, 1)?,
                kind: get(row, 2)?,
                status: get(row, 3)?,
                priority: get(row, 4)?,
                created_at: get(row, 5)?,
                lease_expires_at: get(row, 6)?,
            })
        })
    }

    /// Each pair is a task and one that it depends on.
    pub fn all_dependencies(&self) -> Result<Vec<(TaskId, TaskId)>> {
        self.pairs("SELECT task_id, depends_on_id FROM task_dependencies", &[])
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
