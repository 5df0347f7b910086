//! A whole entry, read for a rebase or from another clone.

use cleo_model::sharing::Step;
use cleo_model::{Code, Result, Timestamp, Uid};
use serde::{Deserialize, Serialize};

use super::change::{ByName, Change, Columns, Spelled, with_own_time};
use super::{Author, LogEntry};
use crate::column::unreadable;
use crate::record::Record;
use crate::transaction::{Reader, Writer};

/// The operation of the entries that only follow the shared log. They are never sent or taken back.
pub const FOLLOWING: &str = "admin.share.follow";

/// How the names of those tables begin that hold nothing which somebody wrote.
const BOOKKEEPING: [&str; 6] = [
    "approval",
    "clone_writes",
    "execution_records",
    "evidence_bundles",
    "lifecycle_",
    "number_blocks",
];

#[derive(Clone)]
pub struct Changeset {
    /// It begins with the time at which the entry was first made.
    pub uid: Uid,
    pub agent: Option<String>,
    pub operation: Option<String>,
    pub items: Vec<Item>,
    /// It had tables or columns that this version has no place for.
    pub has_unknown: bool,
}

#[derive(Clone)]
pub enum Item {
    Change(Change),
    Step(Step),
}

#[derive(Serialize, Deserialize)]
struct Line<Items> {
    uid: Uid,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
    changes: Items,
}

/// A version 7 uid has its time in the first 48 bits.
const BITS_AFTER_TIME: u32 = 80;

fn uid_at(at: Timestamp) -> Uid {
    let rest = Uid::now_v7().as_u128() & ((1 << BITS_AFTER_TIME) - 1);
    Uid::from_u128(((at.millis() as u128) << BITS_AFTER_TIME) | rest)
}

fn time_of(entry: Uid) -> Timestamp {
    Timestamp::from_millis((entry.as_u128() >> BITS_AFTER_TIME) as i64)
}

impl Item {
    /// None for a change of an unknown table. `has_unknown` is set for that, and for an unknown column.
    fn read(spelled: Spelled<&str, Columns>, has_unknown: &mut bool) -> Option<Self> {
        match spelled.step {
            Some(step) => Some(Self::Step(step)),
            None => Change::read(spelled, has_unknown).map(Self::Change),
        }
    }

    fn spelled<'a>(&'a self, own_time: Option<&'a str>) -> Spelled<&'a str, ByName<'a>> {
        match self {
            Self::Change(change) => change.spelled(own_time),
            Self::Step(step) => Spelled::of_step(*step),
        }
    }

    pub(super) fn to_json(&self) -> String {
        // Only a map with keys that are not text could fail.
        serde_json::to_string(&self.spelled(None)).unwrap_or_default()
    }

    pub(super) fn all_in(entry: &LogEntry) -> Result<Vec<Self>> {
        let spelled: Vec<_> = serde_json::from_str(&entry.changes).map_err(unreadable)?;
        let mut has_unknown = false;
        let read = |spelled| Self::read(spelled, &mut has_unknown);
        let items = spelled.into_iter().filter_map(read).collect();
        match has_unknown {
            true => Err(unreadable("an unknown table or column")),
            false => Ok(items),
        }
    }
}

impl Changeset {
    pub fn created_at(&self) -> Timestamp {
        time_of(self.uid)
    }

    /// One that has no changes yet.
    pub fn new(at: Timestamp, operation: &str) -> Self {
        Self {
            uid: uid_at(at),
            agent: None,
            operation: Some(operation.to_owned()),
            items: Vec::new(),
            has_unknown: false,
        }
    }

    /// Adds the change that makes `after` of `before`.
    pub fn add<T: Record>(&mut self, before: Option<&T>, after: Option<&T>) -> Result<()> {
        let change = Change::of_records(before, after)?;
        self.items.push(Item::Change(change));
        Ok(())
    }

    pub fn from_line(line: &[u8]) -> Result<Self> {
        let line: Line<Vec<Spelled<&str, Columns>>> = serde_json::from_slice(line)
            .map_err(|cause| Code::InvalidInput.because(format!("it is malformed: {cause}")))?;
        let mut has_unknown = false;
        let own_time = time_of(line.uid).to_string();
        let read = |spelled| Item::read(with_own_time(spelled, &own_time), &mut has_unknown);
        Ok(Self {
            items: line.changes.into_iter().filter_map(read).collect(),
            uid: line.uid,
            agent: line.agent,
            operation: line.operation,
            has_unknown,
        })
    }

    /// Without a line break.
    pub fn to_line(&self) -> String {
        let own_time = time_of(self.uid).to_string();
        let line = Line {
            uid: self.uid,
            agent: self.agent.clone(),
            operation: self.operation.clone(),
            changes: Vec::from_iter(self.items.iter().map(|it| it.spelled(Some(&own_time)))),
        };
        serde_json::to_string(&line).unwrap_or_default()
    }

    pub(crate) fn changes(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.items.iter().filter_map(|item| match item {
            Item::Change(change) => Some(change),
            Item::Step(_) => None,
        })
    }

    pub fn has_changes(&self) -> bool {
        self.changes().next().is_some()
    }

    pub fn is_all_shared(&self) -> bool {
        self.changes().all(Change::is_shared)
    }

    pub fn touches<T: Record>(&self) -> bool {
        self.changes().any(|change| change.table.name == T::TABLE)
    }

    /// Like `tasks.update on the task T003`.
    pub fn summary(&self) -> String {
        let operation = self.operation.as_deref().unwrap_or("a change");
        let shared = || self.changes().filter(|change| change.is_shared());
        match shared().find(|it| it.table.is_numbered).or(shared().next()) {
            Some(first) => format!("{operation:.80} on {}", first.name()),
            None => format!("{operation:.80}"),
        }
    }

    /// Each changed row with its new values below it, but for cleo's own bookkeeping.
    pub fn in_words(&self) -> String {
        let mut lines = Vec::new();
        for change in self.changes().filter(|it| {
            !BOOKKEEPING
                .iter()
                .any(|start| it.table.name.starts_with(start))
        }) {
            let verb = match (&change.before, &change.after) {
                (None, _) => "added",
                (_, None) => "removed",
                _ => "changed",
            };
            lines.push(format!("{verb} {}", change.name()));
            for (place, value) in change.after.iter().chain(&change.before).take(1).flatten() {
                let column = change.table.columns[*place];
                let text = value
                    .as_text()
                    .map_or_else(|| value.to_string(), str::to_owned);
                let is_noise = column.ends_with("_at")
                    || ["uid", "version", change.table.label].contains(&column);
                if !is_noise && !["", "[]", "{}"].contains(&text.as_str()) {
                    lines.push(format!("  {}: {text}", column.trim_end_matches("_json")));
                }
            }
        }
        lines.join("\n")
    }

    pub fn inserted<T: Record>(&self) -> Result<Vec<T>> {
        let own = self.changes().filter(|it| it.table.name == T::TABLE);
        let rows = own.filter_map(Change::inserted_row);
        rows.map(|row| crate::table::record_of(&row)).collect()
    }
}

impl Reader<'_> {
    /// This store's own work after that entry, without what a rebase leaves in place.
    pub fn work_after(&self, seq: i64) -> Result<Vec<Changeset>> {
        let (mut sets, mut is_continued) = (Vec::<Changeset>::new(), false);
        self.each_log_entry_after(seq, &mut |entry| {
            if entry.operation.as_deref() == Some(FOLLOWING) {
                return Ok(());
            }
            let mut items = Item::all_in(&entry)?;
            items.retain(|item| !matches!(item, Item::Change(change) if !change.is_rebased()));
            match sets.last_mut().filter(|_| is_continued) {
                Some(begun) => begun.items.extend(items),
                None => sets.push(Changeset {
                    uid: entry.uid,
                    agent: entry.agent,
                    operation: entry.operation,
                    items,
                    has_unknown: false,
                }),
            }
            is_continued = entry.continues;
            Ok(())
        })?;
        sets.retain(Changeset::has_changes);
        Ok(sets)
    }
}

impl Writer<'_> {
    /// Only a shared project admits an entry a second time, so only there are steps kept.
    pub fn note_step(&self, step: Step) {
        if self.is_shared() {
            self.capture.borrow_mut().note(step);
        }
    }

    /// The uid that this transaction's entry will have.
    pub fn name_entry(&self) -> Uid {
        *(self.capture.borrow_mut().author.uid).get_or_insert_with(|| uid_at(self.now()))
    }

    /// Ends an entry with what has been written, under the uid, author and operation of `like`.
    pub fn seal_as(&self, like: &Changeset) -> Result<()> {
        let author = Author {
            uid: Some(like.uid),
            agent: like.agent.clone(),
            operation: like.operation.clone(),
        };
        let own = std::mem::replace(&mut self.capture.borrow_mut().author, author);
        self.seal()?;
        self.capture.borrow_mut().author = own;
        Ok(())
    }

    /// Takes an entry back. That is a change like any other: the log itself is never cut.
    pub fn undo(&self, set: &Changeset) -> Result<()> {
        set.changes().rev().try_for_each(|change| {
            let undoing = change.clone().inverted();
            let outcome = undoing.outcome(self)?;
            let (before, after) = (outcome.before.as_deref(), outcome.after.as_deref());
            self.write_row(undoing.table, before, after)
        })
    }
}
