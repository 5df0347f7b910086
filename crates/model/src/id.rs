//! The short ids that people type, and the `uid` that stands behind each.

use std::fmt;
use std::str::FromStr;

use crate::memory::MemoryType;
use crate::{Code, Error, Result};

/// A UUIDv7. Unlike a short id, it is the same in every clone.
pub type Uid = uuid::Uuid;

/// A short id that is a prefix and a count.
pub trait Numbered: Copy {
    fn from_number(number: u32) -> Self;
    fn number(self) -> u32;
}

/// The number in `T042`, `t42`, `adr-7`, `ADR007` or a bare `7`.
fn number_after(prefix: &str, text: &str) -> Option<u32> {
    let text = text.trim_ascii();
    let digits = match text.split_at_checked(prefix.len()) {
        Some((head, rest)) if head.eq_ignore_ascii_case(prefix) => {
            rest.strip_prefix('-').unwrap_or(rest)
        }
        _ => text,
    };
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

macro_rules! short_id {
    ($name:ident, $noun:literal, $prefix:literal, $dash:literal) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl Numbered for $name {
            fn from_number(number: u32) -> Self {
                Self(number)
            }

            fn number(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match (f.width(), f.precision()) {
                    (None, None) => write!(f, concat!($prefix, $dash, "{:03}"), self.0),
                    _ => f.pad(&format!(concat!($prefix, $dash, "{:03}"), self.0)),
                }
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                number_after($prefix, text).map(Self).ok_or_else(|| {
                    Code::InvalidInput
                        .because(format!("\"{text:.60}\" is not the id of {}", $noun))
                        .fix(format!("write it like {}", Self(1)))
                })
            }
        }

        crate::json_as_text!($name, { "type": "string", "examples": [concat!($prefix, $dash, "001")] });
    };
}

short_id!(TaskId, "a task", "T", "");
short_id!(DecisionId, "a decision", "ADR", "-");
short_id!(SpecId, "a specification", "SPEC", "-");
short_id!(ManifestId, "a manifest entry", "M", "");
short_id!(SessionId, "a session", "S", "");
short_id!(SmallDecisionId, "a small decision", "D", "");
short_id!(PatternId, "a pattern", "P", "");
short_id!(LearningId, "a learning", "L", "");

impl TaskId {
    /// The tasks that a text, such as a commit message, names as words like `T042`.
    pub fn named_in(text: &str) -> impl Iterator<Item = Self> {
        let words = text.split(|sign: char| !sign.is_alphanumeric());
        // `T1` is more often a type parameter than a task.
        let ids = words.filter(|word| word.len() >= "T001".len() && word.starts_with(['T', 't']));
        ids.filter_map(|word| word.parse().ok())
    }
}

/// Something that can rest on a decision. An epic stands for its decomposition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ItemId {
    Spec(SpecId),
    Task(TaskId),
}

impl ItemId {
    pub fn task(self) -> Option<TaskId> {
        match self {
            Self::Task(id) => Some(id),
            Self::Spec(_) => None,
        }
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spec(id) => id.fmt(f),
            Self::Task(id) => id.fmt(f),
        }
    }
}

impl FromStr for ItemId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let task = text.parse().map(Self::Task);
        task.or_else(|_| text.parse().map(Self::Spec)).map_err(|_| {
            Code::InvalidInput
                .because(format!(
                    "\"{text:.60}\" is not the id of a task or a specification"
                ))
                .fix("write it like T001 or SPEC-001")
        })
    }
}

crate::json_as_text!(ItemId, { "type": "string", "examples": ["T001", "SPEC-001"] });

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryId {
    Decision(SmallDecisionId),
    Pattern(PatternId),
    Learning(LearningId),
}

impl MemoryId {
    pub fn memory_type(self) -> MemoryType {
        match self {
            Self::Decision(_) => MemoryType::Decision,
            Self::Pattern(_) => MemoryType::Pattern,
            Self::Learning(_) => MemoryType::Learning,
        }
    }
}

impl From<SmallDecisionId> for MemoryId {
    fn from(id: SmallDecisionId) -> Self {
        Self::Decision(id)
    }
}

impl From<PatternId> for MemoryId {
    fn from(id: PatternId) -> Self {
        Self::Pattern(id)
    }
}

impl From<LearningId> for MemoryId {
    fn from(id: LearningId) -> Self {
        Self::Learning(id)
    }
}

impl fmt::Display for MemoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decision(id) => id.fmt(f),
            Self::Pattern(id) => id.fmt(f),
            Self::Learning(id) => id.fmt(f),
        }
    }
}

impl FromStr for MemoryId {
    type Err = Error;

    /// A bare number is refused, since it could be of any kind.
    fn from_str(text: &str) -> Result<Self> {
        let id = match text.trim_ascii().chars().next() {
            Some('D' | 'd') => text.parse().ok().map(Self::Decision),
            Some('P' | 'p') => text.parse().ok().map(Self::Pattern),
            Some('L' | 'l') => text.parse().ok().map(Self::Learning),
            _ => None,
        };
        id.ok_or_else(|| {
            Code::InvalidInput
                .because(format!("\"{text:.60}\" is not the id of a memory"))
                .fix("write it like L001, D001 or P001")
        })
    }
}

crate::json_as_text!(MemoryId, { "type": "string", "examples": ["L001", "D001", "P001"] });

#[cfg(test)]
mod tests {
    use super::*;

    fn read<Id: FromStr + ToString>(text: &str) -> Option<String> {
        text.parse::<Id>().ok().map(|id| id.to_string())
    }

    #[test]
    fn an_id_is_read_loosely_and_written_in_one_way() {
        for text in ["ADR-007", "adr-7", "ADR007", " 7 "] {
            assert_eq!(read::<DecisionId>(text).unwrap(), "ADR-007", "{text}");
        }
        for (text, id) in [
            ("t1", "T001"),
            ("T1000", "T1000"),
            ("T123456789", "T123456789"),
        ] {
            assert_eq!(read::<TaskId>(text).unwrap(), id);
        }
    }

    #[test]
    fn other_text_is_no_id() {
        for text in [
            "",
            "T",
            "T+1",
            "-1",
            "T1.2",
            "T 1",
            "ADR-001",
            "T99999999999",
            "é1",
        ] {
            assert_eq!(
                text.parse::<TaskId>().unwrap_err().code,
                Code::InvalidInput,
                "{text}"
            );
        }
    }

    #[test]
    fn the_prefix_tells_the_kind_where_several_are_possible() {
        assert_eq!(read::<ItemId>("spec-2").unwrap(), "SPEC-002");
        assert_eq!(read::<ItemId>("t2").unwrap(), "T002");
        assert_eq!(read::<ItemId>("ADR-002"), None);
        assert_eq!(read::<MemoryId>("l2").unwrap(), "L002");
        assert_eq!(read::<MemoryId>("2"), None);
    }

    #[test]
    fn a_commit_names_a_task_by_a_whole_word() {
        for (text, named) in [
            ("Limit the pool (T002), t013: done", vec![2, 13]),
            ("Merge cleo/T001/T005", vec![1, 5]),
            ("impl<T1, T22> for UTF016, T002a and 1234", vec![]),
        ] {
            assert_eq!(
                Vec::from_iter(TaskId::named_in(text).map(TaskId::number)),
                named,
                "{text}"
            );
        }
    }
}
