//! The answer to a call, and its one JSON envelope.

use cleo_model::{Code, Error, Result};
use serde::{Serialize, Serializer};

/// What a person has to do next.
#[derive(Clone, Debug, Serialize)]
pub struct Handoff {
    pub message: String,
    pub command: String,
}

#[derive(Debug)]
pub struct Reply<T> {
    pub outcome: Result<T>,
    pub warnings: Vec<String>,
    pub handoff: Option<Handoff>,
    pub dry_run: bool,
    /// What the call changed is not in the shared log yet, and that may refuse it.
    pub is_provisional: bool,
}

impl<T> From<Result<T>> for Reply<T> {
    fn from(outcome: Result<T>) -> Self {
        Self {
            outcome,
            warnings: Vec::new(),
            handoff: None,
            dry_run: false,
            is_provisional: false,
        }
    }
}

impl<T> Reply<T> {
    pub fn exit_code(&self) -> u8 {
        match (&self.outcome, &self.handoff) {
            (Err(error), _) => error.code.exit_code(),
            (Ok(_), Some(_)) => Code::HandoffRequired.exit_code(),
            (Ok(_), None) => 0,
        }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Result<U>) -> Reply<U> {
        Reply {
            outcome: self.outcome.and_then(next),
            warnings: self.warnings,
            handoff: self.handoff,
            dry_run: self.dry_run,
            is_provisional: self.is_provisional,
        }
    }

    /// Adds those of the warnings that the reply does not say already.
    pub(crate) fn add_news(&mut self, mut news: Vec<String>) {
        let error = self.outcome.as_ref().err().map(Error::to_string);
        let said = || self.warnings.iter().chain(&error);
        news.retain(|text| !said().any(|said| said.contains(text) || text.contains(said)));
        self.warnings.extend(news);
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a, T> {
    success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    handoff: Option<&'a Handoff>,
    warnings: &'a [String],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Failure<'a> {
    code: Code,
    exit_code: u8,
    message: &'a str,
    fix: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<&'a serde_json::Value>,
}

impl<'a> From<&'a Error> for Failure<'a> {
    fn from(error: &'a Error) -> Self {
        Self {
            code: error.code,
            exit_code: error.code.exit_code(),
            message: &error.message,
            fix: error.fix.as_deref(),
            details: error.details.as_deref(),
        }
    }
}

impl<T: Serialize> Serialize for Reply<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let envelope = Envelope {
            success: self.outcome.is_ok(),
            result: self.outcome.as_ref().ok(),
            error: self.outcome.as_ref().err().map(Failure::from),
            handoff: self.handoff.as_ref(),
            warnings: &self.warnings,
            dry_run: self.dry_run,
        };
        envelope.serialize(out)
    }
}
