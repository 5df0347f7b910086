//! What can be said of a task by itself: its fields and its dates.

use std::collections::HashSet;

use cleo_core::prelude::*;
use cleo_model::lint::{Finding, Rule};
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{Span, check};

/// Clocks differ, and other tools write local times as UTC.
const SLACK: Span = Span::hours(24);

pub(super) fn examine(task: &Task, now: Timestamp) -> impl Iterator<Item = Finding> {
    let leftovers = tidy(&mut task.clone()).into_iter();
    let leftovers = leftovers.map(|message| Rule::Leftover.repairable(task.id, message));
    shape(task)
        .into_iter()
        .chain(dates(task, now))
        .chain(leftovers)
}

/// The limits that `tasks.add` holds a new task to.
pub(super) fn shape(task: &Task) -> Vec<Finding> {
    let outcomes = [
        limits::line("title", &task.title).map(drop),
        limits::text("description", &task.description).map(drop),
        limits::lines("labels", &task.labels).map(drop),
        limits::lines("files", &task.files).map(drop),
        check::validate(&task.checks),
    ];
    let errors = outcomes.into_iter().filter_map(Result::err);
    errors
        .map(|error| Rule::Shape.refused(task.id, error))
        .collect()
}

fn dates(task: &Task, now: Timestamp) -> Option<Finding> {
    let steps = [
        ("created", Some(task.created_at)),
        ("started", task.started_at),
        ("completed", task.completed_at),
    ];
    let steps: Vec<_> = steps
        .into_iter()
        .filter_map(|(what, at)| Some((what, at?)))
        .collect();

    let backwards = steps
        .windows(2)
        .find(|pair| pair[1].1 < pair[0].1)
        .map(|pair| {
            let ((first, early), (second, late)) = (pair[0], pair[1]);
            format!("it was {second} at {late}, before it was {first} at {early}")
        });
    let ahead = steps.iter().find(|(_, at)| *at > now.plus(SLACK));
    let ahead = ahead.map(|(what, at)| format!("it was {what} at {at}, which is yet to come"));

    let fix = "correct the date where the task came from, and import it again";
    Some(Rule::Dates.broken(task.id, backwards.or(ahead)?, fix))
}

/// Takes out what says nothing, and tells what that was. No gate reads any of it.
pub(super) fn tidy(task: &mut Task) -> Vec<String> {
    let (status, mut found) = (task.status, Vec::new());

    let (mut seen, before) = (HashSet::new(), task.labels.len());
    task.labels.retain(|label| seen.insert(label.clone()));
    if task.labels.len() < before {
        found.push("it has a label twice".to_owned());
    }
    if let Some(at) = task.completed_at.take_if(|_| status != TaskStatus::Done) {
        found.push(format!("it is {status}, and yet completed at {at}"));
    }
    if let Some(holder) = task.claimed_by.take_if(|_| status.is_terminal()) {
        (task.lease, task.lease_expires_at) = (None, None);
        found.push(format!("it is {status}, and still claimed by {holder}"));
    }
    found
}
