//! `task_title_keys`: the open and cancelled tasks, by the keys of their titles.

use std::collections::BTreeSet;

use cleo_model::board::TaskHeading;
use cleo_model::task::{Task, TaskStatus};
use cleo_model::title::Title;
use cleo_model::{Numbered, Result, TaskId};

use crate::column::params;
use crate::engine::Value;
use crate::transaction::{Reader, Writer};

/// Of the tasks with one key, the newest few. This keeps each `add` as quick as the first.
const SHARING_A_KEY: &str = "
    SELECT number FROM (SELECT number FROM task_title_keys WHERE title_key = ?1 ORDER BY number DESC LIMIT 5) AS a
    UNION ALL
    SELECT number FROM (SELECT number FROM task_title_keys WHERE title_key = ?2 ORDER BY number DESC LIMIT 5) AS b
    UNION ALL
    SELECT number FROM (SELECT number FROM task_title_keys WHERE title_key = ?3 ORDER BY number DESC LIMIT 5) AS c
    UNION ALL
    SELECT number FROM (SELECT number FROM task_title_keys WHERE title_key = ?4 ORDER BY number DESC LIMIT 5) AS d";

const INSERT: &str = "INSERT INTO task_title_keys (title_key, number) VALUES (?1, ?2)";
const DELETE: &str = "DELETE FROM task_title_keys WHERE title_key = ?1 AND number = ?2";

impl Reader<'_> {
    /// A few open or cancelled tasks whose titles may be like this one.
    pub fn titled_near(&self, title: &Title) -> Result<Vec<TaskHeading>> {
        let numbers: Vec<u32> = self.column(SHARING_A_KEY, &title.keys().map(Value::Integer))?;
        let ids: BTreeSet<_> = numbers.into_iter().map(TaskId::from_number).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.task_headings_among(&Vec::from_iter(ids))
    }
}

fn is_listed(status: TaskStatus) -> bool {
    !status.is_terminal() || status == TaskStatus::Cancelled
}

pub(super) fn follow(db: &Writer, before: Option<&Task>, after: Option<&Task>) -> Result<()> {
    let [before, after] = [before, after].map(|task| {
        let listed = task.filter(|task| is_listed(task.status));
        listed.map(|task| (task.id, &task.title))
    });
    if before != after {
        before.map_or(Ok(()), |(id, title)| db.send_for_keys(DELETE, id, title))?;
        after.map_or(Ok(()), |(id, title)| db.send_for_keys(INSERT, id, title))?;
    }
    Ok(())
}

impl Writer<'_> {
    pub(crate) fn rebuild_title_keys(&self) -> Result<()> {
        self.send("DELETE FROM task_title_keys", &[])?;
        let listed = super::tasks::statuses(is_listed);
        let sql = format!("SELECT id, title FROM tasks WHERE status IN {listed}");
        let titles: Vec<(TaskId, String)> = self.pairs(&sql, &[])?;
        (titles.iter()).try_for_each(|(id, title)| self.send_for_keys(INSERT, *id, title))
    }

    fn send_for_keys(&self, sql: &str, id: TaskId, title: &str) -> Result<()> {
        let mut keys = BTreeSet::from(Title::of(title).keys()).into_iter();
        keys.try_for_each(|key| self.send(sql, params![key, id.number()]))
    }
}
