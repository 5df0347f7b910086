//! Taking each line of an append-only file exactly once.
//!
//! Ids in these files are missing or repeat, so a line is known by what it says and by how many
//! equal lines precede it. That holds in a file that has grown, been restored or been renamed.

use std::collections::HashMap;

use cleo_core::prelude::*;
use cleo_formats::legacy;
use cleo_model::digest;
use cleo_model::origin::{Fields, Original, Source};
use cleo_store::Record;

use super::tally::{Outcome, Reading};

pub(super) struct Line {
    pub uid: Uid,
    /// Its own time, else that of the line before it, else now.
    pub at: Timestamp,
    pub fields: Fields,
}

/// What stands beside the row that a line became.
pub(super) struct Beside {
    pub old_id: Option<String>,
    pub fields: Fields,
}

pub(super) fn each_new<T: Record>(
    reading: &mut Reading,
    mut store: impl FnMut(Line) -> Result<Beside>,
) -> Result<()> {
    let (cx, kind) = (reading.cx, reading.file.kind.name());
    let mut repeats = HashMap::<Uid, u32>::new();
    let (mut at, mut undated) = (cx.now(), 0);

    reading.each_record::<T>(|fields| {
        let (digest, written_at) = (digest::of_json(&fields), legacy::written_at(&fields));
        at = written_at.unwrap_or(at);
        let uid_of = |repeat: u32| {
            let age = written_at.unwrap_or(Timestamp::from_millis(0));
            Source::Legacy.uid_of(&format!("{kind}:{digest}:{repeat}"), age)
        };
        let repeat = repeats.entry(uid_of(0)).or_default();
        let uid = uid_of(*repeat);
        *repeat += 1;
        if cx.db.original(uid)?.is_some() {
            return Ok(Outcome::Unchanged);
        }

        undated += usize::from(written_at.is_none());
        let Beside { old_id, fields } = store(Line { uid, at, fields })?;
        cx.db.insert(&Original {
            uid,
            source: Source::Legacy,
            old_id,
            digest,
            fields,
        })?;
        Ok(Outcome::Added)
    })?;

    if undated > 0 {
        cx.warn(format!(
            "{}: no time like 2030-01-31 in {}; such a line gets the time of the one before it, or else the present",
            reading.file.path,
            counted(undated, "line")
        ));
    }
    Ok(())
}
