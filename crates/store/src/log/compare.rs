//! Comparing a store's tables with those that its log gives, column by column.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use cleo_model::Result;

use super::Replay;
use crate::engine::{Row, Value};
use crate::table::{Table, Values, values_of};
use crate::tables::TABLES;
use crate::transaction::Reader;

impl Replay<'_> {
    /// The first difference in each table, in words.
    pub fn differences_from(&self, store: &Reader) -> Result<Vec<String>> {
        let replayed = self.tables()?;
        let differences = TABLES.iter().map(|table| {
            let columns = replayed.columns_of(table)?;
            Comparison { table, columns }.first_difference(replayed, store)
        });
        differences.filter_map(Result::transpose).collect()
    }
}

impl Reader<'_> {
    /// The logged ones, then those that are worked out from them. For SQLite.
    fn columns_of(&self, table: &Table) -> Result<Vec<String>> {
        let sql = format!("SELECT name FROM pragma_table_info('{}')", table.name);
        let mut others: Vec<String> = self.column(&sql, &[])?;
        others.retain(|name| table.place_of(name).is_none() && !(table.is_ordered && name == "id"));
        let logged = table.columns.iter().map(|name| name.to_string());
        Ok(logged.chain(others).collect())
    }

    /// How many rows the log vouches for.
    pub fn count_logged_rows(&self) -> Result<usize> {
        let count = |table: &Table| {
            let sql = format!("SELECT COUNT(*) FROM {} WHERE {}", table.name, table.logged);
            Ok(self.value::<u32>(&sql, &[])?.unwrap_or(0) as usize)
        };
        TABLES.iter().map(count).sum()
    }
}

struct Comparison {
    table: &'static Table,
    columns: Vec<String>,
}

impl Comparison {
    fn first_difference(&self, replayed: &Reader, store: &Reader) -> Result<Option<String>> {
        let hasher = RandomState::new();
        let (logged, stored) = (
            self.hashes(replayed, &hasher)?,
            self.hashes(store, &hasher)?,
        );
        let mut places = 0..logged.len().max(stored.len());
        let Some(place) = places.find(|place| logged.get(*place) != stored.get(*place)) else {
            return Ok(None);
        };

        let has = |hashes: &[u64], hash: Option<&u64>| {
            let later: HashSet<_> = hashes.iter().skip(place).collect();
            hash.is_some_and(|hash| later.contains(hash))
        };
        let comes_later = has(&stored, logged.get(place));
        let name = |row: &Values| self.table.describe(row);
        let extra = |row| format!("{} is in the store, but not in the log", name(row));
        Ok(
            match &(self.row(replayed, place)?, self.row(store, place)?) {
                (None, row) => row.as_ref().map(extra),
                (Some(_), Some(row)) if comes_later => Some(extra(row)),
                (Some(wanted), Some(row))
                    if name(wanted) == name(row) && !has(&logged, stored.get(place)) =>
                {
                    self.changed_column(wanted, row)
                }
                (Some(wanted), _) => Some(format!("{} is gone from the store", name(wanted))),
            },
        )
    }

    fn changed_column(&self, logged: &Values, stored: &Values) -> Option<String> {
        let mut columns = self.columns.iter().zip(logged.iter().zip(stored));
        let (column, (wanted, found)) = columns.find(|(_, (wanted, found))| wanted != found)?;
        Some(format!(
            "{} has the {column} \"{found}\", but the log left it \"{wanted}\"",
            self.table.describe(stored)
        ))
    }

    fn sql(&self) -> String {
        let Table { name, logged, .. } = self.table;
        let (columns, order) = (self.columns.join(", "), self.table.order());
        format!("SELECT {columns} FROM {name} WHERE {logged} ORDER BY {order}")
    }

    fn hashes(&self, db: &Reader, state: &RandomState) -> Result<Vec<u64>> {
        let hash = |row: &dyn Row| {
            let mut hasher = state.build_hasher();
            for column in 0..self.columns.len() {
                match row.value(column)? {
                    Value::Null => 0.hash(&mut hasher),
                    Value::Integer(integer) => (1, integer).hash(&mut hasher),
                    Value::Real(real) => (2, real.to_bits()).hash(&mut hasher),
                    Value::Text(text) => (3, text).hash(&mut hasher),
                }
            }
            Ok(hasher.finish())
        };
        db.rows(&self.sql(), &[], hash)
    }

    fn row(&self, db: &Reader, place: usize) -> Result<Option<Values>> {
        let sql = format!("{} LIMIT 1 OFFSET {place}", self.sql());
        let mut rows = db.rows(&sql, &[], |row| values_of(row, self.columns.len()))?;
        Ok(rows.pop())
    }
}
