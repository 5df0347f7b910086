//! What the seam knows of each table that the log covers.

use cleo_model::{Code, Result};

use crate::engine::{Row, Value};
use crate::record::Record;
use crate::tables::TABLES;
use crate::transaction::Writer;

/// A row's logged columns, in the order of [`Table::columns`].
pub(crate) type Values = Vec<Value<'static>>;

pub(crate) type Derived = Vec<(&'static str, Value<'static>)>;

/// Brings up to date what is worked out from a row, given the row before and after.
pub(crate) type Follow = fn(&Writer, Option<&[Value]>, Option<&[Value]>) -> Result<()>;

pub(crate) struct Table {
    pub name: &'static str,
    pub columns: &'static [&'static str],
    /// Empty where rows have only their content and their order.
    pub key: &'static [&'static str],
    /// Its rows have an order, which a serial `id` keeps. That number is not logged.
    pub is_ordered: bool,
    /// Which of its rows are logged, as an SQL condition.
    pub logged: &'static str,
    /// What a row is called in a message, and the column that tells which one.
    pub noun: &'static str,
    pub label: &'static str,
    /// Its rows have a short id.
    pub is_numbered: bool,
    /// The row as cleo would write it, if it can be read.
    pub rewritten: fn(&[Value]) -> Result<Values>,
    pub derived: fn(&[Value]) -> Result<Derived>,
    pub follow: Follow,
}

impl Table {
    pub const fn keyed<T: Record>(noun: &'static str, key: &'static [&'static str]) -> Self {
        Self {
            key,
            is_ordered: false,
            ..Self::list::<T>(noun, key[0])
        }
    }

    pub const fn list<T: Record>(noun: &'static str, label: &'static str) -> Self {
        Self {
            name: T::TABLE,
            columns: T::COLUMNS,
            key: &[],
            is_ordered: true,
            logged: "TRUE",
            noun,
            label,
            is_numbered: T::IS_NUMBERED,
            rewritten: |values| Ok(owned_values(&record_of::<T>(values)?)),
            derived: |values| {
                if !T::DERIVES {
                    return Ok(Vec::new());
                }
                let record = record_of::<T>(values)?;
                let number = (record.number()).map(|number| Value::Integer(number.into()));
                let number = number.map(|number| ("number", number));
                Ok(number.into_iter().chain(record.derived()).collect())
            },
            follow: |_, _, _| Ok(()),
        }
    }

    pub const fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub const fn followed_by(self, follow: Follow) -> Self {
        Self { follow, ..self }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let found = TABLES.iter().find(|table| table.name == name);
        found
            .ok_or_else(|| Code::ChecksumMismatch.because(format!("no table is called {name:.60}")))
    }

    pub fn place_of(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|own| *own == column)
    }

    /// Whether this column is needed to find a row.
    pub fn finds_by(&self, column: &str) -> bool {
        self.key.is_empty() || self.key.contains(&column)
    }

    /// That of the row's short id.
    pub fn number_in(&self, row: &[Value]) -> Option<u32> {
        match row.get(self.place_of("id").filter(|_| self.is_numbered)?)? {
            Value::Text(id) => id
                .rsplit(|sign: char| !sign.is_ascii_digit())
                .next()?
                .parse()
                .ok(),
            _ => None,
        }
    }

    /// The same on both engines.
    pub fn order(&self) -> String {
        match self.is_ordered {
            true => "id".into(),
            false => self.key.join(", "),
        }
    }

    /// The condition that finds this row, whose values it adds to `params`.
    /// Of rows that are alike, it finds the last.
    pub fn finding<'a>(&self, row: &[Value<'a>], params: &mut Vec<Value<'a>>) -> String {
        let columns = self.columns.iter().zip(row);
        let clauses: Vec<_> = columns
            .filter(|(column, _)| self.finds_by(column))
            .map(|(column, value)| match value {
                Value::Null => format!("{column} IS NULL"),
                value => {
                    params.push(value.clone());
                    format!("{column} = ?{}", params.len())
                }
            })
            .collect();
        let (name, clauses) = (self.name, clauses.join(" AND "));
        match self.key {
            [] => format!("id = (SELECT id FROM {name} WHERE {clauses} ORDER BY id DESC LIMIT 1)"),
            _ => clauses,
        }
    }

    /// `the task T003`.
    pub fn describe(&self, row: &[Value]) -> String {
        let label = self.place_of(self.label).and_then(|place| row.get(place));
        format!("the {} {}", self.noun, label.unwrap_or(&Value::Null))
    }
}

pub(crate) fn values_of(row: &dyn Row, width: usize) -> Result<Values> {
    (0..width)
        .map(|column| row.value(column).map(Value::into_owned))
        .collect()
}

pub(crate) fn owned_values<T: Record>(record: &T) -> Values {
    record.values().into_iter().map(Value::into_owned).collect()
}

pub(crate) fn record_of<T: Record>(values: &[Value]) -> Result<T> {
    T::read(&InMemory(values))
}

struct InMemory<'a>(&'a [Value<'a>]);

impl Row for InMemory<'_> {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        Ok(self.0.get(column).map_or(Value::Null, Value::borrowed))
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }
}
