//! An act that needs a person: what is shown, and what is signed.

use std::str::FromStr;

use cleo_model::approval::{Action, Role, Statement, Subject};
use cleo_model::ledger::{ExecutionRecord, OnTask};

use crate::prelude::*;

pub struct Act {
    pub action: Action,
    /// What the person types to confirm: the first id on the command line.
    pub typed: String,
    /// In the imperative: `Accept ADR-001 "Use SQLite"`.
    pub headline: String,
    /// Must not depend on the time, since an approval covers exactly these lines.
    pub preview: Vec<String>,
    pub(super) command: String,
    pub(super) subjects: Vec<Subject>,
    pub(super) detail: String,
    /// Written if no person approves, where the act is a task's move.
    pub(super) refused_move: Option<OnTask<ExecutionRecord>>,
}

/// `cleo` and these words, quoted for a shell where they need it.
pub fn command_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quoted = |word: S| {
        shlex::try_quote(word.as_ref())
            .map(String::from)
            .unwrap_or_default()
    };
    let words: Vec<_> = words.into_iter().map(quoted).collect();
    format!("cleo {}", words.join(" "))
}

impl Act {
    /// `command` is what a person runs to do it.
    pub fn new(action: Action, typed: impl ToString, headline: String, command: String) -> Self {
        Self {
            action,
            typed: typed.to_string(),
            headline,
            preview: Vec::new(),
            command,
            subjects: Vec::new(),
            detail: String::new(),
            refused_move: None,
        }
    }

    pub fn on(mut self, role: Role, uid: Uid, hash: Option<String>) -> Self {
        self.subjects.push(Subject { role, uid, hash });
        self
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }

    pub fn showing(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.preview.extend(lines);
        self
    }

    pub fn or_record(mut self, refused_move: OnTask<ExecutionRecord>) -> Self {
        self.refused_move = Some(refused_move);
        self
    }

    /// Whether a person's answer names this act's id, in any spelling: `adr-1` for `ADR-001`.
    pub fn is_confirmed_by(&self, answer: &str) -> bool {
        fn same<Id: FromStr + PartialEq>(one: &str, other: &str) -> bool {
            matches!((one.parse::<Id>(), other.parse::<Id>()), (Ok(one), Ok(other)) if one == other)
        }
        let answer = answer.trim();
        answer.eq_ignore_ascii_case(&self.typed)
            || same::<cleo_model::nexus::Anywhere<DecisionId>>(answer, &self.typed)
            || same::<TaskId>(answer, &self.typed)
    }

    pub(super) fn shown(&self) -> Vec<String> {
        std::iter::once(&self.headline)
            .chain(&self.preview)
            .cloned()
            .collect()
    }

    pub(super) fn statement(&self, cx: &Query) -> Result<String> {
        let statement = Statement {
            version: Statement::VERSION,
            project: cx.project.config.project_id,
            action: self.action,
            subjects: self.subjects.clone(),
            detail: self.detail.clone(),
            head: cx.db.log_head_at_start().hash.clone(),
            at: cx.now(),
        };
        serde_json::to_string(&statement)
            .map_err(|cause| Code::GeneralError.because(cause.to_string()))
    }
}
