//! What a transaction has changed so far: for its entry, for the rules, and for taking it back.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use cleo_model::policy::Policy;
use cleo_model::sharing::Step;
use cleo_model::{Code, Result};

use super::change::Change;
use super::rows::{Place, Rows};
use super::{Author, Changeset, Item};
use crate::engine::Value;
use crate::meta::Setting;
use crate::record::Record;
use crate::table::{Table, Values, record_of};
use crate::transaction::Writer;

/// Stands for a row's table, and its uid or else its key. The hash is keyed anew for each
/// transaction, and is too long for two rows to share it.
type Identity = [u32; 3];

/// A row before or after a change. An import holds hundreds of thousands.
#[derive(Clone, Copy)]
struct Side {
    /// It means nothing where rows have only their content and their order.
    identity: Identity,
    row: Place,
}

struct Captured {
    table: &'static Table,
    before: Option<Side>,
    after: Option<Side>,
    only_renumbers: bool,
}

impl Captured {
    fn bare(&self) -> Bare {
        Bare {
            table: self.table,
            before: self.before.map(|side| side.row),
            after: self.after.map(|side| side.row),
        }
    }

    fn change(&self, rows: &Rows) -> Result<Change> {
        let (before, after) = self.bare().values(rows)?;
        Ok(Change::between(self.table, before, after))
    }
}

/// A change without what ties it to others, which is half its size.
struct Bare {
    table: &'static Table,
    before: Option<Place>,
    after: Option<Place>,
}

impl Bare {
    /// Before and after.
    fn values(&self, rows: &Rows) -> Result<(Option<Values>, Option<Values>)> {
        let values = |row: Option<Place>| row.map(|row| rows.values(row)).transpose();
        Ok((values(self.before)?, values(self.after)?))
    }

    fn changes_nothing(&self, rows: &Rows) -> bool {
        match (self.before, self.after) {
            (Some(before), Some(after)) => rows.are_alike(before, after),
            (before, after) => before.is_none() && after.is_none(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Capture {
    pub(super) author: Author,
    /// What is written now only gives a record another short id.
    pub is_renumbering: bool,
    changes: Vec<Captured>,
    rows: Rows,
    hasher: RandomState,
    /// How many of them are in the log.
    sealed: usize,
    /// Those that are not in the log yet, each with the number of changes before it.
    steps: Vec<(usize, Step)>,
}

impl Capture {
    pub fn for_store(file: Option<&std::path::Path>) -> Self {
        let folder = file
            .and_then(|file| file.parent())
            .filter(|it| it.is_absolute());
        Self {
            rows: folder.map_or_else(Rows::default, Rows::spilling_into),
            ..Self::default()
        }
    }

    pub fn push(
        &mut self,
        table: &'static Table,
        before: Option<&[Value]>,
        after: Option<&[Value]>,
    ) -> Result<()> {
        let side = |row: Option<&[Value]>| row.map(|row| self.side(table, row)).transpose();
        let change = Captured {
            table,
            before: side(before)?,
            after: side(after)?,
            only_renumbers: self.is_renumbering,
        };
        self.changes.push(change);
        Ok(())
    }

    fn side(&self, table: &Table, row: &[Value]) -> Result<Side> {
        let columns = match table.key {
            [_, ..] if table.columns.contains(&"uid") => &["uid"][..],
            key => key,
        };
        let places = columns.iter().filter_map(|column| table.place_of(column));
        let key = Vec::from_iter(places.map(|place| &row[place]));
        let key = serde_json::to_string(&key).unwrap_or_default();
        let [first, second] = [0_u8, 1].map(|half| self.hasher.hash_one((half, table.name, &key)));
        Ok(Side {
            identity: [first as u32, (first >> 32) as u32, second as u32],
            row: self.rows.push(row)?,
        })
    }

    /// The tables were replaced, and what had been written to them went too.
    pub fn forget(&mut self) {
        self.changes.clear();
        self.steps.clear();
        self.sealed = 0;
    }

    pub(super) fn note(&mut self, step: Step) {
        self.steps.push((self.changes.len(), step));
    }

    /// In order, as they were made. None if together they change nothing.
    pub(super) fn take_unsealed(&mut self) -> impl Iterator<Item = Result<Item>> {
        let first = std::mem::replace(&mut self.sealed, self.changes.len());
        let (changes, rows) = (&self.changes[first..], &self.rows);
        let stands = |change: &Captured| change.only_renumbers || change.table.key.is_empty();
        let changes_something = changes.iter().any(stands) || !net(changes, rows).is_empty();
        let changes = if changes_something { changes } else { &[] };
        with_steps(changes, rows, first, std::mem::take(&mut self.steps))
    }
}

/// The steps after the last change are left out, since an entry's end ends them all.
fn with_steps(
    changes: &[Captured],
    rows: &Rows,
    first: usize,
    steps: Vec<(usize, Step)>,
) -> impl Iterator<Item = Result<Item>> {
    let mut steps = steps.into_iter().peekable();
    changes
        .iter()
        .zip(first..)
        .flat_map(move |(change, place)| {
            let due = std::iter::from_fn(|| steps.next_if(|(before, _)| *before <= place));
            let due = Vec::from_iter(due.map(|(_, step)| Ok(Item::Step(step))));
            due.into_iter()
                .chain([change.change(rows).map(Item::Change)])
        })
}

/// One change for each row, from how it first was to how it is now.
fn net(changes: &[Captured], rows: &Rows) -> Vec<Bare> {
    let mut net = Vec::with_capacity(changes.len());
    let mut places = HashMap::<Identity, u32>::new();
    for change in changes {
        let is_keyed = !change.table.key.is_empty();
        let identity = |side: Option<Side>| Some(side.filter(|_| is_keyed)?.identity);
        let (old, new) = (identity(change.before), identity(change.after));
        let place = match old.or(new).and_then(|row| places.get(&row)) {
            Some(place) => *place as usize,
            None if change.only_renumbers => continue,
            None => {
                net.push(change.bare());
                net.len() - 1
            }
        };
        net[place].after = change.bare().after;
        if change.only_renumbers && old.is_some() && new.is_some() && old != new {
            // A row is found under its new key, and a record's copy under the uid that it takes over.
            if change.table.place_of("uid").is_some() {
                continue;
            }
            old.and_then(|old| places.remove(&old));
        }
        places.extend(new.or(old).map(|row| (row, place as u32)));
    }
    net.retain(|change| !change.changes_nothing(rows));
    net
}

/// A position in one transaction's changes, and in its steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark(usize, usize);

impl Mark {
    pub const START: Self = Self(0, 0);
}

/// A record that was inserted, updated or deleted.
#[derive(Clone, Debug)]
pub struct Changed<T> {
    pub before: Option<T>,
    pub after: Option<T>,
}

/// The net changes, one for each row. Giving a record another short id is none.
pub struct Changes {
    net: Vec<Bare>,
    rows: Rows,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.net.is_empty()
    }

    /// In the order in which they were first written.
    pub fn of<T: Record>(&self) -> Result<Vec<Changed<T>>> {
        self.each().collect()
    }

    /// The same, without holding them all.
    pub fn each<T: Record>(&self) -> impl Iterator<Item = Result<Changed<T>>> {
        let own = self.net.iter().filter(|it| it.table.name == T::TABLE);
        own.map(|change| {
            let (before, after) = change.values(&self.rows)?;
            Ok(Changed {
                before: before.as_deref().map(record_of).transpose()?,
                after: after.as_deref().map(record_of).transpose()?,
            })
        })
    }

    pub fn policy(&self) -> Result<Option<Changed<Policy>>> {
        let policy = |setting: Option<Setting>| setting.map_or(Ok(None), |it| it.policy());
        for change in self.of::<Setting>()? {
            let (before, after) = (policy(change.before)?, policy(change.after)?);
            if before.is_some() || after.is_some() {
                return Ok(Some(Changed { before, after }));
            }
        }
        Ok(None)
    }
}

impl Writer<'_> {
    pub fn mark(&self) -> Mark {
        let capture = self.capture.borrow();
        Mark(capture.changes.len(), capture.steps.len())
    }

    pub fn changes_since(&self, mark: Mark) -> Changes {
        let capture = self.capture.borrow();
        let changes = capture.changes.get(mark.0..).unwrap_or_default();
        Changes {
            net: net(changes, &capture.rows),
            rows: capture.rows.clone(),
        }
    }

    /// What this transaction's entry holds so far.
    pub fn entry_so_far(&self) -> Result<Changeset> {
        let (uid, capture) = (self.name_entry(), self.capture.borrow());
        let items = with_steps(
            &capture.changes[capture.sealed..],
            &capture.rows,
            capture.sealed,
            Vec::new(),
        );
        Ok(Changeset {
            uid,
            items: items.collect::<Result<_>>()?,
            ..Changeset::new(self.now(), "")
        })
    }

    /// Takes back what was written since, so that it leaves no trace in the entry either.
    pub fn undo_to(&self, mark: Mark) -> Result<()> {
        let (undone, rows) = {
            let mut capture = self.capture.borrow_mut();
            if !(capture.sealed..=capture.changes.len()).contains(&mark.0) {
                return Err(Code::GeneralError.because("a copied store cannot be taken back"));
            }
            capture.steps.truncate(mark.1);
            (capture.changes.split_off(mark.0), capture.rows.clone())
        };
        for change in undone.iter().rev() {
            let (then, now) = change.bare().values(&rows)?;
            self.store_row(change.table, now.as_deref(), then.as_deref())?;
            (change.table.follow)(self, now.as_deref(), then.as_deref())?;
        }
        Ok(())
    }
}
