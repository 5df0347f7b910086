//! `cleo check`: a change against the decisions that govern it.
//!
//! Approvers and rules come from the base revision, so a change cannot loosen its own check.
//! A store adds what it knows; without one, the committed files are all there is.

mod approvals;
mod checkout;
mod rules;

use cleo_core::prelude::*;
use cleo_core::project::Location;
use cleo_core::system::git;
use cleo_core::system::history::{self, Revision};
use cleo_model::keyword;

use checkout::Checkout;

pub const OPERATIONS: cleo_core::calling::Domain = &[&[&CHANGES]];

pub const CHANGES: Operation<Changes, Report> = Operation::query(
    "check.changes",
    Tier::Lifecycle,
    changes,
)
.help("Check the staged change, or all since a base revision, against the decisions that govern it")
.example(r#"{"base":"main"}"#)
.also_without_store();

const MOST_FINDINGS_IN_MESSAGE: usize = 50;

params! {
    pub struct Changes {
        /// A git revision. Without it, the staged change is checked.
        pub base: Option<String>,
    }
}

keyword! {
    /// Of several that are broken, the first gives the exit code.
    Rule, "rule" {
        Superseded = "superseded",
        FlaggedTask = "flagged-task",
        Approval = "approval",
        Drift = "drift",
        Forbidden = "forbidden",
    }
}

results! {
    #[derive(Deserialize)]
    pub struct Report {
        pub changed_files: usize,
        pub used_store: bool,
        /// Those that govern a changed file.
        pub decisions: Vec<String>,
        pub findings: Vec<Finding>,
    }

    #[derive(Deserialize)]
    pub struct Finding {
        pub rule: Rule,
        pub file: Option<String>,
        pub line: Option<usize>,
        pub message: String,
        pub fix: String,
    }
}

impl Rule {
    fn code(self) -> Code {
        match self {
            Self::Superseded | Self::FlaggedTask => Code::CascadeFailed,
            Self::Approval => Code::SignatureInvalid,
            Self::Drift => Code::DigestMismatch,
            Self::Forbidden => Code::ValidationError,
        }
    }

    fn broken(self, file: Option<&str>, message: String, fix: String) -> Finding {
        Finding {
            rule: self,
            file: file.map(str::to_owned),
            line: None,
            message,
            fix,
        }
    }
}

impl Finding {
    pub fn located(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        self.file.as_ref().map_or(self.message.clone(), |file| {
            format!("{file}{line}: {}", self.message)
        })
    }
}

/// The change, and the decisions on either side of it.
struct Review<'a> {
    cx: &'a Query<'a>,
    /// Where the change branched off; `base` may have moved on since.
    fork: Revision,
    result: Revision,
    changed: Vec<String>,
    base: Checkout,
    after: Checkout,
}

impl Review<'_> {
    fn has_store(&self) -> bool {
        !matches!(self.cx.project.location, Location::Scratch)
    }
}

fn changes(cx: &Query, args: Changes) -> Result<Report> {
    let (base, fork, result) = revisions(cx, args.base.as_deref())?;
    let base = Checkout::at(cx, &base, None)?;
    let review = Review {
        changed: history::changed_paths(&cx.project.root, &fork, &result)?,
        after: Checkout::at(cx, &result, Some(&base))?,
        base,
        cx,
        fork,
        result,
    };

    let (mut findings, decisions) = rules::check(&review)?;
    findings.extend(approvals::check(&review)?);
    findings.sort_by_key(|finding| finding.rule);
    let report = Report {
        changed_files: review.changed.len(),
        used_store: review.has_store(),
        decisions,
        findings,
    };

    let Some(first) = report.findings.first() else {
        return Ok(report);
    };
    let mut lines: Vec<_> = report
        .findings
        .iter()
        .take(MOST_FINDINGS_IN_MESSAGE)
        .map(Finding::located)
        .collect();
    lines.extend(report.findings.get(MOST_FINDINGS_IN_MESSAGE).map(|_| {
        format!(
            "and {} more",
            report.findings.len() - MOST_FINDINGS_IN_MESSAGE
        )
    }));
    Err(first
        .rule
        .code()
        .because(lines.join("\n"))
        .fix(&first.fix)
        .with_details(&report))
}

/// The base, where the change forked from it, and the change's result.
fn revisions(cx: &Query, base: Option<&str>) -> Result<(Revision, Revision, Revision)> {
    let root = &cx.project.root;
    if !git::is_repository(root) {
        return Err(Code::DependencyError
            .because("a change is checked through git, and this folder is in no repository")
            .fix("run `git init`"));
    }
    let Some(name) = base else {
        let head = history::resolve(root, "HEAD").map_or(Revision::Nothing, Revision::Commit);
        return Ok((head.clone(), head, Revision::Index));
    };

    let lacking = |cause: String| {
        let fix = match history::is_shallow(root) {
            true => {
                "this clone is shallow: fetch the whole history (`git fetch --unshallow`, or fetch-depth: 0 in CI)"
            }
            false => {
                "name a branch or commit that this one comes from; in CI that is usually origin/BRANCH"
            }
        };
        Code::NotFound.because(cause).fix(fix)
    };
    let base = history::resolve(root, name)
        .ok_or_else(|| lacking(format!("there is no revision \"{name:.80}\"")))?;
    let fork = history::merge_base(root, &base)
        .ok_or_else(|| lacking(format!("HEAD and {name} have no commit in common")))?;
    Ok((
        Revision::Commit(base),
        Revision::Commit(fork),
        Revision::Worktree,
    ))
}
