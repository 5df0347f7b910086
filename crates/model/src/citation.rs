//! What a memory rests on, as it stood when the memory was saved or last confirmed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decision::DecisionStatus;
use crate::{Uid, digest};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Citations(pub Vec<Citation>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Citation {
    Code(CitedCode),
    Decision(CitedDecision),
}

/// It holds digests only, so no code leaves the clone with a memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CitedCode {
    pub path: String,
    /// Its names before a rename, which other branches may still use.
    #[serde(default)]
    pub earlier_paths: Vec<String>,
    /// Of the whole file.
    pub digest: String,
    /// Without them, the whole file is cited.
    pub lines: Option<CitedLines>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CitedLines {
    /// Counted from 1.
    pub first: usize,
    pub last: usize,
    pub digest: String,
    /// Of the first line, by which the others are found after a move.
    pub opening: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CitedDecision {
    /// A short id could come to mean another record.
    pub uid: Uid,
    pub title: String,
    pub status: DecisionStatus,
}

impl Citations {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn code(&self) -> impl Iterator<Item = &CitedCode> {
        self.0.iter().filter_map(|citation| match citation {
            Citation::Code(code) => Some(code),
            Citation::Decision(_) => None,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.code().flat_map(CitedCode::paths)
    }
}

impl Citation {
    /// Whether both name the same lines, file or decision, however it stood.
    pub fn has_target_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Code(one), Self::Code(other)) => one.to_string() == other.to_string(),
            (Self::Decision(one), Self::Decision(other)) => one.uid == other.uid,
            _ => false,
        }
    }
}

/// Line ends and the spaces before them are no change.
pub fn digest_of<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    digest::of_fields(lines.into_iter().map(str::trim_end))[..16].to_owned()
}

impl CitedCode {
    /// The present name first.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.path).chain(&self.earlier_paths)
    }

    /// Whether the text still has what was cited. Lines may have moved within it.
    pub fn is_in(&self, text: &str) -> bool {
        match &self.lines {
            Some(lines) => lines.found_in(text).is_some(),
            None => digest_of(text.lines()) == self.digest,
        }
    }
}

impl CitedLines {
    /// None if the text has no such lines.
    pub fn of(text: &str, first: usize, last: usize) -> Option<Self> {
        let all: Vec<_> = text.lines().collect();
        let cited = all.get(first.checked_sub(1)?..last)?;
        Some(Self {
            first,
            last,
            opening: digest_of([*cited.first()?]),
            digest: digest_of(cited.iter().copied()),
        })
    }

    /// The same lines where they now stand: in their old place, else at the first that has them.
    pub fn found_in(&self, text: &str) -> Option<Self> {
        let (all, more) = (
            Vec::from_iter(text.lines()),
            self.last.checked_sub(self.first)?,
        );
        let starts_at = |start: &usize| {
            let lines = all.get(*start..=start.saturating_add(more));
            lines.is_some_and(|lines| {
                digest_of([lines[0]]) == self.opening
                    && digest_of(lines.iter().copied()) == self.digest
            })
        };
        let mut places = std::iter::once(self.first.saturating_sub(1)).chain(0..all.len());
        places.find(starts_at).map(|start| Self {
            first: start + 1,
            last: start + 1 + more,
            ..self.clone()
        })
    }
}

impl fmt::Display for CitedCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.lines {
            None => f.write_str(&self.path),
            Some(lines) if lines.first == lines.last => write!(f, "{}:{}", self.path, lines.first),
            Some(lines) => write!(f, "{}:{}-{}", self.path, lines.first, lines.last),
        }
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => code.fmt(f),
            Self::Decision(decision) => write!(f, "the decision \"{}\"", decision.title),
        }
    }
}
