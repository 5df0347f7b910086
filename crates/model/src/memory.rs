//! Memories: small decisions, patterns and learnings. None is ever overwritten or deleted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::citation::Citations;
use crate::journal::{Audited, Entity};
use crate::task::TaskType;
use crate::{
    LearningId, MemoryId, PatternId, SmallDecisionId, TaskId, Timestamp, Uid, digest, keyword,
};

keyword! {
    MemoryType, "type of memory" {
        Decision = "decision" | "decisions",
        Pattern = "pattern" | "patterns",
        Learning = "learning" | "learnings",
    }
}

keyword! {
    MemoryStatus, "status of a memory" {
        Current = "current",
        Superseded = "superseded",
        Retracted = "retracted",
    }
}

keyword! {
    DecisionType, "type of decision" {
        Architecture = "architecture",
        Technical = "technical",
        Process = "process",
        Strategic = "strategic",
        Tactical = "tactical",
    }
}

keyword! {
    Degree, "degree" {
        Low = "low",
        Medium = "medium",
        High = "high",
    }
}

keyword! {
    Outcome, "outcome" {
        Success = "success",
        Failure = "failure",
        Mixed = "mixed",
        Pending = "pending",
    }
}

keyword! {
    PatternType, "type of pattern" {
        Workflow = "workflow",
        Blocker = "blocker",
        Success = "success",
        Failure = "failure",
        Optimization = "optimization",
    }
}

keyword! {
    LinkType, "type of link" {
        ProducedBy = "produced_by",
        AppliesTo = "applies_to",
        InformedBy = "informed_by",
        Contradicts = "contradicts",
    }
}

/// Someone said the same again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repeat {
    pub at: Timestamp,
    pub author: String,
    /// What they gave with it that the memory says otherwise.
    pub note: String,
}

/// Declares a kind of memory: its own fields, then those that all kinds have.
macro_rules! memory {
    ($(#[$meta:meta])* $name:ident($id:ty, $variant:ident, $entity:ident, $text:ident) { $($fields:tt)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            pub id: $id,
            pub uid: Uid,
            $($fields)+
            pub author: String,
            /// A standing rule leads every briefing.
            #[serde(default)]
            pub standing: bool,
            /// True for one that never leaves this clone, and otherwise absent.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub private: Option<bool>,
            /// Files, folders or globs; it applies to the tasks that name them.
            #[serde(default)]
            pub paths: Vec<String>,
            /// The code and decisions that it is checked against.
            #[serde(default, skip_serializing_if = "Citations::is_empty")]
            pub cites: Citations,
            #[serde(default)]
            pub repeats: Vec<Repeat>,
            pub superseded_by_id: Option<MemoryId>,
            pub retracted_at: Option<Timestamp>,
            pub retracted_by: Option<String>,
            pub retraction_reason: Option<String>,
            pub created_at: Timestamp,
            pub updated_at: Timestamp,
        }

        impl $name {
            pub fn status(&self) -> MemoryStatus {
                match (self.retracted_at, self.superseded_by_id) {
                    (Some(_), _) => MemoryStatus::Retracted,
                    (None, Some(_)) => MemoryStatus::Superseded,
                    (None, None) => MemoryStatus::Current,
                }
            }

            /// The one sentence that it comes down to.
            pub fn text(&self) -> &str {
                &self.$text
            }

            pub fn gist(&self) -> String {
                gist(&self.$text)
            }
        }

        impl From<$name> for Memory {
            fn from(memory: $name) -> Self {
                Self::$variant(memory)
            }
        }

        impl Audited for $name {
            const ENTITY: Entity = Entity::$entity;

            fn label(&self) -> String {
                self.id.to_string()
            }

            fn key(&self) -> String {
                self.uid.to_string()
            }

            fn state(&self) -> String {
                let rule = if self.standing { " rule" } else { "" };
                let content = digest::of_fields([self.text(), &self.author, &self.paths.join("\n")]);
                format!("{}{rule} {content}", self.status())
            }
        }
    };
}

memory! {
    /// A choice too small for an ADR. It opens no gate.
    SmallDecision(SmallDecisionId, Decision, SmallDecision, decision) {
        #[serde(rename = "type")]
        pub kind: DecisionType,
        pub decision: String,
        pub rationale: String,
        pub confidence: Degree,
        pub outcome: Option<Outcome>,
        #[serde(default)]
        pub alternatives: Vec<String>,
        pub context_epic_id: Option<TaskId>,
        pub context_task_id: Option<TaskId>,
        pub context_phase: Option<String>,
    }
}

memory! {
    /// Something that keeps happening.
    Pattern(PatternId, Pattern, Pattern, pattern) {
        #[serde(rename = "type")]
        pub kind: PatternType,
        pub pattern: String,
        pub context: String,
        #[schemars(range(min = 1))]
        pub frequency: u32,
        #[schemars(range(min = 0, max = 1))]
        pub success_rate: Option<f64>,
        pub impact: Option<Degree>,
        pub anti_pattern: Option<String>,
        pub mitigation: Option<String>,
        #[serde(default)]
        pub examples: Vec<TaskId>,
    }
}

memory! {
    /// Something found out.
    Learning(LearningId, Learning, Learning, insight) {
        pub insight: String,
        pub source: String,
        #[schemars(range(min = 0, max = 1))]
        pub confidence: f64,
        #[serde(default)]
        pub actionable: bool,
        pub application: Option<String>,
        /// It applies to every task of these types.
        #[serde(default)]
        pub applicable_types: Vec<TaskType>,
    }
}

/// The same for two texts that differ only in letter case, spacing or a closing full stop.
pub fn gist(text: &str) -> String {
    let text = text.trim().trim_end_matches(['.', '!']).to_lowercase();
    digest::of_fields(text.split_whitespace())[..32].to_owned()
}

/// Stricter than [`gist`]. Case can be the meaning, as in `MB` or `-D`, so it counts but for the
/// first letter and for a text that is all in capitals. So does the dot of `git add .`.
pub fn is_same_text(one: &str, other: &str) -> bool {
    let is_shouted = |text: &str| {
        let words = text
            .split_whitespace()
            .filter(|word| word.starts_with(char::is_uppercase));
        words.count() >= 3 && !text.contains(char::is_lowercase)
    };
    let ignores_case = is_shouted(one) != is_shouted(other);
    let spelling = |text: &str| -> String {
        let text = text.trim();
        let ends_a_word = |rest: &&str| !rest.ends_with([' ', '.', '/']);
        let bare = text.strip_suffix(['.', '!']).filter(ends_a_word);
        let text = Vec::from_iter(bare.unwrap_or(text).split_whitespace()).join(" ");
        let first = text.chars().next().map_or(0, char::len_utf8);
        let (folded, rest) = text.split_at(if ignores_case { text.len() } else { first });
        folded.to_lowercase() + rest
    };
    spelling(one) == spelling(other)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "memoryType", rename_all = "lowercase")]
pub enum Memory {
    Decision(SmallDecision),
    Pattern(Pattern),
    Learning(Learning),
}

/// Evaluates one expression on the record inside a [`Memory`], whichever kind it is.
#[macro_export]
macro_rules! any_memory {
    ($memory:expr, $record:ident => $body:expr) => {
        match $memory {
            $crate::memory::Memory::Decision($record) => $body,
            $crate::memory::Memory::Pattern($record) => $body,
            $crate::memory::Memory::Learning($record) => $body,
        }
    };
}

impl Memory {
    pub fn id(&self) -> MemoryId {
        any_memory!(self, record => record.id.into())
    }

    pub fn uid(&self) -> Uid {
        any_memory!(self, record => record.uid)
    }

    pub fn text(&self) -> &str {
        any_memory!(self, record => record.text())
    }

    pub fn author(&self) -> &str {
        any_memory!(self, record => &record.author)
    }

    pub fn created_at(&self) -> Timestamp {
        any_memory!(self, record => record.created_at)
    }

    pub fn is_private(&self) -> bool {
        any_memory!(self, record => record.private == Some(true))
    }

    pub fn is_standing(&self) -> bool {
        any_memory!(self, record => record.standing)
    }

    pub fn paths(&self) -> &[String] {
        any_memory!(self, record => &record.paths)
    }

    pub fn cites(&self) -> &Citations {
        any_memory!(self, record => &record.cites)
    }

    pub fn status(&self) -> MemoryStatus {
        any_memory!(self, record => record.status())
    }

    pub fn is_current(&self) -> bool {
        self.status() == MemoryStatus::Current
    }

    pub fn superseded_by_id(&self) -> Option<MemoryId> {
        any_memory!(self, record => record.superseded_by_id)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryLink {
    pub memory_type: MemoryType,
    pub memory_id: MemoryId,
    pub task_id: TaskId,
    pub link_type: LinkType,
    pub created_at: Timestamp,
}
