//! Making the tables again from the log, in an empty store.

use cleo_model::Result;

use super::{Item, LogEntry, broken};
use crate::store::Store;
use crate::transaction::{Reader, Writer};

/// The operation that puts the replayed tables in place. It settles all surprises before it.
pub const REBUILD: &str = "admin.rebuild";

/// The search index is left empty: whoever copies the result into a store makes it there.
pub struct Replay<'a> {
    db: Writer<'a>,
    surprise: Option<String>,
}

impl<'a> Replay<'a> {
    /// `scratch` must be empty. Nothing is committed to it.
    pub fn on(scratch: &'a Store) -> Result<Self> {
        Ok(Self {
            db: scratch.write(&|_| Ok(()))?,
            surprise: None,
        })
    }

    /// All of a store's log. `after_each` sees the tables as each whole entry left them.
    pub fn of(
        source: &Reader,
        scratch: &'a Store,
        after_each: &mut dyn FnMut(&LogEntry, &Self) -> Result<()>,
    ) -> Result<Self> {
        source.engine.before_copy()?;
        let mut replay = Self::on(scratch)?;
        source.each_log_entry_after(0, &mut |entry| {
            replay.apply(&entry)?;
            match entry.continues {
                true => Ok(()),
                false => after_each(&entry, &replay),
            }
        })?;

        source.check_log_ends_at(&replay.db.log_head()?)?;
        Ok(replay)
    }

    pub fn apply(&mut self, entry: &LogEntry) -> Result<()> {
        entry.check_follows(&self.db.log_head()?)?;
        if entry.operation.as_deref() == Some(REBUILD) {
            self.surprise = None;
        }

        self.apply_changes(entry).map_err(|error| {
            broken(format!(
                "log entry {} cannot be replayed: {}",
                entry.seq, error.message
            ))
        })?;
        self.db.store_entry(entry)
    }

    fn apply_changes(&mut self, entry: &LogEntry) -> Result<()> {
        for item in Item::all_in(entry)? {
            let Item::Change(change) = item else {
                continue;
            };
            let outcome = change.outcome(&self.db)?;
            if let (None, Some(surprise)) = (&self.surprise, outcome.surprise) {
                self.surprise = Some(format!(
                    "log entry {} built on a change that the log lacks: by the log, {surprise}",
                    entry.seq
                ));
            }
            let (before, after) = (outcome.before.as_deref(), outcome.after.as_deref());
            if before != after {
                self.db.store_row(change.table, before, after)?;
            }
        }
        Ok(())
    }

    /// The first sign that an operation worked on a row which had been changed outside cleo.
    pub fn surprise(&self) -> Option<&str> {
        self.surprise.as_deref()
    }

    /// As the entries so far have made them.
    pub fn tables(&self) -> Result<&Reader<'a>> {
        self.db.save_meta()?;
        self.db.load_meta()?;
        self.db.find_journal_head()?;
        Ok(&self.db)
    }
}
