//! Making the tables again from the log, in an empty store.

use cleo_model::{Code, Error, Result};

use super::LogEntry;
use super::change::Change;
use crate::store::Store;
use crate::transaction::{Reader, Writer};

/// The operation that puts the replayed tables in place. It settles all surprises before it.
pub const REBUILD: &str = "admin.rebuild";

pub(super) fn broken(cause: impl Into<String>) -> Error {
    Code::ChecksumMismatch.because(cause)
}

/// The search index is left empty: whoever copies the result into a store makes it there.
pub struct Replay<'a> {
    db: Writer<'a>,
    is_within_entry: bool,
    surprise: Option<String>,
}

impl<'a> Replay<'a> {
    /// `scratch` must be empty. Nothing is committed to it.
    pub fn on(scratch: &'a Store) -> Result<Self> {
        Ok(Self {
            db: scratch.write(&|_| Ok(()))?,
            is_within_entry: false,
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

        let (reached, stored) = (replay.db.log_head()?, source.log_head()?);
        if reached != stored || replay.is_within_entry {
            return Err(broken(format!(
                "the log ends at entry {}, but its head is recorded as entry {} ({:.12})",
                reached.seq, stored.seq, stored.hash
            )));
        }
        Ok(replay)
    }

    pub fn apply(&mut self, entry: &LogEntry) -> Result<()> {
        let (head, seq) = (self.db.log_head()?, entry.seq);
        if seq != head.seq + 1 {
            return Err(broken(format!("log entry {} is missing", head.seq + 1)));
        }
        if entry.hash != entry.hash_after(&head.hash) {
            return Err(broken(format!("log entry {seq} does not match its hash")));
        }
        if entry.operation.as_deref() == Some(REBUILD) {
            self.surprise = None;
        }

        self.apply_changes(entry).map_err(|error| {
            broken(format!(
                "log entry {seq} cannot be replayed: {}",
                error.message
            ))
        })?;
        self.is_within_entry = entry.continues;
        self.db.store_entry(entry)
    }

    fn apply_changes(&mut self, entry: &LogEntry) -> Result<()> {
        for change in Change::all_in(entry)? {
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
