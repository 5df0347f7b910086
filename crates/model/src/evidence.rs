//! The bundles around a governed task: what to read before, and what was proved after.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boundary::Reach;
use crate::check::Run;
use crate::decision::DecisionStatus;
use crate::journal::{Audited, Entity};
use crate::{DecisionId, SpecId, TaskId, Timestamp, Uid, digest, keyword};

keyword! {
    EvidenceStatus, "evidence status" {
        Collected = "collected",
        Validated = "validated",
        Invalidated = "invalidated",
    }
}

keyword! {
    CoveredBy, "kind of cover" {
        Run = "run",
        OutputHashes = "output_hashes",
        Attestation = "attestation",
        Exception = "exception",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub name: String,
    pub covered_by: Option<CoveredBy>,
    /// Why it is not covered.
    pub shortfall: Option<String>,
    pub run: Option<Run>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceBundle {
    pub uid: Uid,
    pub task_id: TaskId,
    pub status: EvidenceStatus,
    /// What invalidated it.
    pub signal: Option<String>,
    pub task_hash: String,
    /// The content of the task's worktree. A plain task's evidence is not bound to it.
    pub tree_hash: Option<String>,
    pub changed_files: Vec<String>,
    pub reach: Option<Reach>,
    pub checks: Vec<Coverage>,
    pub created_at: Timestamp,
}

impl Audited for EvidenceBundle {
    const ENTITY: Entity = Entity::Evidence;

    fn label(&self) -> String {
        self.task_id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let proof = digest::of_json(&(&self.task_hash, &self.tree_hash, &self.checks));
        format!("{} {proof}", self.status)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DecisionToRead {
    pub id: DecisionId,
    pub title: String,
    pub status: DecisionStatus,
    /// Only its file says that it is accepted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unratified: bool,
    pub summary: String,
    pub file: String,
}

impl DecisionToRead {
    pub fn standing(&self) -> String {
        let mark = if self.unratified {
            ", not ratified"
        } else {
            ""
        };
        format!("{}{mark}", self.status)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpecToRead {
    pub id: SpecId,
    pub title: String,
}

/// What the implementer should read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Grounding {
    pub uid: Uid,
    pub task_id: TaskId,
    pub decisions: Vec<DecisionToRead>,
    pub specifications: Vec<SpecToRead>,
    pub files: Vec<String>,
    /// Research findings, and what earlier tries decided.
    pub memories: Vec<String>,
    pub allowed_commands: Vec<String>,
    pub created_at: Timestamp,
}
