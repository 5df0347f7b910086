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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Check;
    use crate::samples::{at, strings, task};
    use crate::task::Task;

    #[test]
    fn evidence_is_bound_to_what_a_task_asks_for_and_not_to_its_bookkeeping() {
        let keeps_hash = |edit: fn(&mut Task)| {
            let mut edited = task(1);
            edit(&mut edited);
            edited.content_hash() == task(1).content_hash()
        };
        assert!(!keeps_hash(|task| task.title += "!"));
        assert!(!keeps_hash(|task| task.description += "!"));
        assert!(!keeps_hash(
            |task| task.acceptance = strings(&["It is fast"])
        ));
        assert!(!keeps_hash(|task| task.files = strings(&["src"])));
        assert!(!keeps_hash(|task| task
            .checks
            .push(Check::new("tests", "true"))));
        assert!(keeps_hash(|task| task.labels = strings(&["db"])));
        assert!(keeps_hash(|task| task.claimed_by = Some("bob".into())));
    }

    #[test]
    fn the_journal_notices_a_change_of_what_was_proved() {
        let state = |edit: fn(&mut EvidenceBundle)| {
            let mut bundle = EvidenceBundle {
                uid: Uid::nil(),
                task_id: task(1).id,
                status: EvidenceStatus::Invalidated,
                signal: None,
                task_hash: "task".into(),
                tree_hash: Some("tree".into()),
                changed_files: Vec::new(),
                reach: None,
                checks: vec![Coverage {
                    name: "tests".into(),
                    covered_by: None,
                    shortfall: None,
                    run: None,
                }],
                created_at: at(0),
            };
            edit(&mut bundle);
            bundle.state()
        };
        for edited in [
            state(|bundle| bundle.status = EvidenceStatus::Validated),
            state(|bundle| bundle.task_hash += "!"),
            state(|bundle| bundle.tree_hash = None),
            state(|bundle| bundle.checks[0].covered_by = Some(CoveredBy::Run)),
        ] {
            assert_ne!(edited, state(|_| {}));
        }
    }
}
