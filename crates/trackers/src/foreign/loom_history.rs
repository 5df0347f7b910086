//! Loom's journal and ledger, as the history of the tasks that its beads became.

use std::collections::HashMap;
use std::path::Path;

use cleo_core::prelude::*;
use cleo_formats::trackers::loom::{self, Past};
use cleo_model::digest;
use cleo_model::journal::Entity;
use cleo_model::ledger::{self, EntryType, ExecutionRecord, LedgerEntry, OnTask, Stamp};
use cleo_model::origin::{Fields, Original, Source};
use cleo_model::task::Note;

use super::intake::Intake;
use super::tally::Outcome;

/// When each record of the store was made, by its id.
type Known = HashMap<String, Timestamp>;

pub(super) fn take(intake: &mut Intake, root: &Path) -> Result<()> {
    let db = intake.cx.db;
    let mut known = Known::new();
    let mut know = |stamp: Stamp| {
        known.insert(stamp.artifact_id, stamp.created_at);
        Ok(())
    };
    db.each(|entry: OnTask<LedgerEntry>| know(entry.body.stamp))?;
    db.each(|record: OnTask<ExecutionRecord>| know(record.body.stamp))?;

    loom::read_past(root, |place, found| {
        let (outcome, why) = match found {
            Ok((past, fields)) => take_one(intake, &mut known, past, fields)?,
            Err(why) => (Outcome::Skipped, Some(why)),
        };
        intake.tally.count("history", outcome);
        if let Some(why) = why {
            intake.tally.remark(format!("{place}: skipped: {why}"));
        }
        Ok(())
    })
}

fn take_one(
    intake: &Intake,
    known: &mut Known,
    mut past: Past,
    fields: Fields,
) -> Result<(Outcome, Option<String>)> {
    let (cx, stamp) = (intake.cx, past.stamp());
    let digest = digest::of_json(&fields);
    let uid = Source::Loom.uid_of(&digest, stamp.created_at);
    if known.get(&stamp.artifact_id) == Some(&stamp.created_at) || cx.db.original(uid)?.is_some() {
        return Ok((Outcome::Unchanged, None));
    }
    if stamp.artifact_id.contains('\0') {
        return Ok((
            Outcome::Skipped,
            Some("its id holds a NUL character".into()),
        ));
    }
    let Some(task_id) = task_of(intake, &stamp.bead_id.replace('\0', ""))? else {
        let why = match stamp.bead_id.as_str() {
            "" => "it belongs to no bead".into(),
            bead => format!("there is no bead {bead:.100}"),
        };
        return Ok((Outcome::Dangling, Some(why)));
    };

    cx.db.insert(&Original {
        uid,
        source: Source::Loom,
        old_id: Some(stamp.artifact_id.clone()),
        digest,
        fields,
    })?;
    stamp.bead_id = ledger::bead_id(task_id);
    if known.contains_key(&stamp.artifact_id) {
        stamp.artifact_id = uid.to_string();
    }
    known.insert(stamp.artifact_id.clone(), stamp.created_at);

    let details = json!({"from": Source::Loom});
    match past {
        Past::Entry(entry)
            if matches!(
                entry.decision_type,
                EntryType::Approval | EntryType::Exception
            ) =>
        {
            note_down(cx, task_id, &entry)?;
        }
        Past::Entry(body) => cx.create(
            &OnTask {
                task_id,
                body: *body,
            },
            Event::RecordImported,
            details,
        )?,
        Past::Record(body) => cx.create(
            &OnTask {
                task_id,
                body: *body,
            },
            Event::RecordImported,
            details,
        )?,
    }
    Ok((Outcome::Added, None))
}

/// Loom also works on beads that only beads' own file holds, and that an earlier import brought.
fn task_of(intake: &Intake, bead: &str) -> Result<Option<TaskId>> {
    if let Some(id) = intake.task_called(bead)? {
        return Ok(Some(id));
    }
    Ok(match &intake.cx.db.aliases_named(bead)?[..] {
        [only] if only.entity == Entity::Task => {
            intake.cx.db.task_by_uid(only.uid)?.map(|task| task.id)
        }
        _ => None,
    })
}

/// As ledger entries these would open gates, on the word of a file.
fn note_down(cx: &Mutation, task_id: TaskId, entry: &LedgerEntry) -> Result<()> {
    let text = format!(
        "An {} in Loom's ledger, which opens no gate here: {}\n{}",
        entry.decision_type,
        entry.summary,
        entry.rationale_md.as_deref().unwrap_or_default()
    );
    cx.db.insert(&Note {
        task_id,
        text: text.trim_end().replace('\0', ""),
        author: entry.stamp.created_by.name.replace('\0', ""),
        created_at: entry.stamp.created_at,
    })?;

    let mut task = cx.db.task(task_id)?;
    task.version += 1;
    cx.save(&task, Event::TaskNoted, json!({"from": Source::Loom}))
}
