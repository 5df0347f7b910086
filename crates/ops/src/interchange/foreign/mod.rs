//! Other trackers' tasks, in and out.

mod arrival;
mod graph;
pub mod intake;
mod kept;
mod links;
mod merge;
mod tally;

use std::path::{Path, PathBuf};

use cleo_formats::trackers::beads;
use cleo_model::origin::Source;

use self::intake::Intake;
use super::report::{Exported, Imported};
use crate::prelude::*;

/// The tracker whose file or folder this certainly is, with the place to read from.
pub fn recognise(path: &Path) -> Result<Option<(Source, PathBuf)>> {
    Ok(beads::recognise(path).map(|file| (Source::Beads, file)))
}

pub fn import(cx: &Mutation, from: Source, path: &Path) -> Result<Imported> {
    let file = beads::recognise(path).unwrap_or(path.to_owned());
    let mut intake = Intake::new(cx, from, "")?;
    beads::read(&file, |found| intake.take_found(found))?;
    intake.finish()
}

pub fn export(_: &Query, to: Source, _: &Path) -> Result<Exported> {
    Err(Code::InvalidInput.because(format!("cleo cannot write the layout of {to}")))
}
