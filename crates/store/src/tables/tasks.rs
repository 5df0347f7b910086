//! Tasks and their notes.

use std::collections::{BTreeSet, HashMap};

use cleo_model::board::TaskHeading;
use cleo_model::task::{Note, Priority, Task, TaskStatus, TaskType};
use cleo_model::{Keyword, Numbered, Result, SpecId, TaskId, Uid};

use crate::column::params;
use crate::engine::Value;
use crate::filter::{Conditions, Found, Window, among, numbers};
use crate::record::{Keyed, Record, record};
use crate::table::record_of;
use crate::transaction::{Reader, Writer};
use crate::{ranks, search};

record!(Task, "tasks", numbered {
    id,
    uid,
    title,
    kind as "type",
    status,
    reason,
    blocked_from,
    priority,
    size,
    parent as "parent_id",
    spec_id,
    labels as "labels_json",
    files as "files_json",
    protocol,
    governed,
    profile,
    assignee,
    not_before,
    claimed_by,
    claimed_in,
    handed_off_lease as "handed_off_at",
    lease,
    lease_expires_at,
    version,
    created_by,
    created_at,
    updated_at,
    started_at,
    completed_at,
    description,
    acceptance as "acceptance_json",
    checks as "checks_json",
    review as "review_json",
    workspace as "workspace_json",
}, derived "card" = super::cards::of_task);
impl Keyed for Task {}

record!(TaskHeading, "tasks", { card, uid, title, labels as "labels_json", governed, assignee, claimed_by });

record!(Note, "task_notes", { task_id, text, author, created_at });

pub(super) fn follow(db: &Writer, before: Option<&[Value]>, after: Option<&[Value]>) -> Result<()> {
    let before = before.map(record_of::<Task>).transpose()?;
    let after = after.map(record_of::<Task>).transpose()?;
    let (before, after) = (before.as_ref(), after.as_ref());
    ranks::follow_task(db, before.map(Into::into), after.map(Into::into));
    search::index_change(db, before, after)?;
    super::titles::follow(db, before, after)
}

#[derive(Debug, Default)]
pub struct TaskFilter {
    pub status: Option<TaskStatus>,
    pub only_open: bool,
    pub only_flagged: bool,
    pub without_bare_epics: bool,
    pub parent: Option<TaskId>,
    pub kind: Option<TaskType>,
    pub priority: Option<Priority>,
    pub label: Option<String>,
    pub assignee: Option<String>,
    pub claimed_by: Option<String>,
    pub spec: Option<SpecId>,
}

/// The epics that were made from a decision's draft, and hold nothing else.
/// As it is spelled, SQLite starts from the index of the decisions' epics, and not from every task.
const BARE_EPICS: &str = "
    SELECT epic.number FROM decisions AS decision
    CROSS JOIN tasks AS epic
    WHERE decision.epic_id > '' AND epic.id = decision.epic_id AND epic.created_at = decision.created_at
      AND epic.description = '' AND epic.version = 1
      AND NOT EXISTS (SELECT 1 FROM tasks AS child WHERE child.parent_id = epic.id)
      AND NOT EXISTS (SELECT 1 FROM document_manifest AS entry
                      WHERE entry.epic_id = epic.id AND entry.from_draft = 0
                        AND entry.agent_type <> 'decision')";

impl TaskFilter {
    fn conditions(&self) -> Conditions<'_> {
        let open = || format!("status IN {}", statuses(|status| !status.is_terminal()));
        let flagged =
            || "id IN (SELECT item_id FROM review_flags WHERE resolution IS NULL)".to_owned();
        Conditions::default()
            .with("status = ?", &self.status)
            .and(self.only_open.then(open))
            .and(self.only_flagged.then(flagged))
            .except((self.without_bare_epics).then(|| format!("number IN ({BARE_EPICS})")))
            .with("parent_id = ?", &self.parent)
            .with("type = ?", &self.kind)
            .with("priority = ?", &self.priority)
            .listing("labels_json", &self.label)
            .with("assignee = ?", &self.assignee)
            .with("claimed_by = ?", &self.claimed_by)
            .with("spec_id = ?", &self.spec)
    }
}

pub(super) fn statuses(wanted: impl Fn(TaskStatus) -> bool) -> String {
    among(
        TaskStatus::ALL
            .iter()
            .copied()
            .filter(|status| wanted(*status)),
    )
}

impl Reader<'_> {
    pub fn task(&self, id: TaskId) -> Result<Task> {
        self.by_id(id, "cleo list")
    }

    pub fn task_by_uid(&self, uid: Uid) -> Result<Option<Task>> {
        self.select_one("WHERE uid = ?1", params![uid])
    }

    /// The next few in order, for going through all without holding them.
    pub fn tasks_after(&self, last: Option<TaskId>) -> Result<Vec<Task>> {
        let last = last.map_or(0, Numbered::number);
        self.select("WHERE number > ?1 ORDER BY number LIMIT 200", params![last])
    }

    pub fn tasks(&self, filter: &TaskFilter, window: Window) -> Result<Found<Task>> {
        self.page(&filter.conditions(), "number", window)
    }

    pub fn task_headings(&self, filter: &TaskFilter, window: Window) -> Result<Found<TaskHeading>> {
        self.page(&filter.conditions(), "number", window)
    }

    /// In order.
    pub fn task_ids(&self, filter: &TaskFilter) -> Result<Vec<TaskId>> {
        let conditions = filter.conditions();
        self.column(
            &format!("SELECT id FROM tasks {} ORDER BY number", conditions.sql()),
            &conditions.params,
        )
    }

    /// The one that changed last comes first.
    pub fn tasks_by_activity(&self, filter: &TaskFilter) -> Result<Vec<(TaskId, TaskStatus)>> {
        let conditions = filter.conditions();
        let sql = format!(
            "SELECT id, status FROM tasks {} ORDER BY updated_at DESC, number DESC",
            conditions.sql()
        );
        self.pairs(&sql, &conditions.params)
    }

    pub fn labels_in_use(&self) -> Result<BTreeSet<String>> {
        let lists: Vec<Vec<String>> = self.column("SELECT DISTINCT labels_json FROM tasks", &[])?;
        Ok(lists.into_iter().flatten().collect())
    }

    /// Who is assigned a task, and who has claimed one.
    pub fn names_on_tasks(&self) -> Result<Vec<(Option<String>, Option<String>)>> {
        self.pairs("SELECT DISTINCT assignee, claimed_by FROM tasks", &[])
    }

    /// Those of the tasks that exist, in the order asked for.
    pub fn tasks_among(&self, ids: &[TaskId]) -> Result<Vec<Task>> {
        self.in_order_of(ids, |task: &Task| task.id)
    }

    pub fn task_headings_among(&self, ids: &[TaskId]) -> Result<Vec<TaskHeading>> {
        self.in_order_of(ids, |heading: &TaskHeading| heading.card.id)
    }

    fn in_order_of<T: Record>(&self, ids: &[TaskId], id_of: fn(&T) -> TaskId) -> Result<Vec<T>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let found = self.select(&format!("WHERE number IN {}", numbers(ids)), &[])?;
        let mut found: HashMap<_, T> = found.into_iter().map(|one| (id_of(&one), one)).collect();
        Ok(ids.iter().filter_map(|id| found.remove(id)).collect())
    }

    /// Those that somebody holds or has abandoned.
    pub fn leased_tasks(&self) -> Result<Vec<Task>> {
        self.select(
            &format!(
                "WHERE status IN {} ORDER BY number",
                statuses(TaskStatus::is_leased)
            ),
            &[],
        )
    }

    pub fn recently_completed(&self, most: u32) -> Result<Vec<Task>> {
        self.select(
            "WHERE completed_at IS NOT NULL ORDER BY completed_at DESC, number DESC LIMIT ?1",
            params![most],
        )
    }

    pub fn task_counts(&self) -> Result<Vec<(TaskStatus, u32)>> {
        self.pairs("SELECT status, COUNT(*) FROM tasks GROUP BY status", &[])
    }

    pub fn files_of_open_tasks(&self) -> Result<Vec<(TaskId, Vec<String>)>> {
        let open = statuses(|status| !status.is_terminal());
        self.pairs(
            &format!(
                "SELECT id, files_json FROM tasks WHERE status IN {open} AND files_json <> '[]'"
            ),
            &[],
        )
    }

    pub fn notes(&self, task: TaskId) -> Result<Vec<Note>> {
        self.select("WHERE task_id = ?1 ORDER BY created_at, id", params![task])
    }
}
