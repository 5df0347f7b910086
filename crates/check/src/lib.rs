//! `cleo check`: a change, or the whole tree, against the decisions that govern it.
//!
//! Approvers and rules come from the base revision, so a change cannot loosen its own check.
//! A store adds what it knows; without one, the committed files are all there is.

mod approvals;
mod checkout;
mod cited;
mod edit;
mod paused;
mod review;
mod rules;
mod rulings;
mod tree;
mod work;

use std::collections::{BTreeSet, HashSet};

use cleo_core::prelude::*;
use cleo_core::system::contents::Change;
use cleo_core::system::history;
use cleo_model::keyword;

pub use edit::in_edit;
use review::Review;
pub use tree::{TREE, TreeFinding, TreeReport};
pub use work::{Extent, in_work};

pub const OPERATIONS: cleo_core::calling::Domain = &[&[&CHANGES, &TREE]];

pub const CHANGES: Operation<Changes, Report> = Operation::query(
    "check.changes",
    Tier::Lifecycle,
    changes,
)
.help("Check the staged change, or all since a base revision, against the decisions that govern it")
.example(r#"{"base":"main"}"#)
.also_without_store()
// It reads the files itself, on both sides of the change.
.seeing(Sight::Absences);

const MOST_FINDINGS_IN_MESSAGE: usize = 50;

params! {
    pub struct Changes {
        /// A git revision. Without it, the staged change is checked.
        pub base: Option<String>,
    }
}

keyword! {
    /// Of several that fail, the first gives the exit code.
    Kind, "kind of finding" {
        Superseded = "superseded",
        FlaggedTask = "flagged-task",
        Approval = "approval",
        Drift = "drift",
        BadRule = "bad-rule",
        Forbidden = "forbidden",
        Unchecked = "unchecked",
        CitesEnded = "cites-ended",
        CitesMissing = "cites-missing",
        IdleGlob = "idle-glob",
    }
}

results! {
    #[derive(Deserialize)]
    pub struct Report {
        pub changed_files: usize,
        pub used_store: bool,
        /// Those that govern a changed file.
        pub decisions: Vec<String>,
        /// The others that a changed file cites.
        pub cited: Vec<String>,
        pub findings: Vec<Finding>,
    }

    #[derive(Deserialize)]
    pub struct Finding {
        pub kind: Kind,
        /// The name of a decision's rule, else the kind.
        pub rule: String,
        pub decision_id: Option<DecisionId>,
        pub file: Option<String>,
        pub line: Option<usize>,
        pub message: String,
        pub fix: String,
    }
}

impl Kind {
    fn code(self) -> Code {
        match self {
            Self::Superseded | Self::FlaggedTask => Code::CascadeFailed,
            Self::Approval => Code::SignatureInvalid,
            Self::Drift => Code::DigestMismatch,
            _ => Code::ValidationError,
        }
    }

    fn broken(self, file: Option<&str>, message: String, fix: String) -> Finding {
        Finding {
            kind: self,
            rule: self.to_string(),
            decision_id: None,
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

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        let error = finding.kind.code().because(finding.located());
        error.fix(finding.fix)
    }
}

/// The store and the files may each have a version of one rule.
fn each_once(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.located()));
    findings
}

impl Report {
    /// With a finding: the error that `cleo check` gives, which holds the report.
    pub fn passed(self) -> Result<Self> {
        match failure(&self.findings, Vec::new()) {
            Some(error) => Err(error.with_details(&self)),
            None => Ok(self),
        }
    }
}

/// Its message is `lines`, and then the findings.
fn failure(findings: &[Finding], mut lines: Vec<String>) -> Option<Error> {
    let first = findings.first()?;
    lines.extend(
        findings
            .iter()
            .take(MOST_FINDINGS_IN_MESSAGE)
            .map(Finding::located),
    );
    let more = findings.len().saturating_sub(MOST_FINDINGS_IN_MESSAGE);
    lines.extend((more > 0).then(|| format!("and {more} more")));
    Some(first.kind.code().because(lines.join("\n")).fix(&first.fix))
}

fn changes(cx: &Query, args: Changes) -> Result<Report> {
    let root = &cx.project.root;
    // Under `cleo run` the change is the task's whole branch, staged or not.
    let is_here = |base: &String| history::resolve(root, base).is_some();
    let of_run = std::env::var("CLEO_BASE").ok().filter(is_here);
    let review = match &args.base.or(of_run) {
        Some(base) => Review::of_branch(cx, root, base)?,
        None => Review::of_staged(cx, root)?,
    };
    let mut report = judge_code(&review)?;
    report.findings.extend(rules::flaws(&review));
    report.findings.extend(approvals::check(&review)?);
    report.findings.sort_by_key(|finding| finding.kind);
    report.passed()
}

fn judge_code(review: &Review) -> Result<Report> {
    let records = review.records();
    let is_judged =
        |change: &&Change| review.changed.contains(&change.path) && records.is_code(&change.path);
    let changes: Vec<_> = review.changes.iter().filter(is_judged).collect();
    let others =
        (review.since_head.as_ref()).map(|all| Vec::from_iter(all.iter().filter(is_judged)));
    let code = Vec::from_iter(BTreeSet::from_iter(
        changes.iter().map(|change| change.path.as_str()),
    ));

    let rulings = rulings::in_force(review, Some(&code))?;
    let mut findings = paused::check(review, &code)?;
    findings.extend(rules::added(
        review.root,
        &rulings,
        &changes,
        others.as_deref(),
    )?);
    findings.extend(rules::unaccompanied(review, &rulings, &code));
    rules::warn_of_submodules(review.cx, &rulings, &changes);

    let decisions = BTreeSet::from_iter(rulings.into_iter().map(|ruling| ruling.name));
    let (mut cited, doubtful) = cited::in_files(review, &code)?;
    cited.retain(|name| !decisions.contains(name));
    for finding in doubtful.iter().take(MOST_FINDINGS_IN_MESSAGE) {
        review.cx.warn(finding.located());
    }
    Ok(Report {
        changed_files: review.changed.len(),
        used_store: review.has_store(),
        decisions: decisions.into_iter().collect(),
        cited,
        findings: each_once(findings),
    })
}
