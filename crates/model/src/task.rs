//! Tasks: one model for epics, plain work and governed work.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::journal::{Audited, Entity};
use crate::sharing::CloneId;
use crate::{Date, Span, SpecId, TaskId, Timestamp, Uid, digest, keyword};

/// The label of an agent's own workflow steps, which are never offered as work.
pub const EPHEMERAL: &str = "ephemeral";

keyword! {
    #[derive(Default)]
    TaskType, "task type" {
        Epic = "epic",
        #[default]
        Task = "task",
        Subtask = "subtask",
        Bug = "bug",
        Discovery = "discovery",
    }
}

keyword! {
    TaskStatus, "task status" {
        Draft = "draft",
        Sized = "sized",
        Ready = "ready" | "pending",
        InProgress = "in_progress" | "active",
        VerificationPending = "verification_pending",
        Verified = "verified",
        ApprovalPending = "approval_pending",
        Done = "done",
        Blocked = "blocked",
        Aborted = "aborted:needs-discovery" | "aborted",
        Failed = "failed",
        Superseded = "superseded",
        Cancelled = "cancelled" | "canceled",
    }
}

impl TaskStatus {
    pub fn is_terminal(self) -> bool {
        matches!(
            self,
            Self::Done | Self::Failed | Self::Superseded | Self::Cancelled
        )
    }

    /// What depends on a task in this status may go ahead.
    pub fn meets_dependency(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }

    /// Somebody works on a task in this status, on a lease.
    pub fn is_leased(self) -> bool {
        matches!(self, Self::InProgress | Self::VerificationPending)
    }
}

keyword! {
    #[derive(Default)]
    Priority, "priority" {
        Critical = "critical" | "p0" | "0",
        High = "high" | "p1" | "1",
        #[default]
        Medium = "medium" | "p2" | "2",
        Low = "low" | "p3" | "3",
    }
}

keyword! {
    /// Also a review's effort.
    Size, "size" {
        Small = "small" | "s",
        Medium = "medium" | "m",
        Large = "large" | "l",
        ExtraLarge = "xl",
    }
}

keyword! {
    Protocol, "protocol" {
        Research = "research",
        Consensus = "consensus",
        Adr = "adr",
        Specification = "specification",
        Decomposition = "decomposition",
        Implementation = "implementation",
        Contribution = "contribution",
        Validation = "validation",
        Testing = "testing",
        Release = "release",
    }
}

keyword! {
    #[derive(Default)]
    TaskProfile, "task profile" {
        #[default]
        Standard = "standard",
        /// May start only while an `exception` entry is in force.
        Exception = "exception",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub uid: Uid,
    pub effort: Size,
    pub risks: Vec<String>,
    pub by: String,
    pub at: Timestamp,
    /// The interventions that came before this review; the anti-stall limit counts later ones.
    pub earlier_interventions: u32,
}

/// Where a governed task is worked on, and how that place stood when it started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub path: String,
    pub branch: Option<String>,
    pub head: Option<String>,
    /// The files that already differed from `head`, with their content's id.
    pub dirty: BTreeMap<String, String>,
    /// What changed during earlier tries, here or in another worktree.
    pub earlier_changes: BTreeSet<String>,
}

impl Workspace {
    /// The shared log carries no path.
    pub fn is_elsewhere(&self) -> bool {
        self.path.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: TaskId,
    pub uid: Uid,
    pub title: String,
    #[serde(rename = "type")]
    pub kind: TaskType,
    pub status: TaskStatus,
    /// Why it is blocked, aborted, failed, superseded or cancelled.
    pub reason: Option<String>,
    #[serde(skip)]
    pub blocked_from: Option<TaskStatus>,
    pub priority: Priority,
    pub size: Option<Size>,
    pub parent: Option<TaskId>,
    pub spec_id: Option<SpecId>,
    pub labels: Vec<String>,
    pub files: Vec<String>,
    pub protocol: Option<Protocol>,
    pub governed: bool,
    pub profile: TaskProfile,
    /// Who answers for it. Unlike a claim, that keeps nobody from taking it.
    pub assignee: Option<String>,
    /// Neither it nor anything below it is ready before this date.
    pub not_before: Option<Date>,
    pub claimed_by: Option<String>,
    /// In a shared project, since agents in two clones may go by one name.
    #[serde(skip)]
    pub claimed_in: Option<CloneId>,
    /// The end of the lease that its holder had when their session ended. A later lease is not handed off.
    #[serde(skip)]
    pub handed_off_lease: Option<Timestamp>,
    /// How long its holder may be silent, where that is not the policy's time.
    #[serde(skip)]
    pub lease: Option<Span>,
    pub lease_expires_at: Option<Timestamp>,
    /// Rises with every change.
    pub version: u32,
    pub created_by: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub description: String,
    pub acceptance: Vec<String>,
    pub checks: Vec<Check>,
    pub review: Option<Review>,
    #[serde(skip)]
    pub workspace: Option<Workspace>,
}

impl Task {
    /// `T014 "Add the index"`.
    pub fn name(&self) -> String {
        format!("{} \"{}\"", self.id, self.title)
    }

    /// An epic hands `governed` down to its tasks, and has no work of its own to prove.
    pub fn needs_proof(&self) -> bool {
        self.governed && self.kind != TaskType::Epic
    }

    pub fn first_status(&self) -> TaskStatus {
        if self.needs_proof() {
            TaskStatus::Draft
        } else {
            TaskStatus::Ready
        }
    }

    /// Takes the status, and sets or clears all that goes with it.
    pub fn enter(&mut self, status: TaskStatus, reason: Option<String>, now: Timestamp) {
        use TaskStatus::*;
        self.blocked_from = (status == Blocked).then_some(self.status);
        self.status = status;
        self.reason = reason;
        self.completed_at = (status == Done).then_some(now);

        match status {
            InProgress => self.started_at = self.started_at.or(Some(now)),
            // Whoever worked on it stays named, but it is no longer theirs to keep from others.
            Verified | ApprovalPending => self.lease_expires_at = None,
            VerificationPending | Blocked => {}
            _ => (self.claimed_by, self.lease, self.lease_expires_at) = (None, None, None),
        }
        if !status.is_leased() && status != Blocked {
            (self.claimed_in, self.handed_off_lease) = (None, None);
        }
        if status == Draft {
            (self.started_at, self.review) = (None, None);
        }
    }

    /// Who holds it, while the lease lasts.
    pub fn holder(&self, now: Timestamp) -> Option<&str> {
        let is_live = self.lease_expires_at.is_some_and(|end| end > now);
        self.claimed_by.as_deref().filter(|_| is_live)
    }

    /// The hash of what the task asks for. Evidence is bound to it.
    pub fn content_hash(&self) -> String {
        digest::of_json(&(
            &self.title,
            &self.description,
            &self.acceptance,
            &self.files,
            &self.checks,
        ))
    }
}

impl Audited for Task {
    const ENTITY: Entity = Entity::Task;

    fn label(&self) -> String {
        self.id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let mut state = format!("{} {}", self.status, self.kind);
        if self.governed {
            state += " governed";
        }
        if let Some(parent) = self.parent {
            state += &format!(" in {parent}");
        }
        if !self.checks.is_empty() {
            state += &format!(" checks {}", digest::of_json(&self.checks));
        }
        state
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    #[serde(skip)]
    pub task_id: TaskId,
    pub text: String,
    pub author: String,
    pub created_at: Timestamp,
}

keyword! {
    RelationType, "relation type" {
        RelatesTo = "relates-to",
        SpawnedFrom = "spawned-from",
        DeferredTo = "deferred-to",
        Supersedes = "supersedes",
        Duplicates = "duplicates",
    }
}

/// `task_id` waits for `depends_on_id`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dependency {
    pub task_id: TaskId,
    pub depends_on_id: TaskId,
}

/// Reads as a sentence: `task_id` is spawned from `other_id`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Relation {
    pub task_id: TaskId,
    #[serde(rename = "type")]
    pub kind: RelationType,
    pub other_id: TaskId,
}
