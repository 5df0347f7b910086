//! `cleo sync`: tasks that travel with the repository, in a file that git can merge, unless the log is shared.

use cleo_model::approval::Level;
use cleo_model::origin::Source;

use super::native::{self, Carried, Scope};
use super::report::Imported;
use crate::calling::Nothing;
use crate::decisions;
use crate::prelude::*;
use crate::project::RECORDS_FILE;
use crate::sharing::calls;
use crate::sharing::standing::{self, Sharing};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SYNC];

pub const SYNC: Operation<Nothing, Synced> = Operation::mutate("admin.sync", Tier::Rare, sync)
    .help("Exchange with the shared log now; without one, merge the tracked file of tasks and write it back");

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
        /// In a shared project, where the file is neither read nor written.
        pub exchange: Option<Exchange>,
        /// That the project could be shared, where it has a remote.
        pub share_offer: Option<String>,
    }

    pub struct Exchange {
        /// Entries of other clones.
        pub received: usize,
        pub sent: usize,
        pub sharing: Option<Sharing>,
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
    if crate::sharing::is_on(cx.project, cx.db) {
        return exchange(cx);
    }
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
        exchange: None,
        share_offer: standing::offer(cx),
    })
}

fn exchange(cx: &Mutation) -> Result<Synced> {
    let exchanged = cx.exchange()?;
    let is_all_in = standing::of(cx)?.is_none_or(|it| it.provisional == 0);
    match exchanged.failure {
        Some(_) if exchanged.has_used_outbox && is_all_in => {}
        Some(refusal) if exchanged.has_used_outbox => {
            cx.warn(calls::of_outbox(&refusal.to_string()))
        }
        Some(failure) => return Err(failure),
        None => {}
    }
    // Only the files tell what has been merged.
    if cx.db.policy()?.approval == Level::Merged {
        decisions::sync::sync_with_merges(cx, None)?;
    }
    let kinds = [
        ("tasks".into(), exchanged.tasks),
        ("decisions".into(), exchanged.decisions),
    ];
    Ok(Synced {
        file: RECORDS_FILE.into(),
        imported: Imported::of(Source::Cleo, kinds.into()),
        written: false,
        records: 0,
        exchange: Some(Exchange {
            received: exchanged.received,
            sent: exchanged.sent,
            sharing: standing::of(cx)?,
        }),
        share_offer: None,
    })
}
