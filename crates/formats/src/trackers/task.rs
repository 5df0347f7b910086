//! A task of any tracker, in cleo's words.

use cleo_model::check::Check;
use cleo_model::origin::Fields;
pub use cleo_model::task::EPHEMERAL;
use cleo_model::task::{Priority, RelationType, Size, TaskProfile, TaskStatus, TaskType};
use cleo_model::{Date, TaskId, Timestamp, Uid, keyword};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize)]
pub struct ForeignTask {
    pub old_id: String,
    /// It gets this id if that is free.
    pub wanted_id: Option<TaskId>,
    /// Known only where cleo wrote the file.
    pub uid: Option<Uid>,
    pub title: String,
    pub description: String,
    pub kind: TaskType,
    pub status: TaskStatus,
    /// Why it is blocked or was given up.
    pub reason: Option<String>,
    /// A marker of a deleted task, which must not become a live one.
    pub deleted: bool,
    pub priority: Priority,
    pub size: Option<Size>,
    pub labels: Vec<String>,
    pub files: Vec<String>,
    pub acceptance: Vec<String>,
    pub checks: Vec<Check>,
    pub governed: bool,
    pub profile: TaskProfile,
    /// Also holds the claim, if it is in progress and has no `claimant`.
    pub assignee: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Date>,
    pub notes: Vec<ForeignNote>,
    /// Of several parents, the first counts.
    pub links: Vec<ForeignLink>,
    pub created_by: Option<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    /// What has no place above, and the values that were mapped to others.
    pub fields: Fields,
    /// What its reader could not make sense of.
    #[serde(skip)]
    pub remarks: Vec<String>,
}

impl ForeignTask {
    pub fn new(old_id: impl Into<String>, title: impl Into<String>) -> Self {
        Self {
            old_id: old_id.into(),
            wanted_id: None,
            uid: None,
            title: title.into(),
            description: String::new(),
            kind: TaskType::default(),
            status: TaskStatus::Ready,
            reason: None,
            deleted: false,
            priority: Priority::default(),
            size: None,
            labels: Vec::new(),
            files: Vec::new(),
            acceptance: Vec::new(),
            checks: Vec::new(),
            governed: false,
            profile: TaskProfile::default(),
            assignee: None,
            claimant: None,
            not_before: None,
            notes: Vec::new(),
            links: Vec::new(),
            created_by: None,
            created_at: None,
            updated_at: None,
            started_at: None,
            completed_at: None,
            fields: Fields::new(),
            remarks: Vec::new(),
        }
    }

    /// Whom a tracker with one name for each task should show.
    pub fn holder(&self) -> Option<&String> {
        self.claimant.as_ref().or(self.assignee.as_ref())
    }

    /// Holds back ready work that its tool does not offer, for a reason that cleo has no link for.
    pub fn hold_back(&mut self, reason: String) {
        if self.status == TaskStatus::Ready {
            (self.status, self.reason) = (TaskStatus::Blocked, Some(reason));
        }
    }

    /// For a tool in which a dependency on a task that does not exist is never met.
    pub fn hold_for_missing(&mut self, tool: &str, exists: impl Fn(&str) -> bool) {
        let mut awaited = self
            .links
            .iter()
            .filter(|it| it.kind == LinkKind::DependsOn);
        if let Some(missing) = awaited.find(|link| !exists(&link.to)) {
            self.hold_back(format!(
                "it waits in {tool} for {:.60}, which is not there",
                missing.to
            ));
        }
    }

    pub fn link(&mut self, kind: LinkKind, to: impl Into<String>) {
        let to = to.into();
        self.links.push(ForeignLink { kind, to });
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ForeignNote {
    pub text: String,
    pub author: Option<String>,
    pub created_at: Option<Timestamp>,
}

/// From a task to the one that had this old id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ForeignLink {
    #[serde(rename = "type")]
    pub kind: LinkKind,
    pub to: String,
}

keyword! {
    LinkKind, "kind of link" {
        ChildOf = "child-of",
        DependsOn = "depends-on",
        RelatesTo = "relates-to",
        SpawnedFrom = "spawned-from",
        DeferredTo = "deferred-to",
        Supersedes = "supersedes",
        Duplicates = "duplicates",
    }
}

impl LinkKind {
    /// None for a parent and a dependency.
    pub fn relation(self) -> Option<RelationType> {
        Some(match self {
            Self::ChildOf | Self::DependsOn => return None,
            Self::RelatesTo => RelationType::RelatesTo,
            Self::SpawnedFrom => RelationType::SpawnedFrom,
            Self::DeferredTo => RelationType::DeferredTo,
            Self::Supersedes => RelationType::Supersedes,
            Self::Duplicates => RelationType::Duplicates,
        })
    }
}

impl From<RelationType> for LinkKind {
    fn from(relation: RelationType) -> Self {
        match relation {
            RelationType::RelatesTo => Self::RelatesTo,
            RelationType::SpawnedFrom => Self::SpawnedFrom,
            RelationType::DeferredTo => Self::DeferredTo,
            RelationType::Supersedes => Self::Supersedes,
            RelationType::Duplicates => Self::Duplicates,
        }
    }
}
