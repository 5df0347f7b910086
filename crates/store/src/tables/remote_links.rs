//! Links to other projects' tasks and decisions. A retired link stays as history.

use std::cell::Cell;

use cleo_model::nexus::{ProjectName, RemoteLink, Tie};
use cleo_model::{Result, TaskId, Uid};

use crate::column::{columns, params};
use crate::engine::Value;
use crate::filter::among;
use crate::record::{Keyed, record};
use crate::transaction::{Reader, Writer};

columns!(text: ProjectName);
columns!(keywords: Tie);

record!(RemoteLink, "remote_links", {
    uid,
    task_id,
    tie,
    project_id,
    target_uid,
    project_name,
    target_number,
    title,
    created_at,
    retired_at,
});
impl Keyed for RemoteLink {}

#[derive(Default)]
struct HasLinks(Cell<Option<bool>>);

impl Reader<'_> {
    /// The one query that a project without links pays.
    pub fn has_remote_links(&self) -> Result<bool> {
        if let Some(known) = self.memo::<HasLinks>().0.get() {
            return Ok(known);
        }
        let sql = "SELECT task_id FROM remote_links WHERE retired_at IS NULL LIMIT 1";
        let has_any = self.value::<TaskId>(sql, &[])?.is_some();
        self.memo::<HasLinks>().0.set(Some(has_any));
        Ok(has_any)
    }

    pub fn remote_links(&self) -> Result<Vec<RemoteLink>> {
        self.open_links(String::new)
    }

    pub fn remote_links_of(
        &self,
        tasks: impl IntoIterator<Item = TaskId>,
    ) -> Result<Vec<RemoteLink>> {
        self.open_links(|| format!("AND task_id IN {}", among(tasks)))
    }

    fn open_links(&self, condition: impl FnOnce() -> String) -> Result<Vec<RemoteLink>> {
        if !self.has_remote_links()? {
            return Ok(Vec::new());
        }
        let rest = format!("WHERE retired_at IS NULL {} ORDER BY uid", condition());
        self.select(&rest, &[])
    }

    /// Also by a link that is retired.
    pub fn was_ever_linked(&self, task: TaskId, (project, target): (Uid, Uid)) -> Result<bool> {
        let sql = "SELECT uid FROM remote_links
                   WHERE task_id = ?1 AND project_id = ?2 AND target_uid = ?3";
        let found = self.value::<Uid>(sql, params![task, project, target])?;
        Ok(found.is_some())
    }

    pub fn remote_link(&self, uid: Uid) -> Result<Option<RemoteLink>> {
        self.select_one("WHERE uid = ?1", params![uid])
    }
}

pub(super) fn follow(db: &Writer, _: Option<&[Value]>, _: Option<&[Value]>) -> Result<()> {
    db.memo::<HasLinks>().0.set(None);
    Ok(())
}
