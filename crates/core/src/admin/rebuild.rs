//! `cleo doctor --rebuild`: making the tables again from the log.
//!
//! It needs no person, since it brings back only what was admitted, and keeps what it replaces.

use std::path::{Path, PathBuf};

use cleo_model::journal::Entity;
use cleo_store::{Mark, Replay, Store};

use super::init;
use super::verify::VERIFY;
use crate::calling::{Call, Cleo, Nothing, Reply};
use crate::prelude::*;
use crate::project::log_copy::{self, LogCopy};
use crate::project::{Layout, Location, Project, snapshots};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&REBUILD];

pub const REBUILD: Operation<Nothing, Rebuilt> =
    Operation::mutate(cleo_store::REBUILD, Tier::Rare, from_own_log)
        .help("Make the tables again from the log, which undoes what was changed outside cleo");

results! {
    pub struct Rebuilt {
        pub log_entries: i64,
        /// The first difference that it undid in each table.
        pub differences: Vec<String>,
        /// A copy of the store that was replaced, if that differed.
        pub kept: Option<PathBuf>,
    }
}

/// Also works where the store's file is gone or damaged, which no operation can.
pub fn rebuild(cleo: &Cleo, call: Call) -> Reply<Rebuilt> {
    let attempt = || {
        let brought_back = init::bring_back_folder(&Layout::around(cleo.start())?, call)?;
        let anew = Cleo::new(cleo.start().to_owned(), cleo.caller.clone());
        let mut reply = cleo.run(&REBUILD, Nothing {}, call);
        if let Err(error) = &reply.outcome
            && !call.dry_run
            && let Some(kept) = replace_damaged_file(cleo, error)?
        {
            reply = anew.run(&REBUILD, Nothing {}, call).and_then(|rebuilt| {
                Ok(Rebuilt {
                    differences: vec![error.message.clone()],
                    kept: Some(kept),
                    ..rebuilt
                })
            });
        }
        reply.warnings.extend(brought_back);
        Ok(reply.and_then(|rebuilt| {
            if !call.dry_run {
                check_afterwards(&anew)?;
            }
            Ok(rebuilt)
        }))
    };
    attempt().unwrap_or_else(|error: Error| Err(error).into())
}

/// What commands did on the strength of a changed record is in the log, so no rebuild undoes it.
fn check_afterwards(cleo: &Cleo) -> Result<()> {
    let (project, store) = cleo.opened()?;
    log_copy::renew_if_damaged(project, store)?;
    let verified = cleo.run(&VERIFY, Nothing {}, Call::default()).outcome;
    (verified.map(drop))
        .map_err(|error| error.within("the tables were made again, but still do not verify"))
}

fn from_own_log(cx: &Mutation, _: Nothing) -> Result<Rebuilt> {
    if cx.db.mark() != Mark::START {
        return Err(Code::InvalidInput
            .because("a rebuild would drop what was written before it in the same transaction")
            .fix("call it by itself, and not in a batch"));
    }
    let scratch = Store::scratch()?;
    let replay = Replay::of(cx.db, &scratch, &mut |_, _| Ok(())).map_err(|error| {
        error.fix("a person can bring back a snapshot or a backup with `cleo restore`")
    })?;
    let log_entries = cx.db.log_head()?.seq;
    let mut differences = replay.differences_from(cx.db)?;
    differences.extend(replay.surprise().map(str::to_owned));

    let is_real = !cx.prepared.dry_run && !matches!(cx.project.location, Location::Scratch);
    let kept = match is_real && !differences.is_empty() {
        true => {
            let beside = Layout::around(&cx.project.root)?.store_file();
            Some(snapshots::keep_replaced(cx.db, &beside)?)
        }
        false => None,
    };

    cx.db.replace_with(replay.tables()?, &|_, _| {})?;
    cx.db.set_operation(cleo_store::REBUILD);
    if !differences.is_empty() {
        let (project, details) = (cx.project.config.project_id, json!({"undid": differences}));
        cx.log(Entity::Project, project, Event::StoreRebuilt, details)?;
    }
    Ok(Rebuilt {
        log_entries,
        differences,
        kept,
    })
}

/// Puts a SQLite store aside that cannot be mended in place, and gives its new name.
fn replace_damaged_file(cleo: &Cleo, why: &Error) -> Result<Option<PathBuf>> {
    let Ok(project) = Project::find(cleo.start()) else {
        return Ok(None);
    };
    let Some(file) = project.store_file().filter(|file| is_damaged(file, why)) else {
        return Ok(None);
    };

    let (own_scratch, copys_scratch) = (Store::scratch()?, Store::scratch()?);
    let store = Store::open_file(file).ok();
    let db = store.as_ref().and_then(|store| store.read().ok());
    let written = db.as_ref().and_then(|db| db.log_head().ok());
    let written = written.map_or(0, |head| head.seq);
    let from_own = db
        .filter(|_| written > 0)
        .and_then(|db| Replay::of(&db, &own_scratch, &mut |_, _| Ok(())).ok());
    let replay = match (
        from_own,
        LogCopy::find(file, Some(project.config.project_id)),
    ) {
        (Some(replay), _) => replay,
        (None, Some(copy)) => copy.replay(&copys_scratch)?,
        (None, None) => return Ok(None),
    };
    // To go back to less than was written is a restore, which takes a person.
    if replay.tables()?.log_head()?.seq < written {
        return Ok(None);
    }

    drop(store);
    let aside = file.with_file_name(format!("cleo.db-damaged-{}", Uid::now_v7()));
    Store::rename_file(file, &aside)?;
    Store::create_file(file, replay.tables()?, &|_, _| {})?;
    Ok(Some(aside))
}

pub(super) fn is_damaged(file: &Path, why_closed: &Error) -> bool {
    let Ok(found) = file.metadata() else {
        return false;
    };
    matches!(why_closed.code, Code::FileError | Code::ChecksumMismatch) || found.len() == 0
}
