//! What a memory rests on, as it stood when the memory was saved or last confirmed.

use std::cmp::Reverse;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decision::DecisionStatus;
use crate::{DecisionId, Uid, digest};

const LANDMARKS: usize = 3;
const MOST_STATES: usize = 4;
/// How many lines on either side of cited ones are kept as digests.
const MARGIN: usize = 3;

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
    /// Of its longest lines, by which it is known under another name even after an edit.
    #[serde(default)]
    pub landmarks: Vec<String>,
    /// Without them, the whole file is cited.
    pub lines: Option<CitedLines>,
    /// How it stood before each confirmation, the latest first. Other branches may still have that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_states: Vec<CitedState>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CitedState {
    pub digest: String,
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
    /// How often the file had these very lines. A copy that was there already is no move.
    #[serde(default)]
    pub copies: usize,
    /// Of the lines before them, the nearest first. They tell where changed lines are.
    #[serde(default)]
    pub above: Vec<String>,
    /// The same for the lines after them.
    #[serde(default)]
    pub below: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CitedDecision {
    pub uid: Uid,
    /// Only for a reader, since it could come to mean another record.
    #[serde(default)]
    pub id: Option<DecisionId>,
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
fn digest_of<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    digest::of_fields(lines.into_iter().map(str::trim_end))[..16].to_owned()
}

impl CitedCode {
    /// The whole file.
    pub fn of(path: String, text: &str) -> Self {
        let mut longest = Vec::from_iter(text.lines().map(str::trim).filter(|it| !it.is_empty()));
        longest.sort_unstable_by_key(|line| (Reverse(line.len()), *line));
        longest.dedup();
        longest.truncate(LANDMARKS);
        Self {
            path,
            earlier_paths: Vec::new(),
            digest: digest_of(text.lines()),
            landmarks: longest.into_iter().map(|line| digest_of([line])).collect(),
            lines: None,
            earlier_states: Vec::new(),
        }
    }

    /// The present name first.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.path).chain(&self.earlier_paths)
    }

    /// The present one first.
    pub fn states(&self) -> impl Iterator<Item = CitedState> {
        let present = CitedState {
            digest: self.digest.clone(),
            lines: self.lines.clone(),
        };
        let all = std::iter::once(present).chain(self.earlier_states.iter().cloned());
        all.take(MOST_STATES)
    }

    /// Whether the text has what was cited, or confirmed since. Lines may have moved within it.
    pub fn is_in(&self, text: &str) -> bool {
        self.states()
            .enumerate()
            .any(|(age, state)| match state.lines {
                // Elsewhere, what they once were is other code that happens to be alike.
                Some(lines) => lines.found_in(text).is_some_and(|found| {
                    age == 0 || (found.above, found.below) == (lines.above, lines.below)
                }),
                None => digest_of(text.lines()) == state.digest,
            })
    }
}

impl CitedLines {
    /// None if the text has no such lines.
    pub fn of(text: &str, first: usize, last: usize) -> Option<Self> {
        let all: Vec<_> = text.lines().collect();
        let start = first.checked_sub(1)?;
        let cited = all.get(start..last)?;
        let digest = |line: &&str| digest_of([*line]);
        let mut lines = Self {
            first,
            last,
            opening: digest(cited.first()?),
            digest: digest_of(cited.iter().copied()),
            copies: 0,
            above: all[..start].iter().rev().take(MARGIN).map(digest).collect(),
            below: all[last..].iter().take(MARGIN).map(digest).collect(),
        };
        lines.copies = lines.starts_in(&all).len();
        Some(lines)
    }

    /// The same lines where they now stand: in their old place, else at the nearest that has them.
    pub fn found_in(&self, text: &str) -> Option<Self> {
        let (all, old) = (Vec::from_iter(text.lines()), self.first.checked_sub(1)?);
        if self.starts_at(&all, old) {
            return Some(self.clone());
        }
        let starts = self.starts_in(&all);
        if starts.len() < self.copies {
            return None;
        }
        let by_neighbours = self.likely_start(&line_digests(text));
        let nearest = starts.iter().min_by_key(|start| start.abs_diff(old));
        let start = (by_neighbours.filter(|start| starts.contains(start))).or(nearest.copied())?;
        Self::of(text, start + 1, start + 1 + (self.last - self.first))
    }

    /// What has taken the place of lines that changed, going by the lines around them, else by
    /// their numbers. None if the text no longer reaches that far.
    pub fn replaced_in(&self, text: &str) -> Option<Self> {
        let (all, more) = (line_digests(text), self.last.checked_sub(self.first)?);
        let start = self.likely_start(&all).or(self.first.checked_sub(1))?;
        let ends = start..all.len().min(start.saturating_add(2 * more + 2 * MARGIN));
        let end = sole_best(ends, |end| matches(&self.below, all[end + 1..].iter()));
        let last = end.unwrap_or(start.saturating_add(more)).saturating_add(1);
        Self::of(text, start + 1, last.min(all.len()))
    }

    fn starts_at(&self, all: &[&str], start: usize) -> bool {
        let more = self.last.checked_sub(self.first);
        let lines = more.and_then(|more| all.get(start..=start.checked_add(more)?));
        lines.is_some_and(|lines| {
            digest_of([lines[0]]) == self.opening && digest_of(lines.iter().copied()) == self.digest
        })
    }

    fn starts_in(&self, all: &[&str]) -> Vec<usize> {
        Vec::from_iter((0..all.len()).filter(|start| self.starts_at(all, *start)))
    }

    fn likely_start(&self, all: &[String]) -> Option<usize> {
        sole_best(0..all.len(), |start| {
            let opens = matches(std::slice::from_ref(&self.opening), all[start..].iter());
            let after = all.get(start + 1 + self.last.saturating_sub(self.first)..);
            let below = matches(&self.below, after.unwrap_or_default().iter());
            // What follows counts for less, since the lines may have grown.
            2 * (opens + matches(&self.above, all[..start].iter().rev())) + usize::from(below > 0)
        })
    }
}

fn line_digests(text: &str) -> Vec<String> {
    text.lines().map(|line| digest_of([line])).collect()
}

/// A blank line is everywhere, and so does not count.
fn matches<'a>(known: &[String], found: impl Iterator<Item = &'a String>) -> usize {
    let same = known.iter().zip(found).filter(|(one, other)| one == other);
    same.filter(|(one, _)| **one != digest_of([""])).count()
}

/// The place with the most votes, if it has any and no other has as many.
fn sole_best(places: impl Iterator<Item = usize>, votes: impl Fn(usize) -> usize) -> Option<usize> {
    let mut voted = Vec::from_iter(places.map(|place| (Reverse(votes(place)), place)));
    voted.sort_unstable();
    match voted[..] {
        [(Reverse(0), _), ..] | [] => None,
        [(most, _), (next, _), ..] if most == next => None,
        [(_, place), ..] => Some(place),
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
            Self::Decision(CitedDecision { id, title, .. }) => match id {
                Some(id) => write!(f, "{id} \"{title}\""),
                None => write!(f, "the decision \"{title}\""),
            },
        }
    }
}

#[cfg(test)]
mod tests;
