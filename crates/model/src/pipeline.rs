//! An epic's way through the stages, in either profile.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::journal::{Audited, Entity};
use crate::prose::joined;
use crate::{Code, Keyword, Result, TaskId, Timestamp, Uid, keyword};

keyword! {
    /// In order. No profile has them all.
    Stage, "stage" {
        Research = "research",
        Consensus = "consensus",
        Adr = "adr" | "architecture_decision" | "decision",
        Specification = "specification" | "spec",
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
    Profile, "profile" {
        #[default]
        Rcasd = "rcasd",
        RcadsdIcr = "rcadsd-icr",
    }
}

impl Profile {
    pub fn stages(self) -> &'static [Stage] {
        use Stage::*;
        match self {
            Self::Rcasd => &[
                Research,
                Consensus,
                Adr,
                Specification,
                Decomposition,
                Implementation,
                Validation,
                Testing,
                Release,
            ],
            Self::RcadsdIcr => &[
                Research,
                Consensus,
                Adr,
                Specification,
                Decomposition,
                Implementation,
                Contribution,
                Release,
            ],
        }
    }

    pub fn name_of(self, stage: Stage) -> &'static str {
        match (self, stage) {
            (Self::Rcasd, Stage::Adr) => "architecture_decision",
            _ => stage.as_str(),
        }
    }
}

keyword! {
    StageStatus, "stage status" {
        NotStarted = "not_started" | "pending",
        InProgress = "in_progress" | "started" | "start",
        Completed = "completed" | "complete" | "done",
        Skipped = "skipped" | "skip",
    }
}

impl StageStatus {
    pub fn is_passed(self) -> bool {
        matches!(self, Self::Completed | Self::Skipped)
    }

    /// A stage never moves back. A skipped one may still be done after all.
    pub fn can_become(self, next: Self) -> bool {
        match self {
            Self::NotStarted => next != Self::NotStarted,
            Self::InProgress => next.is_passed(),
            Self::Skipped => next == Self::Completed,
            Self::Completed => false,
        }
    }
}

keyword! {
    PipelineStatus, "pipeline status" {
        Active = "active",
        Completed = "completed",
        Suspended = "suspended",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StageState {
    pub stage: Stage,
    pub status: StageStatus,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    /// The first is the primary one.
    #[serde(default)]
    pub artifacts: Vec<String>,
    pub agent: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub uid: Uid,
    pub epic_id: TaskId,
    pub profile: Profile,
    pub status: PipelineStatus,
    pub stages: Vec<StageState>,
    pub created_at: Timestamp,
    pub updated_at: Option<Timestamp>,
}

impl PipelineStatus {
    pub const RUNNING: [Self; 2] = [Self::Active, Self::Suspended];
}

impl Pipeline {
    pub fn new(uid: Uid, epic_id: TaskId, profile: Profile, now: Timestamp) -> Self {
        let unstarted = |stage: &Stage| StageState {
            stage: *stage,
            status: StageStatus::NotStarted,
            started_at: None,
            completed_at: None,
            artifacts: Vec::new(),
            agent: None,
        };
        Self {
            uid,
            epic_id,
            profile,
            status: PipelineStatus::Active,
            stages: profile.stages().iter().map(unstarted).collect(),
            created_at: now,
            updated_at: None,
        }
    }

    /// Its gates still apply.
    pub fn is_running(&self) -> bool {
        PipelineStatus::RUNNING.contains(&self.status)
    }

    pub fn status_of(&self, stage: Stage) -> StageStatus {
        let state = self.stages.iter().find(|state| state.stage == stage);
        state.map_or(StageStatus::NotStarted, |state| state.status)
    }

    pub fn stage_mut(&mut self, stage: Stage) -> Result<&mut StageState> {
        let profile = self.profile;
        let state = self.stages.iter_mut().find(|state| state.stage == stage);
        state.ok_or_else(|| {
            let names = profile.stages().iter().map(|stage| profile.name_of(*stage));
            Code::InvalidInput
                .because(format!("the profile {profile} has no stage {stage}"))
                .fix(format!("use one of: {}", joined(names)))
        })
    }

    /// The first stage that is neither completed nor skipped.
    pub fn current_stage(&self) -> Option<Stage> {
        self.unpassed().next()
    }

    pub fn unpassed(&self) -> impl Iterator<Item = Stage> {
        let unpassed = self.stages.iter().filter(|state| !state.status.is_passed());
        unpassed.map(|state| state.stage)
    }
}

impl Audited for Pipeline {
    const ENTITY: Entity = Entity::Pipeline;

    fn label(&self) -> String {
        self.epic_id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let begun = self
            .stages
            .iter()
            .filter(|state| state.status != StageStatus::NotStarted);
        let stages: Vec<_> = begun
            .map(|state| format!("{}={}", state.stage, state.status))
            .collect();
        format!(
            "{} {} {} {}",
            self.status,
            self.epic_id,
            self.profile,
            stages.join(" ")
        )
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StageTransition {
    #[serde(skip)]
    pub pipeline_uid: Uid,
    pub from_stage: Option<Stage>,
    pub to_stage: Stage,
    pub from_status: Option<StageStatus>,
    pub to_status: StageStatus,
    pub reason: Option<String>,
    pub triggered_by: Option<String>,
    pub created_at: Timestamp,
}

keyword! {
    StageEvidenceType, "evidence type" {
        Input = "input",
        Output = "output",
        Decision = "decision",
        Task = "task",
        Artifact = "artifact",
    }
}

#[derive(Clone, Debug)]
pub struct StageEvidence {
    pub pipeline_uid: Uid,
    pub stage: Stage,
    pub evidence_type: StageEvidenceType,
    pub reference_id: String,
    pub reference_title: Option<String>,
    pub created_at: Timestamp,
}
