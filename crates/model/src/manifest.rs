//! Manifest entries: the documents that research, consensus and later stages produce.

use schemars::JsonSchema;
use serde::Serialize;

use crate::consensus::Consensus;
use crate::journal::{Audited, Entity};
use crate::{ManifestId, TaskId, Timestamp, Uid, digest, keyword};

keyword! {
    ManifestStatus, "manifest status" {
        Complete = "complete",
        Partial = "partial",
        Blocked = "blocked",
    }
}

/// The kinds of entry that rules look for. Agents name other kinds freely.
pub mod agent_type {
    pub const RESEARCH: &str = "research";
    pub const ANALYSIS: &str = "analysis";
    pub const DECISION: &str = "decision";
    pub const SPECIFICATION: &str = "specification";
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManifestEntry {
    pub id: ManifestId,
    pub uid: Uid,
    pub title: String,
    /// Empty where the store holds the whole document.
    pub file: String,
    pub date: String,
    pub status: ManifestStatus,
    pub agent_type: String,
    pub epic_id: Option<TaskId>,
    pub task_id: Option<TaskId>,
    pub topics: Vec<String>,
    pub findings: Vec<String>,
    pub actionable: bool,
    pub needs_followup: Vec<String>,
    pub linked_tasks: Vec<String>,
    /// The votes, where the entry is a recorded consensus.
    pub consensus: Option<Consensus>,
    /// Made from a decision's draft, and not written on its own.
    pub from_draft: bool,
    pub created_by: String,
    pub created_at: Timestamp,
}

impl ManifestEntry {
    /// The verdict in a line, which never lets a draft's own vote pass for a consensus of several.
    pub fn consensus_outcome(&self) -> Option<String> {
        match &self.consensus {
            Some(_) if self.from_draft => {
                Some("only its author's vote, made from the draft".into())
            }
            consensus => consensus.as_ref().map(Consensus::headline),
        }
    }

    pub fn is_complete(&self, agent_type: &str) -> bool {
        self.agent_type == agent_type && self.status == ManifestStatus::Complete
    }
}

impl Audited for ManifestEntry {
    const ENTITY: Entity = Entity::Manifest;

    fn label(&self) -> String {
        self.id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let outcome = self
            .consensus
            .as_ref()
            .map(Consensus::headline)
            .unwrap_or_default();
        let content = digest::of_fields([self.title.as_str(), &outcome]);
        format!("{} {} {content}", self.status, self.agent_type)
    }
}
