//! One row's change, as the log holds it. It is a result: applying it runs no rule.
//!
//! An insert has only `after`, and a delete only `before`, each without its nulls.
//! An update has the changed columns in both, and the row's key in `before`.

use std::collections::BTreeMap;

use cleo_model::Result;
use serde::{Deserialize, Serialize, Serializer};

use super::LogEntry;
use crate::column::unreadable;
use crate::engine::Value;
use crate::table::{Table, Values};
use crate::transaction::Reader;

/// Values by their column's place in the table.
type Cells = BTreeMap<usize, Value<'static>>;

pub(super) struct Change {
    pub table: &'static Table,
    before: Option<Cells>,
    after: Option<Cells>,
}

#[derive(Serialize, Deserialize)]
struct Spelled<Name, Columns> {
    table: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Columns>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Columns>,
}

struct ByName<'a>(&'a Table, &'a Cells);

impl Serialize for ByName<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(table, cells) = self;
        out.collect_map((cells.iter()).map(|(place, value)| (table.columns[*place], value)))
    }
}

/// What a change makes of the row that is stored.
pub(super) struct Outcome {
    pub before: Option<Values>,
    pub after: Option<Values>,
    /// How the stored row differs from the one that the change was made to.
    pub surprise: Option<String>,
}

impl Change {
    pub fn between(table: &'static Table, before: Option<Values>, after: Option<Values>) -> Self {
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

    pub fn to_json(&self) -> String {
        let by_name = |cells| ByName(self.table, cells);
        let spelled = Spelled {
            table: self.table.name,
            before: self.before.as_ref().map(by_name),
            after: self.after.as_ref().map(by_name),
        };
        // Only a map with keys that are not text could fail.
        serde_json::to_string(&spelled).unwrap_or_default()
    }

    pub fn all_in(entry: &LogEntry) -> Result<Vec<Self>> {
        type Columns<'a> = BTreeMap<&'a str, Value<'static>>;
        let spelled: Vec<Spelled<&str, Columns>> =
            serde_json::from_str(&entry.changes).map_err(unreadable)?;

        let change = |spelled: Spelled<&str, Columns>| {
            let table = Table::named(spelled.table)?;
            let cell = |(column, value): (&str, _)| match table.place_of(column) {
                Some(place) => Ok((place, value)),
                None => Err(unreadable(format!("the column {column:.60}"))),
            };
            let cells = |columns: Columns| columns.into_iter().map(cell).collect::<Result<_>>();
            Ok(Self {
                table,
                before: spelled.before.map(cells).transpose()?,
                after: spelled.after.map(cells).transpose()?,
            })
        };
        spelled.into_iter().map(change).collect()
    }

    pub fn inverted(self) -> Self {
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

    pub fn outcome(&self, db: &Reader) -> Result<Outcome> {
        let table = self.table;
        let over = |mut row: Values, cells: &Cells| {
            for (place, value) in cells {
                row[*place] = value.clone();
            }
            row
        };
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
