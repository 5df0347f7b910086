//! Other trackers' tasks, in and out.

mod arrival;
mod export;
pub mod intake;
mod kept;
mod links;
mod loom_history;
mod memories;
mod merge;
mod tally;
mod wanted;

use std::path::{Path, PathBuf};

use cleo_core::interchange::exchange::OtherFormats;
use cleo_core::interchange::report::{Exported, Imported};
use cleo_core::prelude::*;
use cleo_formats::trackers::{backlog, beads, loom, taskmaster};
use cleo_model::origin::Source;

use self::intake::Intake;

const TRACKERS: [Source; 4] = [
    Source::Beads,
    Source::Loom,
    Source::Backlog,
    Source::Taskmaster,
];

fn place_of(tracker: Source, path: &Path) -> Option<PathBuf> {
    match tracker {
        Source::Beads => beads::recognise(path),
        Source::Loom => loom::recognise(path),
        Source::Backlog => backlog::recognise(path),
        Source::Taskmaster => taskmaster::recognise(path),
        Source::Cleo | Source::Legacy => None,
    }
}

pub struct Trackers;

impl OtherFormats for Trackers {
    fn recognise(&self, path: &Path) -> Result<Option<(Source, PathBuf)>> {
        let placed = |tracker| Some((tracker, place_of(tracker, path)?));
        let mut found: Vec<_> = TRACKERS.into_iter().filter_map(placed).collect();
        if let [(first, _), _, ..] = &found[..] {
            let trackers = joined(found.iter().map(|(tracker, _)| tracker));
            return Err(Code::InvalidInput
                .because(format!(
                    "{} holds the files of several trackers: {trackers}",
                    path.display()
                ))
                .fix(format!("import one at a time, as with --from {first}")));
        }
        Ok(found.pop())
    }

    fn import(&self, cx: &Mutation, from: Source, path: &Path) -> Result<Imported> {
        path.metadata()
            .map_err(|cause| Error::file("read", path, cause))?;
        let nothing_there = || {
            Code::InvalidInput
                .because(format!("{} holds no tasks of {from}", path.display()))
                .fix("name the repository that the tracker was used in, and check --from")
        };
        let is_one_file = matches!(from, Source::Beads | Source::Taskmaster) && !path.is_dir();
        let place = place_of(from, path).or(is_one_file.then(|| path.to_owned()));
        let place = place.ok_or_else(nothing_there)?;

        let mut intake = Intake::new(cx, from, &project_name(cx, from, &place))?;
        let mut remembered = Vec::new();
        let take = |found| intake.take_found(found);
        match from {
            Source::Loom => loom::read(&place, take)?,
            Source::Backlog => backlog::read(&place, take)?,
            Source::Taskmaster => taskmaster::read(&place, take)?,
            _ => remembered = beads::read(&place, take)?,
        }
        if let Some(first) = intake.only_malformed().filter(|_| remembered.is_empty()) {
            let mut error = nothing_there();
            error.message = format!("{}; {first}", error.message);
            return Err(match from {
                Source::Beads => {
                    error.fix("give the file that `bd export` writes, or check --from")
                }
                _ => error,
            });
        }
        if from == Source::Loom {
            loom_history::take(&mut intake, &place)?;
        }
        if from == Source::Backlog {
            backlog::left_out(&place).for_each(|remark| intake.tally.remark(remark));
        }
        memories::take(&mut intake, remembered)?;
        intake.finish()
    }

    fn export(&self, cx: &Query, to: Source, path: &Path) -> Result<Exported> {
        match to {
            Source::Beads => export::to_beads(cx, path),
            Source::Loom => export::to_loom(cx, path),
            _ => Err(Code::InvalidInput
                .because(format!("cleo does not write the layout of {to}"))
                .fix("use one of: cleo, beads, loom")),
        }
    }
}

/// What tells apart the projects of a tracker that numbers every project's tasks from 1.
fn project_name(cx: &Query, from: Source, place: &Path) -> String {
    let location = || {
        let place = dunce::canonicalize(place).unwrap_or(place.to_owned());
        let inside = place.strip_prefix(&cx.project.root).unwrap_or(&place);
        inside.display().to_string()
    };
    match from {
        Source::Backlog => backlog::configured_name(place).unwrap_or_default(),
        Source::Taskmaster => location(),
        _ => String::new(),
    }
}
