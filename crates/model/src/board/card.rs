//! The parts of a task that are read for many at once.

use crate::task::{EPHEMERAL, Priority, Task, TaskStatus, TaskType};
use crate::{Date, TaskId, Timestamp, Uid};

/// As much of a task as readiness and rank depend on.
#[derive(Clone, Copy, Debug)]
pub struct Card {
    pub id: TaskId,
    pub parent: Option<TaskId>,
    pub kind: TaskType,
    pub status: TaskStatus,
    pub priority: Priority,
    pub ephemeral: bool,
    pub created_at: Timestamp,
    pub lease_expires_at: Option<Timestamp>,
    pub not_before: Option<Date>,
}

impl Card {
    /// Of a kind and status that can be ready.
    pub fn may_be_offered(&self) -> bool {
        self.kind != TaskType::Epic
            && !self.ephemeral
            && (self.status == TaskStatus::Ready || self.status.is_leased())
    }

    /// Its holder has been silent for the whole lease.
    pub fn is_abandoned(&self, now: Timestamp) -> bool {
        self.status.is_leased() && self.lease_expires_at.is_none_or(|end| end <= now)
    }

    /// It could be claimed, if nothing holds it up.
    pub fn is_free(&self, now: Timestamp) -> bool {
        self.may_be_offered() && (!self.status.is_leased() || self.is_abandoned(now))
    }
}

impl From<&Task> for Card {
    fn from(task: &Task) -> Self {
        Self {
            id: task.id,
            parent: task.parent,
            kind: task.kind,
            status: task.status,
            priority: task.priority,
            ephemeral: task.labels.iter().any(|label| label == EPHEMERAL),
            created_at: task.created_at,
            lease_expires_at: task.lease_expires_at,
            not_before: task.not_before,
        }
    }
}

/// As much of a task as a list shows.
#[derive(Clone, Debug)]
pub struct TaskHeading {
    pub card: Card,
    pub uid: Uid,
    pub title: String,
    pub labels: Vec<String>,
    pub governed: bool,
    pub assignee: Option<String>,
    pub claimed_by: Option<String>,
}

impl From<Task> for TaskHeading {
    fn from(task: Task) -> Self {
        Self {
            card: Card::from(&task),
            uid: task.uid,
            title: task.title,
            labels: task.labels,
            governed: task.governed,
            assignee: task.assignee,
            claimed_by: task.claimed_by,
        }
    }
}
