//! Rules that a program can judge, and what they find.

mod rules;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::rules::{Family, Judging, Rule};
use crate::metrics::{Severity, Violation};
use crate::{Code, DecisionId, Error, ManifestId, Result, SpecId, TaskId};

const ERROR_COST: usize = 20;
const WARNING_COST: usize = 5;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// A record's id, or a file and perhaps a line.
    pub place: String,
    pub message: String,
    pub fix: String,
    /// `cleo lint --fix` repairs it.
    pub repairable: bool,
}

impl Rule {
    pub fn broken(
        self,
        place: impl ToString,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Finding {
        Finding {
            rule: self,
            severity: self.severity(),
            place: place.to_string(),
            message: message.into(),
            fix: fix.into(),
            repairable: false,
        }
    }

    /// What would be refused as input.
    pub fn refused(self, place: impl ToString, error: Error) -> Finding {
        let fix = error.fix.unwrap_or_else(|| "correct it".into());
        self.broken(place, error.message, fix)
    }

    pub fn repairable(self, place: impl ToString, message: impl Into<String>) -> Finding {
        Finding {
            repairable: true,
            ..self.broken(place, message, "cleo lint --fix")
        }
    }
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn only_warning_if(mut self, is_excused: bool) -> Self {
        if is_excused {
            self.severity = Severity::Warning;
        }
        self
    }
}

impl From<Finding> for Violation {
    fn from(finding: Finding) -> Self {
        Self {
            requirement: finding.rule.to_string(),
            severity: finding.severity,
            message: finding.message,
            fix: Some(finding.fix),
        }
    }
}

/// The rules that were applied to one artifact, and what they found.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub applied: BTreeSet<Rule>,
    pub findings: Vec<Finding>,
}

impl Marks {
    pub fn judge<F>(&mut self, rule: Rule, faults: impl FnOnce(Rule) -> F)
    where
        F: IntoIterator<Item = Finding>,
    {
        self.applied.insert(rule);
        self.findings.extend(faults(rule));
    }

    pub fn kept(&self) -> Vec<Rule> {
        let is_kept = |rule: &Rule| self.findings.iter().all(|found| found.rule != *rule);
        self.applied.iter().copied().filter(is_kept).collect()
    }

    pub fn is_valid(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }

    /// From 100 down to 0.
    pub fn score(&self) -> u32 {
        let cost = |found: &Finding| match found.is_error() {
            true => ERROR_COST,
            false => WARNING_COST,
        };
        100_usize.saturating_sub(self.findings.iter().map(cost).sum()) as u32
    }
}

/// A record that rules apply to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Task(TaskId),
    Decision(DecisionId),
    Spec(SpecId),
    Entry(ManifestId),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task(id) => id.fmt(f),
            Self::Decision(id) => id.fmt(f),
            Self::Spec(id) => id.fmt(f),
            Self::Entry(id) => id.fmt(f),
        }
    }
}

impl FromStr for Subject {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (text.parse().map(Self::Task))
            .or_else(|_| text.parse().map(Self::Decision))
            .or_else(|_| text.parse().map(Self::Spec))
            .or_else(|_| text.parse().map(Self::Entry))
            .map_err(|_| {
                Code::InvalidInput
                    .because(format!(
                        "\"{text:.60}\" is not the id of a task, a decision, a specification or a manifest entry"
                    ))
                    .fix("write it like T001, ADR-001, SPEC-001 or M001")
            })
    }
}

crate::json_as_text!(Subject, { "type": "string", "examples": ["T001", "ADR-001", "SPEC-001", "M001"] });
