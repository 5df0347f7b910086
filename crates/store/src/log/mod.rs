//! The log: every change of every table, in one hash chain. The tables are a cache of it.

mod capture;
mod change;
mod changeset;
mod compare;
mod opening;
mod replay;
mod rows;

use cleo_model::journal::Head;
use cleo_model::{Code, Error, Result, Timestamp, Uid, digest};
use serde::{Deserialize, Serialize};

pub(crate) use capture::Capture;
pub use capture::{Changed, Changes, Mark};
pub use change::Change;
pub(crate) use change::{Cells, is_time};
pub use changeset::{Changeset, FOLLOWING, Item};
pub use replay::{REBUILD, Replay};

use crate::column::params;
use crate::record::{Record, insert_sql, record};
use crate::transaction::{Reader, Writer};

/// An entry with more changes than fit in this many bytes goes on in another row.
const PART_BYTES: usize = 1 << 20;

fn broken(cause: String) -> Error {
    Code::ChecksumMismatch.because(cause)
}

/// What one transaction changed, or a part of that.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry {
    pub uid: Uid,
    pub origin: String,
    pub created_at: Timestamp,
    pub agent: Option<String>,
    pub operation: Option<String>,
    /// JSON, kept as the bytes that were hashed.
    pub changes: String,
    /// The next row belongs to the same entry.
    pub continues: bool,
    /// These two come last, so that the end of a file of entries tells its head.
    pub seq: i64,
    pub hash: String,
}

record!(LogEntry, "log_entries", {
    uid,
    origin,
    created_at,
    agent,
    operation,
    changes as "changes_json",
    continues,
    seq,
    hash,
});

impl LogEntry {
    pub fn head(&self) -> Head {
        Head {
            seq: self.seq,
            hash: self.hash.clone(),
        }
    }

    pub fn check_follows(&self, head: &Head) -> Result<()> {
        if self.seq != head.seq + 1 {
            return Err(broken(format!("log entry {} is missing", head.seq + 1)));
        }
        if self.hash != self.hash_after(&head.hash) {
            return Err(broken(format!(
                "log entry {} does not match its hash",
                self.seq
            )));
        }
        Ok(())
    }

    /// The hash that this entry has when it follows `previous`.
    fn hash_after(&self, previous: &str) -> String {
        digest::of_fields([
            previous,
            &self.seq.to_string(),
            &self.uid.to_string(),
            &self.origin,
            &self.created_at.to_string(),
            self.agent.as_deref().unwrap_or_default(),
            self.operation.as_deref().unwrap_or_default(),
            if self.continues { "continues" } else { "" },
            &self.changes,
        ])
    }
}

/// Who makes a transaction's entry, and by which operation.
#[derive(Clone, Default)]
pub(crate) struct Author {
    uid: Option<Uid>,
    agent: Option<String>,
    operation: Option<String>,
}

/// An entry that is being written, as a JSON list of changes for each part.
struct Draft {
    uid: Uid,
    author: Author,
    full: Vec<String>,
    open: String,
}

impl Draft {
    fn new(author: Author) -> Self {
        Self {
            uid: author.uid.unwrap_or_else(Uid::now_v7),
            author,
            full: Vec::new(),
            open: String::new(),
        }
    }

    fn add(&mut self, item: &Item) {
        if self.open.len() > PART_BYTES {
            self.full.push(std::mem::take(&mut self.open));
        }
        self.open.push(if self.open.is_empty() { '[' } else { ',' });
        self.open += &item.to_json();
    }

    fn store_full_parts(&mut self, db: &Reader) -> Result<()> {
        let parts = std::mem::take(&mut self.full);
        (parts.iter()).try_for_each(|part| self.store(db, part, true))
    }

    fn finish(mut self, db: &Reader) -> Result<()> {
        self.store_full_parts(db)?;
        match self.open.is_empty() {
            true => Ok(()),
            false => self.store(db, &self.open, false),
        }
    }

    fn store(&self, db: &Reader, part: &str, continues: bool) -> Result<()> {
        let head = db.log_head()?;
        let mut entry = LogEntry {
            uid: self.uid,
            origin: db.origin()?,
            created_at: db.now(),
            agent: self.author.agent.clone(),
            operation: self.author.operation.clone(),
            changes: format!("{part}]"),
            continues,
            seq: head.seq + 1,
            hash: String::new(),
        };
        entry.hash = entry.hash_after(&head.hash);
        db.store_entry(&entry)
    }
}

impl Reader<'_> {
    /// Oldest first, without holding them all. `each` must not use this store.
    pub fn each_log_entry_after(
        &self,
        seq: i64,
        each: &mut dyn FnMut(LogEntry) -> Result<()>,
    ) -> Result<()> {
        let sql = crate::record::select_sql::<LogEntry>("WHERE seq > ?1 ORDER BY seq");
        (self.engine).query(&sql, params![seq], &mut |row| each(LogEntry::read(row)?))
    }

    /// Whether the log leads through this head.
    pub fn log_has_passed(&self, head: &Head) -> Result<bool> {
        let sql = "SELECT 1 FROM log_entries WHERE seq = ?1 AND hash = ?2";
        Ok(head.seq == 0 || self.engine.finds_any(sql, params![head.seq, head.hash])?)
    }

    pub fn check_log_ends_at(&self, reached: &Head) -> Result<()> {
        let Head { seq, hash } = self.log_head()?;
        match (reached.seq, &reached.hash) == (seq, &hash) {
            true => Ok(()),
            false => Err(broken(format!(
                "the log ends at entry {}, but its head is recorded as entry {seq} ({hash:.12})",
                reached.seq
            ))),
        }
    }

    /// Makes an entry of the changes that have none yet. Only a writer has any.
    pub(crate) fn seal(&self) -> Result<()> {
        let mut capture = self.capture.borrow_mut();
        let mut draft = Draft::new(capture.author.clone());
        for item in capture.take_unsealed() {
            draft.add(&item?);
            draft.store_full_parts(self)?;
        }
        draft.finish(self)
    }

    fn store_entry(&self, entry: &LogEntry) -> Result<()> {
        let insert = insert_sql(LogEntry::TABLE, LogEntry::COLUMNS);
        self.send(&insert, &entry.values())?;
        self.set_log_head(&entry.head());
        Ok(())
    }
}

impl Writer<'_> {
    pub fn set_agent(&self, agent: &str) {
        self.capture.borrow_mut().author.agent = Some(agent.to_owned());
    }

    pub fn set_operation(&self, operation: &str) {
        self.capture.borrow_mut().author.operation = Some(operation.to_owned());
    }
}
