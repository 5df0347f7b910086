//! Failures that recur, as patterns.

use std::collections::{BTreeMap, BTreeSet};

use cleo_core::prelude::*;
use cleo_model::memory::{PatternType, gist};
use cleo_model::metrics::Compliance;

use super::failures::{self, Failure, FailureKind};
use crate::extract::{self, Extraction, Finding};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LEARN];

pub const LEARN: Operation<Learn, Extraction> =
    Operation::mutate("check.intelligence.learn", Tier::Rare, learn).help(
        "Group the recorded failures and broken rules that recur, and store them as patterns",
    );

params! {
    pub struct Learn {
        /// In how many tasks it must have happened; 2 unless given.
        pub min_frequency: Option<u32>,
    }
}

fn learn(cx: &Mutation, args: Learn) -> Result<Extraction> {
    let failures = failures::recorded(cx.db, u32::MAX)?;
    let (mut found, violations) = broken_rules(cx.db)?;
    found.extend(grouped(&failures));
    extract::report(
        cx,
        found,
        failures.len() + violations,
        args.min_frequency,
        true,
    )
}

/// Each group is named after its earliest reason, so that a later run arrives at the same pattern.
pub(crate) fn grouped(failures: &[Failure]) -> Vec<Finding> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for failure in failures.iter().filter(|failure| !failure.what.is_empty()) {
        by_kind.entry(failure.kind).or_default().push(failure);
    }

    let mut found = Vec::new();
    for (kind, failures) in by_kind {
        for group in groups(&failures) {
            let what = clipped(&reason(failures[group[0]]), 200);
            let (kind, pattern) = match kind {
                FailureKind::Blocked => {
                    (PatternType::Blocker, format!("Tasks are blocked: {what}"))
                }
                FailureKind::Aborted => {
                    (PatternType::Failure, format!("Tasks are aborted: {what}"))
                }
                FailureKind::Failed => (PatternType::Failure, format!("Tasks fail: {what}")),
                FailureKind::Reopened => {
                    (PatternType::Failure, format!("Tasks are reopened: {what}"))
                }
                FailureKind::TryFailed => {
                    (PatternType::Failure, format!("Agents' tries fail: {what}"))
                }
                FailureKind::CheckFailed => {
                    (PatternType::Failure, format!("The check \"{what}\" fails"))
                }
            };
            found.push(Finding::new(
                kind,
                pattern,
                group.iter().map(|place| failures[*place].task_id).collect(),
            ));
        }
    }
    found
}

/// In the order of their first failures. A pattern quotes one reason for all its tasks, so reasons
/// that are only alike stay apart: most of their words may be a runner's, and the same for any cause.
fn groups(failures: &[&Failure]) -> Vec<Vec<usize>> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for (place, failure) in failures.iter().enumerate() {
        by_reason
            .entry(gist(&reason(failure)))
            .or_default()
            .push(place);
    }
    let mut groups: Vec<_> = by_reason.into_values().collect();
    groups.sort_unstable();
    groups
}

fn reason(failure: &Failure) -> String {
    (failure.what).replace(&failure.task_id.to_string(), "TASK")
}

/// By requirement, and how many violations there are in all.
fn broken_rules(db: &Reader) -> Result<(Vec<Finding>, usize)> {
    let (mut rules, mut count) = (
        BTreeMap::<String, (BTreeSet<String>, BTreeSet<String>)>::new(),
        0,
    );
    db.each_in_order(|score: Compliance| {
        for violation in score.violations {
            count += 1;
            let (messages, sources) = rules.entry(violation.requirement).or_default();
            messages.insert(violation.message);
            sources.insert(score.source_id.clone());
        }
        Ok(())
    })?;

    let mut found = Vec::new();
    for (rule, (messages, sources)) in rules {
        let named: Vec<_> = sources
            .iter()
            .flat_map(|source| TaskId::named_in(source))
            .collect();
        let tasks = db.cards(&named)?.into_iter().map(|card| card.id).collect();
        let pattern = match Vec::from_iter(&messages)[..] {
            [message] => format!("Outputs break {rule}: {}", clipped(message, 200)),
            _ => format!("Outputs break {rule}"),
        };
        found.push(Finding {
            frequency: sources.len(),
            ..Finding::new(PatternType::Failure, pattern, tasks)
        });
    }
    Ok((found, count))
}
