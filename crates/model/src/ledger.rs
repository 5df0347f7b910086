//! A task's ledger entries and execution records, in Loom's shape.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::actor::{Actor, ActorKind};
use crate::journal::{Audited, Entity};
use crate::task::TaskStatus;
use crate::{TaskId, Timestamp, digest, keyword};

const SCHEMA_VERSION: u32 = 1;

keyword! {
    ArtifactType, "artifact type" {
        Bead = "bead",
        BeadReview = "bead_review",
        GroundingBundle = "grounding_bundle",
        EvidenceBundle = "evidence_bundle",
        BoundaryRegistry = "boundary_registry",
        OpenspecRef = "openspec_ref",
        DecisionLedgerEntry = "decision_ledger_entry",
        ExecutionRecord = "execution_record",
    }
}

impl ArtifactType {
    fn schema_name(self) -> String {
        format!("sdlc.{self}")
    }

    pub fn link(self, artifact_id: impl ToString) -> ArtifactLink {
        ArtifactLink {
            artifact_type: self,
            artifact_id: artifact_id.to_string(),
            schema_name: self.schema_name(),
            schema_version: SCHEMA_VERSION,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ArtifactLink {
    pub artifact_type: ArtifactType,
    pub artifact_id: String,
    pub schema_name: String,
    pub schema_version: u32,
}

pub fn bead_id(task: TaskId) -> String {
    format!("work-{task}").to_lowercase()
}

/// The fields that both kinds of record have.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stamp {
    pub schema_name: String,
    pub schema_version: u32,
    pub artifact_id: String,
    pub created_at: Timestamp,
    pub created_by: Actor,
    pub links: Vec<ArtifactLink>,
    pub bead_id: String,
}

impl Stamp {
    pub fn new(
        kind: ArtifactType,
        id: impl ToString,
        task: TaskId,
        by: Actor,
        at: Timestamp,
    ) -> Self {
        Self {
            schema_name: kind.schema_name(),
            schema_version: SCHEMA_VERSION,
            artifact_id: id.to_string(),
            created_at: at,
            created_by: by,
            links: Vec::new(),
            bead_id: bead_id(task),
        }
    }
}

keyword! {
    EntryType, "type of ledger entry" {
        Approval = "approval",
        Assumption = "assumption",
        Tradeoff = "tradeoff",
        Exception = "exception",
        ScopeChange = "scope_change",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LedgerEntry {
    #[serde(flatten)]
    pub stamp: Stamp,
    pub decision_type: EntryType,
    pub summary: String,
    pub rationale_md: Option<String>,
    pub expires_at: Option<Timestamp>,
    pub waived_acceptance_checks: Vec<String>,
}

impl LedgerEntry {
    pub fn link(&self) -> ArtifactLink {
        ArtifactType::DecisionLedgerEntry.link(&self.stamp.artifact_id)
    }

    pub fn is_intervention(&self) -> bool {
        self.decision_type != EntryType::Approval
    }

    pub fn justifies_large_effort(&self) -> bool {
        matches!(
            self.decision_type,
            EntryType::Assumption | EntryType::Tradeoff | EntryType::ScopeChange
        )
    }

    pub fn is_exception_in_force(&self, now: Timestamp) -> bool {
        self.decision_type == EntryType::Exception && self.expires_at.is_none_or(|end| end > now)
    }

    pub fn waives(&self, check: &str, now: Timestamp) -> bool {
        self.is_exception_in_force(now)
            && self.stamp.created_by.kind == ActorKind::Human
            && self
                .waived_acceptance_checks
                .iter()
                .any(|name| name == check)
    }
}

keyword! {
    Phase, "phase" {
        Plan = "plan",
        Implement = "implement",
        Verify = "verify",
    }
}

impl Phase {
    /// The phase of a decision, an abort among them, made while the task has this status.
    pub fn of_decision(status: TaskStatus) -> Self {
        match status {
            TaskStatus::Draft | TaskStatus::Sized | TaskStatus::Ready => Self::Plan,
            _ => Self::Verify,
        }
    }

    pub fn of_move(from: TaskStatus, to: TaskStatus) -> Self {
        use TaskStatus::*;
        match (from, to) {
            (_, Aborted) => Self::of_decision(from),
            (_, InProgress) | (InProgress, _) => Self::Implement,
            (_, Draft | Sized | Ready) => Self::Plan,
            (_, VerificationPending | Verified | ApprovalPending | Done) => Self::Verify,
            _ => Self::of_decision(from),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GitState {
    pub head_before: Option<String>,
    pub head_after: Option<String>,
    pub dirty_before: Option<bool>,
    pub dirty_after: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExecutionRecord {
    #[serde(flatten)]
    pub stamp: Stamp,
    pub phase: Phase,
    pub engine_version: Option<String>,
    pub policy_version: Option<String>,
    pub container_image: Option<String>,
    pub container_digest: Option<String>,
    pub commands: Vec<String>,
    pub exit_code: i32,
    pub produced_artifacts: Vec<String>,
    pub git: Option<GitState>,
    pub notes_md: Option<String>,
    pub requested_transition: Option<String>,
    pub applied_transition: Option<String>,
}

pub fn transition(from: TaskStatus, to: TaskStatus) -> String {
    format!("{from} -> {to}")
}

/// A ledger entry or an execution record, with the task that it belongs to.
#[derive(Clone, Debug)]
pub struct OnTask<T> {
    pub task_id: TaskId,
    pub body: T,
}

macro_rules! audited_whole {
    ($record:ty, $entity:expr) => {
        impl Audited for OnTask<$record> {
            const ENTITY: Entity = $entity;

            fn label(&self) -> String {
                self.task_id.to_string()
            }

            fn key(&self) -> String {
                self.body.stamp.artifact_id.clone()
            }

            fn state(&self) -> String {
                digest::of_json(&self.body)
            }
        }
    };
}

audited_whole!(LedgerEntry, Entity::LedgerEntry);
audited_whole!(ExecutionRecord, Entity::ExecutionRecord);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::EntryType::*;
    use super::*;
    use crate::samples::{at, strings, task};

    /// It names the check `tests`, and expires at second 10.
    fn entry(decision_type: EntryType, by: ActorKind) -> LedgerEntry {
        let kind = ArtifactType::DecisionLedgerEntry;
        LedgerEntry {
            stamp: Stamp::new(kind, "entry-1", task(42).id, Actor::new(by, "ann"), at(0)),
            decision_type,
            summary: "It is flaky".into(),
            rationale_md: None,
            expires_at: Some(at(10)),
            waived_acceptance_checks: strings(&["tests"]),
        }
    }

    #[test]
    fn only_a_persons_unexpired_exception_waives_the_check_that_it_names() {
        for (kind, by, check, second, waives) in [
            (Exception, ActorKind::Human, "tests", 9, true),
            (Exception, ActorKind::Human, "tests", 10, false),
            (Exception, ActorKind::Human, "lint", 9, false),
            (Exception, ActorKind::Agent, "tests", 9, false),
            (Tradeoff, ActorKind::Human, "tests", 9, false),
        ] {
            assert_eq!(
                entry(kind, by).waives(check, at(second)),
                waives,
                "{kind} by {by}, {check} at {second}"
            );
        }
    }

    #[test]
    fn the_type_tells_what_an_entry_counts_for() {
        for (kind, intervenes, justifies) in [
            (Approval, false, false),
            (Assumption, true, true),
            (Tradeoff, true, true),
            (ScopeChange, true, true),
            (Exception, true, false),
        ] {
            let entry = entry(kind, ActorKind::Agent);
            assert_eq!(entry.is_intervention(), intervenes, "{kind}");
            assert_eq!(entry.justifies_large_effort(), justifies, "{kind}");
        }
    }

    #[test]
    fn an_abort_is_planning_until_work_has_begun() {
        use TaskStatus::*;
        for (from, phase) in [
            (Draft, Phase::Plan),
            (Sized, Phase::Plan),
            (Ready, Phase::Plan),
            (InProgress, Phase::Verify),
            (Done, Phase::Verify),
        ] {
            assert_eq!(Phase::of_move(from, Aborted), phase, "{from}");
        }
    }

    #[test]
    fn an_entry_has_looms_fields_and_no_others() {
        let expected = json!({
            "schema_name": "sdlc.decision_ledger_entry",
            "schema_version": 1,
            "artifact_id": "entry-1",
            "created_at": "1970-01-01T00:00:00.000Z",
            "created_by": {"kind": "agent", "name": "ann", "email": null},
            "links": [],
            "bead_id": "work-t042",
            "decision_type": "scope_change",
            "summary": "It is flaky",
            "rationale_md": null,
            "expires_at": "1970-01-01T00:00:10.000Z",
            "waived_acceptance_checks": ["tests"],
        });
        assert_eq!(json!(entry(ScopeChange, ActorKind::Agent)), expected);
    }
}
