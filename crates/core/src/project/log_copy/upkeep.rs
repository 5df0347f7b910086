//! Keeping a project's store and the copy of its log in step, whichever has fallen behind.

use std::path::Path;

use cleo_model::journal::Head;
use cleo_store::Store;

use super::{LogCopy, Note};
use crate::prelude::*;
use crate::project::{Project, home, ignore_store, snapshots};
use crate::system::files;

/// Where the copy ended at one moment. Take it before the transaction that it is compared with,
/// so that a write in between cannot make the copy look ahead.
pub(crate) enum Copied {
    /// A store on a server has no copy.
    Needless,
    /// The last line is not whole.
    Cut,
    UpTo(Head),
}

impl Copied {
    pub fn now(project: &Project) -> Self {
        LogCopy::of(project).map_or(Self::Needless, |copy| {
            copy.head().map_or(Self::Cut, Self::UpTo)
        })
    }

    /// Whether the copy held all that this view of the store does.
    pub fn is_current(&self, db: &Reader) -> bool {
        match self {
            Self::Needless => true,
            Self::Cut => false,
            Self::UpTo(head) => head == db.log_head_at_start(),
        }
    }

    pub fn is_ahead_of(&self, db: &Reader) -> bool {
        matches!(self, Self::UpTo(head) if head.seq > db.log_head_at_start().seq)
    }
}

/// Brings the copy up to date. No transaction of `store` may be open.
/// Where the copy cannot be written, a later command catches up, and the doctor tells of that.
pub(crate) fn catch_up(project: &Project, store: &Store) -> Option<String> {
    let copy = LogCopy::of(project)?;
    let warning = copy.catch_up(store, false).ok()?;
    // Where git's folder is read-only, the copy is still found by the clone's path.
    Note::of(project.store_file()?).and_then(|note| note.write(&copy));
    warning
}

/// Gives a store its later writes back, if an older file of it was put in its place, and says so.
pub(crate) fn fast_forward(project: &Project, store: &Store) -> Result<Option<String>> {
    let (copied, Some(copy)) = (Copied::now(project), LogCopy::of(project)) else {
        return Ok(None);
    };
    let is_behind = |db: &Reader| copied.is_ahead_of(db) && copy.has_passed(db.log_head_at_start());
    if !store.read().is_ok_and(|db| is_behind(&db)) {
        return Ok(None);
    }

    let (scratch, db) = (Store::scratch()?, project.write(store)?);
    if !is_behind(&db) {
        return Ok(None);
    }
    db.replace_with(copy.replay(&scratch)?.tables()?, &|_, _| {})?;
    db.commit()?;
    Ok(Some(format!(
        "the store was older than the copy of its log in {}, and has been brought up to date",
        copy.file.display()
    )))
}

/// A new store must not take the place of one whose copy is only out of reach, as in a sandbox.
pub(crate) fn check_none_is_hidden(store_file: &Path) -> Result<()> {
    let is_noted = Note::of(store_file).is_some_and(|note| note.0.exists());
    let can_be_reached = || home().is_ok_and(|home| files::drafting_in(&home).is_ok());
    if store_file.exists() || !is_noted || can_be_reached() {
        return Ok(());
    }
    Err(Code::ConfigError
        .because("a store stood here, and the copy of its log is in a CLEO_HOME that cannot be reached")
        .fix("run `cleo init` outside the sandbox, or with CLEO_HOME as it was; that brings the store back"))
}

/// Reads all of the copy, if there is one.
pub(crate) fn check(project: &Project) -> Result<()> {
    let copy = LogCopy::of(project).filter(|copy| copy.file.is_file());
    copy.map_or(Ok(()), |copy| copy.each_entry(&mut |_| Ok(())))
}

pub(crate) fn renew_if_damaged(project: &Project, store: &Store) -> Result<()> {
    let damaged = LogCopy::of(project).filter(|_| check(project).is_err());
    damaged.map_or(Ok(()), |copy| copy.catch_up(store, true).map(drop))
}

/// Makes a missing store again, and says so. None if there is no copy to make it from.
pub(crate) fn bring_back(store_file: &Path, project: Option<Uid>) -> Result<Option<String>> {
    let Some(copy) = LogCopy::find(store_file, project).filter(|_| !store_file.exists()) else {
        return Ok(None);
    };
    let scratch = Store::scratch()?;
    let replay = copy.replay(&scratch)?;
    let folder = store_file.parent().unwrap_or(Path::new("."));
    ignore_store(folder)?;
    if Store::create_file(store_file, replay.tables()?, &|_, _| {})? {
        // So that a `cleo restore` which follows does not go back to an older one.
        let _ = snapshots::take_of_file(store_file, replay.tables()?);
    }
    Ok(Some(format!(
        "the store was missing, and has been made again from the copy of its log in {}",
        copy.file.display()
    )))
}
