//! What the one search finds, and the arithmetic of its ranking.

use std::fmt;

use crate::{
    DecisionId, LearningId, ManifestId, MemoryId, Numbered, PatternId, SmallDecisionId, SpecId,
    TaskId, keyword,
};

keyword! {
    /// Stored indexes number the kinds in this order, so a new one goes last.
    SearchKind, "kind of record" {
        Decision = "adr" | "adrs",
        Task = "task" | "tasks",
        Spec = "spec" | "specs" | "specification",
        Research = "research",
        SmallDecision = "decision" | "decisions",
        Pattern = "pattern" | "patterns",
        Learning = "learning" | "learnings",
    }
}

/// The short id of a record of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId {
    pub kind: SearchKind,
    pub number: u32,
}

impl RecordId {
    /// Reads an id of this kind, or its bare number.
    pub fn parse(kind: SearchKind, text: &str) -> Option<Self> {
        let number = match kind {
            SearchKind::Decision => text.parse().map(DecisionId::number),
            SearchKind::Task => text.parse().map(TaskId::number),
            SearchKind::Spec => text.parse().map(SpecId::number),
            SearchKind::Research => text.parse().map(ManifestId::number),
            SearchKind::SmallDecision => text.parse().map(SmallDecisionId::number),
            SearchKind::Pattern => text.parse().map(PatternId::number),
            SearchKind::Learning => text.parse().map(LearningId::number),
        };
        number.ok().map(|number| Self { kind, number })
    }

    pub fn as_memory(self) -> Option<MemoryId> {
        match self.kind {
            SearchKind::SmallDecision => Some(MemoryId::Decision(self.typed())),
            SearchKind::Pattern => Some(MemoryId::Pattern(self.typed())),
            SearchKind::Learning => Some(MemoryId::Learning(self.typed())),
            _ => None,
        }
    }

    pub fn typed<Id: Numbered>(self) -> Id {
        Id::from_number(self.number)
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            SearchKind::Decision => self.typed::<DecisionId>().fmt(f),
            SearchKind::Task => self.typed::<TaskId>().fmt(f),
            SearchKind::Spec => self.typed::<SpecId>().fmt(f),
            SearchKind::Research => self.typed::<ManifestId>().fmt(f),
            SearchKind::SmallDecision => self.typed::<SmallDecisionId>().fmt(f),
            SearchKind::Pattern => self.typed::<PatternId>().fmt(f),
            SearchKind::Learning => self.typed::<LearningId>().fmt(f),
        }
    }
}

impl serde::Serialize for RecordId {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl schemars::JsonSchema for RecordId {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "RecordId".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "examples": ["ADR-001", "T001", "L001"] })
    }
}

/// Rarity is judged as if there were at least so many. Among a few, no word would count as rare.
pub const FEWEST_RECORDS: usize = 30;

/// BM25's weight of a word, in the form that stays positive however common the word is.
pub fn rarity(records: usize, with_word: usize) -> f64 {
    let (records, with_word) = (records.max(with_word) as f64, with_word as f64);
    (1.0 + (records - with_word + 0.5) / (with_word + 0.5)).ln()
}

/// Both scores run from 0 to 1 whatever else the project holds, and so does their mix.
pub fn fused(by_words: f64, by_meaning: f64) -> f64 {
    const SHARE_OF_WORDS: f64 = 0.3;
    SHARE_OF_WORDS * by_words + (1.0 - SHARE_OF_WORDS) * by_meaning.clamp(0.0, 1.0)
}
