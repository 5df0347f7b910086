//! `cleo sync`: tasks that travel with the repository, in a file that git can merge.

use cleo_model::origin::Source;

use super::native::{self, Carried, Scope};
use super::report::Imported;
use crate::calling::Nothing;
use crate::decisions;
use crate::prelude::*;
use crate::project::RECORDS_FILE;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SYNC];

pub const SYNC: Operation<Nothing, Synced> = Operation::mutate("admin.sync", Tier::Rare, sync)
    .help("Merge the tracked file of tasks with the store, and write it back");

const ATTRIBUTES_FILE: &str = ".cleo/.gitattributes";
/// Git keeps the lines of both sides, and the next sync merges them.
const ATTRIBUTES: &str = "records.jsonl merge=union text eol=lf\n";

results! {
    pub struct Synced {
        pub file: String,
        /// What came from the file.
        #[serde(flatten)]
        pub imported: Imported,
        /// Whether the file changed.
        pub written: bool,
        pub records: usize,
    }
}

/// As this worktree has it.
pub(crate) fn take_in_file(cx: &Mutation) -> Result<(Imported, Carried)> {
    let path = cx.project.root.join(RECORDS_FILE);
    match path.metadata().is_ok_and(|file| file.len() > 0) {
        true => native::take_in(cx, &path, Scope::Tracked),
        false => Ok((
            Imported::of(Source::Cleo, Default::default()),
            Carried::default(),
        )),
    }
}

fn sync(cx: &Mutation, _: Nothing) -> Result<Synced> {
    // Decisions travel as markdown, and the file's records name them.
    let read = cx.warning_only_if(
        || decisions::sync::sync_with_merges(cx, None),
        |read| read.added + read.updated + read.claimed.len() > 0,
    )?;

    let path = cx.project.root.join(RECORDS_FILE);
    let (mut imported, carried) = take_in_file(cx)?;
    if let Some(arrived) = cx.arrived() {
        imported.include(arrived);
    }
    if read.added + read.updated > 0 {
        let decisions = imported.kinds.entry("decisions".into()).or_default();
        (decisions.added, decisions.updated) = (read.added, read.updated);
    }

    let mut merged = Vec::new();
    let kinds = native::write(cx, Scope::Tracked, &carried, &mut merged)?;
    let written = std::fs::read(&path).ok().is_none_or(|old| old != merged);
    if written {
        cx.write_file(RECORDS_FILE, merged);
    }
    if carried.revealing > 0 {
        cx.warn(format!(
            "took a program's output, a local path or a forgotten memory out of {} of {RECORDS_FILE}; if that was committed, git's history still holds it, so change any secret that it showed",
            counted(carried.revealing, "line")
        ));
    }
    if !cx.project.root.join(ATTRIBUTES_FILE).exists() {
        cx.write_file(ATTRIBUTES_FILE, ATTRIBUTES);
    }
    Ok(Synced {
        file: RECORDS_FILE.into(),
        imported,
        written,
        records: kinds.values().sum(),
    })
}
