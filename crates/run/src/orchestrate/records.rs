//! What a prompt quotes from the store.

use cleo_core::knowledge::Knowledge;
use cleo_core::prelude::*;
use cleo_core::tasks::{checks, ground};
use cleo_model::knowledge::Topic;
use cleo_model::run::Outcome;
use cleo_model::task::Task;

use super::layout::Part;

const MOST_TRIES: usize = 3;

/// The most important first, as with all parts.
pub(super) fn essential(db: &Reader, task: &Task, known: &Knowledge) -> Result<Vec<Part>> {
    let show = format!("cleo show {}", task.id);
    let mut text = format!("{}\n", task.title);
    if let Some(parent) = task.parent {
        text += &format!("Part of {}\n", db.task(parent)?.name());
    }
    if !task.files.is_empty() {
        text += &format!("Files: {}\n", joined(&task.files));
    }
    text += &format!("\n{}", task.description);

    let decisions = known.decisions.iter().map(|it| {
        let (id, title, status, file) = (it.id, &it.title, it.standing(), &it.file);
        format!("{id} {title} ({status}, {file})\n{}", it.summary)
    });
    let parts = [
        Some(Part::data("The task", &text, &show)),
        listed("What went wrong before", failures(db, task)?, &show),
        listed("Acceptance", acceptance(db, task)?, &show),
        listed("Decisions that govern it", decisions, "cleo adr list"),
    ];
    Ok(parts.into_iter().flatten().collect())
}

/// Newest first. An earlier one may name the branch that holds work worth keeping.
fn failures(db: &Reader, task: &Task) -> Result<Vec<String>> {
    let tries = db.tries_of(task.id)?.into_iter().rev();
    let ended = tries.filter_map(|one| Some((one.outcome?, one)));
    let failures = ended
        .take_while(|(outcome, _)| *outcome != Outcome::Finished)
        .filter(|(outcome, _)| *outcome != Outcome::Outage)
        .take(MOST_TRIES)
        .map(|(outcome, one)| {
            let reason = one.reason.unwrap_or_default();
            format!("Try {} by {}, {outcome}: {reason}", one.ordinal, one.agent)
        });
    Ok(failures.collect())
}

fn acceptance(db: &Reader, task: &Task) -> Result<Vec<String>> {
    let checks = checks::required(db, task)?.into_iter();
    let checks = checks.map(|check| format!("Check {}", check.argument()));
    Ok(task.acceptance.iter().cloned().chain(checks).collect())
}

pub(super) fn background(db: &Reader, task: &Task, known: &Knowledge) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for spec in ground::specs_of(db, task)? {
        parts.push(Part::data(
            format!("Specification {}", spec.id),
            &format!("{}\n\n{}", spec.title, spec.content),
            &format!("cleo spec show {}", spec.id),
        ));
    }

    let id = task.id;
    let memories = format!("cleo memory list --task {id}");
    let known_on = |topic: Topic, whole: &str| {
        let more = known.count(topic) - known.on(topic).count();
        let more = (more > 0).then(|| format!("and {more} more: `{whole}`"));
        let lines = known.on(topic).map(ToString::to_string).chain(more);
        listed(topic.heading(), lines, whole)
    };
    let entries = db.ledger(id)?.into_iter().rev();
    let decided = entries
        .filter(|entry| entry.is_intervention())
        .map(|entry| format!("{}: {}", entry.decision_type, entry.summary));
    let notes = db.notes(id)?.into_iter().rev();
    let notes = notes.map(|note| format!("{}: {}", note.author, note.text));

    let lists = [
        known_on(Topic::Rule, &memories),
        known_on(Topic::Memory, &memories),
        known_on(Topic::LikelyDecision, "cleo adr list"),
        known_on(Topic::ClosingNote, &format!("cleo show {id}")),
        known_on(Topic::Failure, "cleo memory extract"),
        listed("Decided so far", decided, &format!("cleo journal {id}")),
        listed("Notes, newest first", notes, &format!("cleo show {id}")),
        listed(
            "Findings",
            ground::findings_for(db, task)?,
            "cleo research list",
        ),
    ];
    parts.extend(lists.into_iter().flatten());
    Ok(parts)
}

/// None without items.
fn listed(heading: &str, items: impl IntoIterator<Item = String>, whole: &str) -> Option<Part> {
    let text = bullets(items);
    (!text.is_empty()).then(|| Part::data(heading, &text, whole))
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let bullet = |item: String| format!("- {}\n", item.trim().replace('\n', "\n  "));
    items.into_iter().map(bullet).collect()
}
