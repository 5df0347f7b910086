//! What a transaction has changed so far: for its entry, for the rules, and for taking it back.

use std::collections::HashMap;

use cleo_model::policy::Policy;
use cleo_model::sharing::Step;
use cleo_model::{Code, Result};

use super::change::Change;
use super::{Author, Changeset, Item};
use crate::column::unreadable;
use crate::engine::Value;
use crate::meta::Setting;
use crate::record::Record;
use crate::table::{Table, Values, record_of};
use crate::transaction::Writer;

/// Values as a JSON list. An import holds hundreds of thousands, and so each is one allocation.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Packed(std::rc::Rc<str>);

impl Packed {
    fn of(values: &[impl serde::Serialize]) -> Self {
        Self(serde_json::to_string(values).unwrap_or_default().into())
    }

    fn values(&self) -> Result<Values> {
        serde_json::from_str(&self.0).map_err(unreadable)
    }
}

fn unpacked(row: Option<&Side>) -> Result<Option<Values>> {
    row.map(|side| side.row.values()).transpose()
}

/// A row before or after a change.
#[derive(Clone)]
struct Side {
    /// Its uid, else its key. None where rows have only their content and their order.
    identity: Option<Packed>,
    row: Packed,
}

impl Side {
    fn of(table: &Table, row: &[Value]) -> Self {
        let columns = match table.key {
            [] => None,
            _ if table.columns.contains(&"uid") => Some(&["uid"][..]),
            key => Some(key),
        };
        let identity = columns.map(|columns| {
            let places = columns.iter().filter_map(|column| table.place_of(column));
            Packed::of(&places.map(|place| &row[place]).collect::<Vec<_>>())
        });
        Self {
            identity,
            row: Packed::of(row),
        }
    }
}

#[derive(Clone)]
pub(super) struct Captured {
    table: &'static Table,
    before: Option<Side>,
    after: Option<Side>,
    only_renumbers: bool,
}

impl Captured {
    pub fn change(&self) -> Result<Change> {
        let (before, after) = (self.before.as_ref(), self.after.as_ref());
        Ok(Change::between(
            self.table,
            unpacked(before)?,
            unpacked(after)?,
        ))
    }

    fn changes_nothing(&self) -> bool {
        self.before.as_ref().map(|side| &side.row) == self.after.as_ref().map(|side| &side.row)
    }
}

#[derive(Default)]
pub(crate) struct Capture {
    pub(super) author: Author,
    /// What is written now only gives a record another short id.
    pub is_renumbering: bool,
    changes: Vec<Captured>,
    /// How many of them are in the log.
    sealed: usize,
    /// Those that are not in the log yet, each with the number of changes before it.
    steps: Vec<(usize, Step)>,
}

impl Capture {
    pub fn push(
        &mut self,
        table: &'static Table,
        before: Option<&[Value]>,
        after: Option<&[Value]>,
    ) {
        self.changes.push(Captured {
            table,
            before: before.map(|row| Side::of(table, row)),
            after: after.map(|row| Side::of(table, row)),
            only_renumbers: self.is_renumbering,
        });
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
        let changes = &self.changes[first..];
        let stands = |change: &Captured| change.only_renumbers || change.table.key.is_empty();
        let changes_something = changes.iter().any(stands) || !net(changes).is_empty();
        let changes = if changes_something { changes } else { &[] };
        with_steps(changes, first, std::mem::take(&mut self.steps))
    }
}

/// The steps after the last change are left out, since an entry's end ends them all.
fn with_steps(
    changes: &[Captured],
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
            due.into_iter().chain([change.change().map(Item::Change)])
        })
}

/// One change for each row, from how it first was to how it is now.
fn net(changes: &[Captured]) -> Vec<Captured> {
    let mut net = Vec::<Captured>::new();
    let mut places = HashMap::<_, usize>::new();
    for change in changes {
        let identity = |side: &Option<Side>| {
            let identity = side.as_ref()?.identity.clone()?;
            Some((change.table.name, identity))
        };
        let (old, new) = (identity(&change.before), identity(&change.after));
        let place = (old.as_ref().or(new.as_ref())).and_then(|row| places.get(row).copied());
        let place = match place {
            Some(place) => place,
            None if change.only_renumbers => continue,
            None => {
                net.push(change.clone());
                net.len() - 1
            }
        };
        net[place].after.clone_from(&change.after);
        if change.only_renumbers && old.is_some() && new.is_some() && old != new {
            // A row is found under its new key, and a record's copy under the uid that it takes over.
            if change.table.place_of("uid").is_some() {
                continue;
            }
            old.as_ref().and_then(|old| places.remove(old));
        }
        places.extend(new.or(old).map(|row| (row, place)));
    }
    net.retain(|change| !change.changes_nothing());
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
pub struct Changes(Vec<Captured>);

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In the order in which they were first written.
    pub fn of<T: Record>(&self) -> Result<Vec<Changed<T>>> {
        let record = |side: &Option<Side>| {
            let values = unpacked(side.as_ref())?;
            values.map(|values| record_of(&values)).transpose()
        };
        let own = self.0.iter().filter(|change| change.table.name == T::TABLE);
        own.map(|change| {
            Ok(Changed {
                before: record(&change.before)?,
                after: record(&change.after)?,
            })
        })
        .collect()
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
        Changes(net(capture.changes.get(mark.0..).unwrap_or_default()))
    }

    /// What this transaction's entry holds so far.
    pub fn entry_so_far(&self) -> Result<Changeset> {
        let (uid, capture) = (self.name_entry(), self.capture.borrow());
        let items = with_steps(
            &capture.changes[capture.sealed..],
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
        let undone = {
            let mut capture = self.capture.borrow_mut();
            if !(capture.sealed..=capture.changes.len()).contains(&mark.0) {
                return Err(Code::GeneralError.because("a copied store cannot be taken back"));
            }
            capture.steps.truncate(mark.1);
            capture.changes.split_off(mark.0)
        };
        for change in undone.iter().rev() {
            let now = unpacked(change.after.as_ref())?;
            let then = unpacked(change.before.as_ref())?;
            self.store_row(change.table, now.as_deref(), then.as_deref())?;
            (change.table.follow)(self, now.as_deref(), then.as_deref())?;
        }
        Ok(())
    }
}
