//! Running a task's acceptance checks, and judging which are covered. An agent's word covers none.

use std::path::Path;
use std::time::Instant;

use cleo_model::check::{Check, OutputFile, Run};
use cleo_model::digest;
use cleo_model::evidence::{Coverage, CoveredBy};
use cleo_model::report::CHECK_OUTPUT;
use cleo_model::task::Task;

use crate::prelude::*;
use crate::sharing::allowing;
use crate::system::process::Job;

/// The task's own, and for a governed task the policy's, which win over a namesake.
pub fn required(db: &Reader, task: &Task) -> Result<Vec<Check>> {
    let mut checks: Vec<_> = if task.needs_proof() {
        db.policy()?.required_checks().collect()
    } else {
        Vec::new()
    };
    for own in &task.checks {
        match checks.iter().find(|check| check.name == own.name) {
            None => checks.push(own.clone()),
            Some(namesake) if namesake == own => {}
            Some(_) => checks.push(Check {
                name: format!("{} (own)", own.name),
                ..own.clone()
            }),
        }
    }
    Ok(checks)
}

pub fn is_waived(db: &Reader, task: &Task, check: &str) -> Result<bool> {
    for entry in db.ledger(task.id)? {
        if entry.waives(check, db.now()) && !db.is_imported_proof(&entry.stamp.artifact_id)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The checks of one task, sorted into those that a person has covered and those to run.
#[derive(Clone)]
pub struct Trial {
    task: TaskId,
    agent: String,
    began: Timestamp,
    checks: Vec<(Check, Option<CoveredBy>)>,
}

impl Trial {
    pub fn of(cx: &Mutation, task: &Task, attested: &[String]) -> Result<Self> {
        let mut checks = Vec::new();
        for check in required(cx.db, task)? {
            let waived = is_waived(cx.db, task, &check.name)?.then_some(CoveredBy::Exception);
            let excuse = attested
                .contains(&check.name)
                .then_some(CoveredBy::Attestation)
                .or(waived);
            checks.push((check, excuse));
        }
        let to_run = checks.iter().filter(|(_, excuse)| excuse.is_none());
        allowing::require(
            cx,
            Some(task),
            &Vec::from_iter(to_run.map(|(check, _)| check.clone())),
        )?;
        Ok(Self {
            task: task.id,
            agent: cx.caller_name(),
            began: cx.now(),
            checks,
        })
    }

    /// These checks, all of which are run.
    pub fn unexcused(cx: &Query, task: TaskId, checks: Vec<Check>) -> Self {
        Self {
            task,
            agent: cx.caller_name(),
            began: cx.now(),
            checks: checks.into_iter().map(|check| (check, None)).collect(),
        }
    }

    /// All that the outcome depends on, but for the files.
    pub fn key(&self) -> String {
        format!("checks {} {}", self.task, digest::of_json(&self.checks))
    }

    pub fn makes(&self, path: &str) -> bool {
        let mut outputs = self.checks.iter().flat_map(|(check, _)| &check.outputs);
        outputs.any(|output| cleo_model::paths::normalised(&output.path) == path)
    }

    /// Call it with the store unlocked.
    pub fn run_in(&self, root: &Path) -> Vec<Coverage> {
        let clock = Instant::now();
        let now =
            || Timestamp::from_millis(self.began.millis() + clock.elapsed().as_millis() as i64);

        let cover = |(check, excuse): &(Check, Option<CoveredBy>)| {
            let name = check.name.clone();
            if excuse.is_some() {
                return Coverage {
                    name,
                    covered_by: *excuse,
                    shortfall: None,
                    run: None,
                };
            }
            let run = self.run(check, root, &now);
            let shortfall = check.shortfall(&run);
            let how = if check.command.is_some() {
                CoveredBy::Run
            } else {
                CoveredBy::OutputHashes
            };
            Coverage {
                name,
                covered_by: shortfall.is_none().then_some(how),
                shortfall,
                run: Some(run),
            }
        };
        self.checks.iter().map(cover).collect()
    }

    fn run(&self, check: &Check, root: &Path, now: &dyn Fn() -> Timestamp) -> Run {
        let started_at = now();
        let folder = root.join(check.directory.as_deref().unwrap_or_default());
        let env = vec![
            ("CLEO_TASK", self.task.to_string().into()),
            ("CLEO_AGENT", self.agent.clone().into()),
        ];
        let job = |line| Job {
            env,
            ..Job::new(line, &folder, check.time_limit())
        };
        let finished = check
            .command
            .as_deref()
            .map(|line| job(line).run())
            .unwrap_or_default();

        let found = |wanted: &OutputFile| {
            let path = Some(root.join(&wanted.path)).filter(|path| path.is_file());
            let sha256 =
                path.and_then(|path| std::fs::File::open(path).and_then(digest::of_reader).ok());
            OutputFile {
                path: wanted.path.clone(),
                sha256,
            }
        };
        let mut run = finished.into_run(check, started_at, now());
        run.outputs = check.outputs.iter().map(found).collect();
        run
    }
}

pub(super) fn commands_run(checks: &[Coverage]) -> Vec<String> {
    checks
        .iter()
        .filter_map(|check| check.run.as_ref()?.command.clone())
        .collect()
}

/// Why the check is not covered, with the end of what it printed.
pub fn failure(check: &Coverage) -> Option<String> {
    const LINES_SHOWN: usize = 8;
    let output: Vec<_> = check
        .run
        .iter()
        .flat_map(|run| run.output.lines())
        .collect();
    let end = &output[output.len().saturating_sub(LINES_SHOWN)..];
    let end: String = end
        .iter()
        .map(|line| format!("{CHECK_OUTPUT}{}", clipped(line, 200)))
        .collect();
    let shortfall = check.shortfall.as_ref()?;
    Some(format!("the check \"{}\" {shortfall}{end}", check.name))
}

/// One unmet condition for each check that is not covered.
pub(super) fn shortfalls(task: &Task, checks: &[Coverage]) -> Vec<Error> {
    let unmet = |cause| {
        Code::ValidationError.because(cause).fix(format!(
            "make it pass and try again; if it cannot pass, `cleo abort {} --reason …`",
            task.id
        ))
    };
    checks.iter().filter_map(failure).map(unmet).collect()
}

/// The required checks with these names, all of which must exist.
pub(super) fn named(db: &Reader, task: &Task, names: &[String]) -> Result<Vec<Check>> {
    let checks = required(db, task)?;
    let named = |name: &String| {
        checks
            .iter()
            .find(|check| check.name == *name)
            .cloned()
            .ok_or_else(|| {
                let known = joined(checks.iter().map(|check| &check.name));
                Code::NotFound
                    .because(format!("{} has no check \"{name:.80}\"", task.id))
                    .fix(format!("its checks: {known}"))
            })
    };
    names.iter().map(named).collect()
}
