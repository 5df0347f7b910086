//! How a task's work was done, from the task's own records.

use cleo_core::prelude::*;
use cleo_model::evidence::CoveredBy;
use cleo_model::ledger::ExecutionRecord;
use cleo_model::lint::{Marks, Rule};
use cleo_model::paths::Governed;
use cleo_model::run::Outcome;
use cleo_model::task::{Task, TaskStatus};

/// Refusals that speak of the work, and not of who asked or of a person who is yet to answer.
const SHORTFALLS: [Code; 6] = [
    Code::ValidationError,
    Code::DigestMismatch,
    Code::DependencyError,
    Code::HasChildren,
    Code::CascadeFailed,
    Code::LifecycleGateFailed,
];

/// A finished task that is replaced was not done badly.
pub(super) fn reopens(from: TaskStatus, to: TaskStatus) -> bool {
    from == TaskStatus::Done && to != TaskStatus::Superseded
}

/// Which reopening counts against the work.
pub(super) enum Reopening {
    /// The move that is being made, which is not on record yet.
    This,
    AnyOnRecord,
    /// What was reopened was another agent's work.
    Excused,
}

pub(super) fn judge(db: &Reader, task: &Task, reopening: Reopening) -> Result<Marks> {
    let (mut marks, id) = (Marks::default(), task.id);

    let records = db.execution_records(id)?;
    let refusals = records.iter().filter(|record| fell_short(record)).count();
    // A runner refuses work that fails its checks once it is merged with the rest.
    let tries = db.tries_of(id)?.into_iter();
    let unfinished = tries.filter(|one| one.outcome == Some(Outcome::Unfinished));
    let refusals = refusals.max(unfinished.count());

    // That nobody refused work which nothing checked says nothing for it.
    let has_checks = task.needs_proof() || !task.checks.is_empty();
    let was_reopened = match reopening {
        Reopening::This => true,
        Reopening::AnyOnRecord => records.iter().any(reopened),
        Reopening::Excused => false,
    };
    if has_checks || refusals > 0 || was_reopened {
        marks.judge(Rule::FirstTry, |rule| {
            let message = match (refusals, was_reopened) {
                (0, false) => return None,
                (0, true) => "it was reopened after it was done".to_owned(),
                _ => format!(
                    "it was refused {} when it was handed in",
                    counted(refusals, "time")
                ),
            };
            let fix = format!("`cleo journal {id}` tells why; run the checks before handing in");
            Some(rule.broken(id, message, fix))
        });
    }

    if !task.acceptance.is_empty() {
        marks.judge(Rule::Criteria, |rule| {
            let fix = "give such a task a --check NAME=COMMAND";
            (!has_checks).then(|| rule.broken(id, "nothing checks its acceptance criteria", fix))
        });
    }
    if has_checks && let Some(evidence) = db.latest_evidence(id)? {
        marks.judge(Rule::ChecksRan, |rule| {
            let checks = evidence.checks.iter();
            let waived = checks.filter(|check| check.covered_by == Some(CoveredBy::Exception));
            waived.map(move |check| {
                let message = format!("the check \"{}\" was waived", check.name);
                rule.broken(id, message, "add a task that makes it pass")
            })
        });
        if task.needs_proof() && !task.files.is_empty() {
            let (own, mut others) = (Governed::new(&task.files), evidence.changed_files);
            others.retain(|file| !own.covers_any(std::slice::from_ref(file)));
            marks.judge(Rule::OwnFiles, |rule| {
                let message = format!(
                    "it changed files that it does not name: {}",
                    joined(&others)
                );
                let fix = "name all of a task's files, so that others can work beside it";
                (!others.is_empty()).then(|| rule.broken(id, message, fix))
            });
        }
    }
    Ok(marks)
}

fn reopened(record: &ExecutionRecord) -> bool {
    let sides = (record.applied_transition.as_deref()).and_then(|moved| moved.split_once(" -> "));
    let statuses = sides.and_then(|(from, to)| from.parse().ok().zip(to.parse().ok()));
    statuses.is_some_and(|(from, to)| reopens(from, to))
}

fn fell_short(record: &ExecutionRecord) -> bool {
    use TaskStatus::{Done, VerificationPending, Verified};
    let to = record
        .requested_transition
        .as_deref()
        .and_then(|moved| moved.rsplit(' ').next());
    matches!(
        to.map(str::parse),
        Some(Ok(Done | VerificationPending | Verified))
    ) && SHORTFALLS
        .iter()
        .any(|code| record.exit_code == i32::from(code.exit_code()))
}
