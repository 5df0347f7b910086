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
