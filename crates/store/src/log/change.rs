//! One row's change, as the log holds it. It is a result: applying it runs no rule.
//!
//! An insert has only `after`, and a delete only `before`, each without its nulls.
//! An update has the changed columns in both, and the row's key in `before`.

use std::collections::BTreeMap;

use cleo_model::Result;
use cleo_model::journal::Entry;
use cleo_model::sharing::Step;
use serde::{Deserialize, Serialize, Serializer};

use crate::engine::Value;
use crate::meta::Setting;
use crate::record::Record;
use crate::table::{Table, Values, owned_values};
use crate::transaction::Reader;

/// Values by their column's place in the table.
pub(crate) type Cells = BTreeMap<usize, Value<'static>>;

/// Values by their column's name.
pub(super) type Columns<'a> = BTreeMap<&'a str, Value<'static>>;

#[derive(Clone)]
pub struct Change {
    pub(crate) table: &'static Table,
    pub(crate) before: Option<Cells>,
    pub(crate) after: Option<Cells>,
}

/// A change, or a step between two.
#[derive(Serialize, Deserialize)]
pub(super) struct Spelled<Name, Columns> {
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Columns>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Columns>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Step>,
}

impl<Name, Columns> Spelled<Name, Columns> {
    pub fn of_step(step: Step) -> Self {
        Self {
            table: None,
            before: None,
            after: None,
            step: Some(step),
        }
    }
}

/// In a line of the shared log, it stands for the entry's own time, which most of its rows repeat.
const OWN_TIME: Value<'static> = Value::Integer(0);

pub(crate) fn is_time(column: &str) -> bool {
    column.ends_with("_at")
}

pub(super) fn with_own_time<'a>(
    mut spelled: Spelled<&'a str, Columns<'a>>,
    own_time: &str,
) -> Spelled<&'a str, Columns<'a>> {
    for (column, value) in spelled
        .before
        .iter_mut()
        .chain(&mut spelled.after)
        .flatten()
    {
        if is_time(column) && *value == OWN_TIME {
            *value = Value::Text(own_time.to_owned().into());
        }
    }
    spelled
}

pub(super) struct ByName<'a> {
    table: &'a Table,
    cells: &'a Cells,
    own_time: Option<&'a str>,
}

impl Serialize for ByName<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let short = OWN_TIME;
        out.collect_map(self.cells.iter().map(|(place, value)| {
            let column = self.table.columns[*place];
            let is_own =
                (self.own_time).is_some_and(|own| is_time(column) && value.as_text() == Some(own));
            (column, if is_own { &short } else { value })
        }))
    }
}

/// What a change makes of the row that is stored.
pub(crate) struct Outcome {
    pub before: Option<Values>,
    pub after: Option<Values>,
    /// How the stored row differs from the one that the change was made to.
    pub surprise: Option<String>,
}

impl Change {
    pub(crate) fn between(
        table: &'static Table,
        before: Option<Values>,
        after: Option<Values>,
    ) -> Self {
        let filled = |row: Values| {
            let cells = row.into_iter().enumerate();
            cells.filter(|(_, value)| *value != Value::Null).collect()
        };
        let (before, after) = match (before, after) {
            (Some(before), Some(after)) => {
                let (mut old_cells, mut new_cells) = (Cells::new(), Cells::new());
                for (place, (old, new)) in before.into_iter().zip(after).enumerate() {
                    let is_changed = old != new;
                    if is_changed || table.finds_by(table.columns[place]) {
                        old_cells.insert(place, old);
                    }
                    if is_changed {
                        new_cells.insert(place, new);
                    }
                }
                (Some(old_cells), Some(new_cells))
            }
            (before, after) => (before.map(filled), after.map(filled)),
        };
        Self {
            table,
            before,
            after,
        }
    }

    pub(super) fn of_records<T: Record>(before: Option<&T>, after: Option<&T>) -> Result<Self> {
        let (before, after) = (before.map(owned_values), after.map(owned_values));
        Ok(Self::between(Table::named(T::TABLE)?, before, after))
    }

    pub(super) fn spelled<'a>(&'a self, own_time: Option<&'a str>) -> Spelled<&'a str, ByName<'a>> {
        let by_name = |cells| ByName {
            table: self.table,
            cells,
            own_time,
        };
        Spelled {
            table: Some(self.table.name),
            before: self.before.as_ref().map(by_name),
            after: self.after.as_ref().map(by_name),
            step: None,
        }
    }

    pub(super) fn read(spelled: Spelled<&str, Columns>, has_unknown: &mut bool) -> Option<Self> {
        let table = spelled.table.and_then(|name| Table::named(name).ok());
        *has_unknown |= table.is_none();
        let table = table?;
        let mut cells = |columns: Columns| {
            let count = columns.len();
            let known = |(column, value): (&str, _)| Some((table.place_of(column)?, value));
            let cells = Cells::from_iter(columns.into_iter().filter_map(known));
            *has_unknown |= cells.len() < count;
            cells
        };
        Some(Self {
            table,
            before: spelled.before.map(&mut cells),
            after: spelled.after.map(&mut cells),
        })
    }

    /// The journal tells what was done here, even if it is refused later, and the store's own
    /// settings owe nothing to the records.
    pub(super) fn is_rebased(&self) -> bool {
        match self.table.name {
            Entry::TABLE => false,
            Setting::TABLE => self.is_shared(),
            _ => true,
        }
    }

    pub(crate) fn laid_over(&self, row: Values) -> Values {
        self.after.iter().fold(row, over)
    }

    /// A row that has at least the key.
    pub(crate) fn key_row(&self) -> Values {
        let nulls = vec![Value::Null; self.table.columns.len()];
        self.before
            .iter()
            .chain(&self.after)
            .take(1)
            .fold(nulls, over)
    }

    pub(crate) fn inserted_row(&self) -> Option<Values> {
        (self.before.is_none() && self.after.is_some()).then(|| self.key_row())
    }

    /// `the task T003`.
    pub(crate) fn name(&self) -> String {
        let label = self.text(self.table.label).unwrap_or_default();
        format!("the {} {label:.80}", self.table.noun)
            .trim_end()
            .to_owned()
    }

    pub(crate) fn sets(&self, column: &str) -> bool {
        self.cell(self.after.as_ref(), column).is_some()
    }

    pub(crate) fn text_after(&self, column: &str) -> Option<&str> {
        self.cell(self.after.as_ref(), column)?.as_text()
    }

    /// The column's new text, or its old one if it is not changed.
    pub(crate) fn text(&self, column: &str) -> Option<&str> {
        let new = self.cell(self.after.as_ref(), column);
        new.or(self.cell(self.before.as_ref(), column))?.as_text()
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let cells = self.before.iter().chain(&self.after);
        cells.flat_map(Cells::values).filter_map(Value::as_text)
    }

    fn cell<'a>(&self, cells: Option<&'a Cells>, column: &str) -> Option<&'a Value<'static>> {
        cells?.get(&self.table.place_of(column)?)
    }

    pub(super) fn inverted(self) -> Self {
        let (before, after) = match (self.before, self.after) {
            (Some(old), Some(new)) => (
                Some(old.clone().into_iter().chain(new).collect()),
                Some(old),
            ),
            (before, after) => (after, before),
        };
        Self {
            table: self.table,
            before,
            after,
        }
    }

    pub(crate) fn outcome(&self, db: &Reader) -> Result<Outcome> {
        let table = self.table;
        let whole = |cells: &Cells| over(vec![Value::Null; table.columns.len()], cells);

        let Some(expected) = &self.before else {
            let after = self.after.as_ref().map(whole);
            let before = match (&after, table.key) {
                (Some(row), [_, ..]) => db.stored_row(table, row)?,
                _ => None,
            };
            let is_there = |row: &Values| format!("{} is there already", table.describe(row));
            return Ok(Outcome {
                surprise: before.as_ref().map(is_there),
                before,
                after,
            });
        };

        let before = db.stored_row(table, &whole(expected))?;
        let surprise = match &before {
            None => Some(format!("{} is missing", table.describe(&whole(expected)))),
            Some(row) => {
                let differing = expected
                    .iter()
                    .find(|(place, value)| row[**place] != **value);
                differing.map(|(place, value)| {
                    let (name, column) = (table.describe(row), table.columns[*place]);
                    format!(
                        "{name} has the {column} \"{}\", not \"{value}\"",
                        row[*place]
                    )
                })
            }
        };
        let after = before.clone().zip(self.after.as_ref());
        Ok(Outcome {
            before,
            after: after.map(|(row, cells)| over(row, cells)),
            surprise,
        })
    }
}

fn over(mut row: Values, cells: &Cells) -> Values {
    for (place, value) in cells {
        row[*place] = value.clone();
    }
    row
}
