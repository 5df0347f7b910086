//! `cleo doctor`: what is wrong with a set-up, and the fix. Looking changes nothing.

mod examiner;
mod records;
mod surroundings;

use cleo_model::keyword;

pub use self::examiner::Examiner;
pub(crate) use self::examiner::{EXAMINERS, examiners};
use super::backup::task_total;
use crate::calling::Nothing;
use crate::calling::{Call, Cleo, Reply};
use crate::prelude::*;
use crate::project::Project;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&DOCTOR, &REINDEX];

pub const DOCTOR: Operation<Nothing, Diagnosis> =
    Operation::query("admin.doctor", Tier::Rare, |cx, _| {
        diagnose(cx.project, records::examine(cx)).verdict()
    })
    .help("Find what is wrong with the store, git, the hooks and the files, and say the fix")
    .seeing(Sight::Record);

pub const REINDEX: Operation<Nothing, Reindexed> =
    Operation::mutate("admin.reindex", Tier::Rare, |cx, _| {
        cx.db.rebuild_indexes()?;
        let records = cx.db.decision_files()?.len() + task_total(cx.db)?;
        Ok(Reindexed { records })
    })
    .help("Build the search index anew from the records");

keyword! {
    Check, "check" {
        Store = "store",
        Server = "server",
        Journal = "journal",
        Index = "index",
        Decisions = "decisions",
        Git = "git",
        Hooks = "hooks",
        Legacy = "legacy",
        Sharing = "sharing",
    }
}

keyword! {
    Severity, "severity" {
        Fault = "fault",
        /// A project may do without it, so the exit code stays 0.
        Advice = "advice",
    }
}

results! {
    pub struct Diagnosis {
        pub store: String,
        pub healthy: bool,
        pub findings: Vec<Finding>,
        /// What `cleo doctor --fix` has put right.
        pub fixed: Vec<Check>,
    }

    pub struct Finding {
        pub check: Check,
        pub severity: Severity,
        pub message: String,
        pub fix: String,
    }

    pub struct Reindexed {
        pub records: usize,
    }
}

impl Check {
    pub fn fault(self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding {
            check: self,
            severity: Severity::Fault,
            message: message.into(),
            fix: fix.into(),
        }
    }

    pub fn advice(self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding {
            severity: Severity::Advice,
            ..self.fault(message, fix)
        }
    }

    pub fn failed(self, error: Error) -> Finding {
        let fix = error.fix.unwrap_or_else(|| "correct that".into());
        self.fault(error.message, fix)
    }

    /// One check that cannot be made does not keep the others from being made.
    pub fn findings(self, outcome: Result<Vec<Finding>>) -> Vec<Finding> {
        outcome.unwrap_or_else(|error| vec![self.failed(error)])
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let message = joined_lines(&self.message);
        match self.severity {
            Severity::Fault => write!(f, "{}: {message}\n  fix: {}", self.check, self.fix),
            Severity::Advice => write!(f, "advice: {message}\n  {}", self.fix),
        }
    }
}

fn joined_lines(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join("; ")
}

impl Diagnosis {
    /// Faults make it an error, which carries the whole diagnosis as its details.
    fn verdict(self) -> Result<Self> {
        if self.healthy {
            return Ok(self);
        }
        let faults = self.findings.iter().filter(|finding| finding.is_fault());
        let mut lines = vec![format!("found {}", counted(faults.count(), "fault"))];
        lines.extend(self.findings.iter().map(Finding::to_string));
        Err(Code::ValidationError
            .because(lines.join("\n"))
            .fix("do as each says, then run `cleo doctor` again")
            .with_details(&self))
    }
}

impl Finding {
    fn is_fault(&self) -> bool {
        self.severity == Severity::Fault
    }
}

/// Also works where the store does not open, which no operation can.
pub fn doctor(cleo: &Cleo) -> Reply<Diagnosis> {
    examine(cleo).and_then(Diagnosis::verdict).into()
}

/// Rebuilds a stale index, which is the one fix that can lose nothing and touches no file.
pub fn fix(cleo: &Cleo, call: Call) -> Reply<Diagnosis> {
    let mut diagnosis = match examine(cleo) {
        Ok(diagnosis) => diagnosis,
        Err(error) => return Err(error).into(),
    };
    let is_of_index = |finding: &Finding| finding.check == Check::Index;
    if !diagnosis.findings.iter().any(is_of_index) {
        return diagnosis.verdict().into();
    }
    cleo.run(&REINDEX, Nothing {}, call).and_then(|_| {
        if !call.dry_run {
            diagnosis = examine(cleo)?;
            let is_fixed = !diagnosis.findings.iter().any(is_of_index);
            diagnosis.fixed.extend(is_fixed.then_some(Check::Index));
        }
        diagnosis.verdict()
    })
}

fn examine(cleo: &Cleo) -> Result<Diagnosis> {
    let project = Project::find(cleo.start())?;
    let of_records = match cleo.opened() {
        Err(error) if project.store_file().is_none() => vec![Check::Server.failed(error)],
        opened => Check::Store.findings(opened.and_then(|(project, store)| {
            let db = project.read(store)?;
            Ok(records::examine(&Query::new(&db, project, &cleo.caller)))
        })),
    };
    Ok(diagnose(&project, of_records))
}

fn diagnose(project: &Project, mut findings: Vec<Finding>) -> Diagnosis {
    findings.extend(surroundings::examine(project));
    findings.sort_by_key(|finding| !finding.is_fault());
    Diagnosis {
        store: project.location.to_string(),
        healthy: !findings.iter().any(Finding::is_fault),
        findings,
        fixed: Vec::new(),
    }
}
