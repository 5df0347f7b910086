//! One thing that an agent is told unasked, with the reason why it is told.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::keyword;
use crate::prose::clipped;

keyword! {
    Topic, "topic" {
        LikelyDecision = "likely_decision",
        Rule = "rule",
        Memory = "memory",
        ClosingNote = "closing_note",
        Failure = "failure",
    }
}

impl Topic {
    /// Before one item.
    pub fn label(self) -> &'static str {
        match self {
            Self::LikelyDecision => "may apply",
            Self::Rule => "rule",
            Self::Memory => "recall",
            Self::ClosingNote => "done before",
            Self::Failure => "went wrong",
        }
    }

    /// Above a list of them.
    pub fn heading(self) -> &'static str {
        match self {
            Self::LikelyDecision => "Decisions that may apply",
            Self::Rule => "Standing rules",
            Self::Memory => "Memories for this work",
            Self::ClosingNote => "Done before this",
            Self::Failure => "Like tasks that went wrong",
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "KnowledgeItem")]
pub struct Item {
    pub topic: Topic,
    /// Of a decision, a memory or a task.
    pub id: String,
    pub text: String,
    pub why: String,
    /// Why a memory may no longer hold.
    pub doubts: Vec<String>,
}

impl Item {
    pub fn new(topic: Topic, id: impl ToString, text: String, why: String) -> Self {
        Self {
            topic,
            id: id.to_string(),
            text,
            why,
            doubts: Vec::new(),
        }
    }

    /// On one line of at most `bytes`. The text is cut before the doubt or the reason is lost.
    pub fn line(&self, bytes: usize) -> String {
        let doubt = match self.doubts.is_empty() {
            true => String::new(),
            false => format!(
                "[doubtful: {}] ",
                clipped(&self.doubts.join("; "), bytes / 3)
            ),
        };
        let start = format!("{} {doubt}", self.id);
        let end = format!(" ({})", clipped(&self.why, bytes / 3));
        let text = clipped(&self.text, bytes.saturating_sub(start.len() + end.len()));
        clipped(&format!("{start}{text}{end}"), bytes)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 12_000;
        f.write_str(&self.line(LONGEST))
    }
}
