//! The task list and its archive, taken in together since their tasks refer to each other.

use std::collections::HashMap;

use cleo_core::interchange::report::Imported;
use cleo_core::prelude::*;
use cleo_core::project::FOLDER;
use cleo_core::tasks::add::project_paths;
use cleo_formats::legacy::{self, Kind};
use cleo_formats::trackers::ForeignTask;
use cleo_model::origin::Source;

use super::tally::{Outcome, Reading};
use crate::foreign::intake::Intake;

/// Each with its place in the file.
type Rows = Vec<(String, ForeignTask)>;

pub(super) fn take(cx: &Mutation, readings: &mut [Reading]) -> Result<Imported> {
    let files = readings.iter_mut().map(read).collect::<Result<Vec<_>>>()?;
    let mut intake = Intake::new(cx, Source::Legacy, "")?;
    let wanted = files.iter().flatten().filter_map(|(_, row)| row.wanted_id);
    wanted.for_each(|id| intake.reserve(id));

    let mut holders = HashMap::new();
    for (reading, rows) in readings.iter_mut().zip(files) {
        let count = rows.len() as u64;
        for (done, (place, mut row)) in (0..).zip(rows) {
            (cx.caller.progress)(&reading.file.path, done, count);
            let uid = identify(cx, &mut row, &mut holders)?;
            set_aside_foreign_paths(cx, &mut row);

            let version = || Ok::<_, Error>(cx.db.task_by_uid(uid)?.map(|task| task.version));
            let (before, old_id) = (version()?, row.old_id.clone());
            intake.take(&format!("{}{place}", reading.file.path), row)?;
            match (before, version()?) {
                (None, None) if intake.task_called(&old_id)?.is_none() => {
                    reading.tally.skipped += 1
                }
                (before, after) if before == after => reading.count(Outcome::Unchanged),
                (None, _) => reading.count(Outcome::Added),
                _ => reading.count(Outcome::Updated),
            }
        }
    }
    intake.finish()
}

fn read(reading: &mut Reading) -> Result<Rows> {
    let (cx, file) = (reading.cx, reading.file);
    let mut rows = Vec::new();
    let read = legacy::each_record(&cx.project.root, file, |item| {
        match item.record {
            Ok(fields) => {
                let row = legacy::task::task(fields, file.kind == Kind::Archive);
                rows.push((item.place, row));
            }
            Err(why) => reading.skip(&item.place, &why),
        }
        Ok(())
    });
    match read {
        // Outside cleo's own folder, a file of this name may be another tool's.
        Err(error) if !file.path.starts_with(FOLDER) => reading.leave(&error),
        // All other files refer to the tasks, and would be misfiled without them.
        read => read.map_err(|error| error.within("nothing was migrated"))?,
    }
    Ok(rows)
}

/// The first CLEO gave some ids twice. The first such task keeps it, and the next is `T042-2`.
fn identify(
    cx: &Query,
    row: &mut ForeignTask,
    holders: &mut HashMap<String, Vec<Uid>>,
) -> Result<Uid> {
    let id = row.old_id.to_lowercase();
    let uid = Source::Legacy.uid_of(&id, row.created_at.unwrap_or(Timestamp::from_millis(0)));
    row.uid = Some(uid);

    let holders = holders.entry(id).or_default();
    let place = holders.iter().position(|holder| *holder == uid);
    let place = place.unwrap_or_else(|| {
        holders.push(uid);
        holders.len() - 1
    });
    let derived = (place > 0).then(|| format!("{}-{}", row.old_id, place + 1));
    let earlier = cx.db.original(uid)?.and_then(|original| original.old_id);
    if let Some(called) = earlier.or(derived).filter(|called| *called != row.old_id) {
        let written = std::mem::replace(&mut row.old_id, called);
        row.remarks.push(format!("another task was also {written}"));
        row.fields.insert("id".into(), written.into());
        row.wanted_id = None;
    }
    Ok(uid)
}

/// A task's files lie in the project here. Others must not cost the task its migration.
fn set_aside_foreign_paths(cx: &Query, row: &mut ForeignTask) {
    if project_paths(cx, &row.files).is_err() {
        row.fields.insert("files".into(), json!(row.files));
        row.files
            .retain(|file| project_paths(cx, std::slice::from_ref(file)).is_ok());
    }
}
