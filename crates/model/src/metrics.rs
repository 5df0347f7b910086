//! Compliance scores and token counts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::origin::Fields;
use crate::{Timestamp, Uid, keyword};

keyword! {
    #[derive(Default)]
    Severity, "severity" {
        #[default]
        None = "none",
        Warning = "warning",
        Error = "error",
    }
}

keyword! {
    #[derive(Default)]
    ManifestIntegrity, "manifest integrity" {
        #[default]
        Valid = "valid",
        ViolationsFound = "violations_found",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Violation {
    pub requirement: String,
    pub severity: Severity,
    pub message: String,
    pub fix: Option<String>,
}

/// How well one piece of an agent's work kept to its protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Compliance {
    pub uid: Uid,
    /// A task's id, or an agent's.
    pub source_id: String,
    pub source_type: String,
    /// From 0 to 1.
    pub pass_rate: Option<f64>,
    /// From 0 to 1.
    pub rule_adherence: Option<f64>,
    pub violation_count: u32,
    /// Of the worst violation.
    pub severity: Severity,
    pub manifest_integrity: ManifestIntegrity,
    pub agent_type: Option<String>,
    /// From 0 to 100.
    pub validation_score: Option<u32>,
    pub violations: Vec<Violation>,
    pub context: Fields,
    pub created_at: Timestamp,
}

impl Compliance {
    /// The keys of `context` in a score that was made here.
    pub const AGENT: &str = "agent";
    pub const SUBJECT: &str = "subjectUid";

    /// Migrated history knows only the kind of agent.
    pub fn agent(&self) -> &str {
        let named = self.context.get(Self::AGENT).and_then(|name| name.as_str());
        named.or(self.agent_type.as_deref()).unwrap_or("unknown")
    }

    /// The record that was scored. Unlike `source_id`, it outlasts a renumbering.
    pub fn subject(&self) -> Option<Uid> {
        self.context.get(Self::SUBJECT)?.as_str()?.parse().ok()
    }

    /// From 0 to 100. Much of the migrated history has only a rate.
    pub fn score(&self) -> Option<f64> {
        let rate = self.rule_adherence.or(self.pass_rate);
        (self.validation_score.map(f64::from)).or(rate.map(|rate| rate * 100.0))
    }
}

keyword! {
    #[derive(Default)]
    Period, "period" {
        Day = "day",
        Week = "week",
        #[default]
        Month = "month",
    }
}

impl Period {
    /// The day, the week's Monday or the month, in UTC. These sort as text.
    pub fn of(self, at: Timestamp) -> String {
        const DAY: i64 = 86_400_000;
        match self {
            Self::Day => at.date(),
            Self::Week => {
                // The count of days began on a Thursday.
                let past_monday = (at.millis().div_euclid(DAY) + 3).rem_euclid(7);
                Timestamp::from_millis(at.millis() - past_monday * DAY).date()
            }
            Self::Month => format!("{:.7}", at.date()),
        }
    }
}

keyword! {
    TokenEvent, "token event" {
        ManifestRead = "manifest_read",
        FullFileRead = "full_file_read",
        SkillInject = "skill_inject",
        PromptBuild = "prompt_build",
        ManifestQuery = "manifest_query",
        FileRead = "file_read",
        ProtocolInject = "protocol_inject",
        SpawnOutput = "spawn_output",
        SpawnComplete = "spawn_complete",
        SessionStart = "session_start",
        SessionEnd = "session_end",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    pub uid: Uid,
    pub event: TokenEvent,
    pub estimated_tokens: i64,
    /// A path or a label.
    pub source: Option<String>,
    /// Text, as is `session_id`, since history may name what is not in the store.
    pub task_id: Option<String>,
    pub session_id: Option<String>,
    pub context: Fields,
    pub created_at: Timestamp,
}
