//! The seam that every write passes. It stores a row, captures the change, and keeps the indexes in step.

use cleo_model::decision::Decision;
use cleo_model::{Code, Result};

use crate::engine::Value;
use crate::record::{Keyed, Record, insert_sql};
use crate::table::{Table, Values, values_of};
use crate::transaction::{Reader, Writer};

impl Writer<'_> {
    pub fn insert<T: Record>(&self, record: &T) -> Result<()> {
        self.write_row(Table::named(T::TABLE)?, None, Some(&record.values()))
    }

    pub fn update<T: Keyed>(&self, record: &T) -> Result<()> {
        let (table, after) = (Table::named(T::TABLE)?, record.values());
        let before = self.stored_row(table, &after)?.ok_or_else(|| {
            Code::NotFound.because(format!("{} is not stored", table.describe(&after)))
        })?;
        self.write_row(table, Some(&before), Some(&after))
    }

    /// Inserts it, or takes the place of the record with its key.
    pub fn put<T: Record>(&self, record: &T) -> Result<()> {
        let (table, after) = (Table::named(T::TABLE)?, record.values());
        let before = self.stored_row(table, &after)?;
        self.write_row(table, before.as_deref(), Some(&after))
    }

    /// Leaves a record with the same key as it is, and says whether there was none.
    pub fn insert_if_new<T: Record>(&self, record: &T) -> Result<bool> {
        let (table, after) = (Table::named(T::TABLE)?, record.values());
        let is_new = self.stored_row(table, &after)?.is_none();
        if is_new {
            self.write_row(table, None, Some(&after))?;
        }
        Ok(is_new)
    }

    /// Deletes the record with its key, if there is one.
    pub fn delete<T: Record>(&self, record: &T) -> Result<()> {
        let table = Table::named(T::TABLE)?;
        let before = self.stored_row(table, &record.values())?;
        self.write_row(table, before.as_deref(), None)
    }

    /// Says how many there were.
    pub(crate) fn delete_where<T: Record>(&self, condition: &str, params: &[Value]) -> Result<u64> {
        let table = Table::named(T::TABLE)?;
        let rows = self.rows_where(table, condition, params)?;
        for row in &rows {
            self.write_row(table, Some(row), None)?;
        }
        Ok(rows.len() as u64)
    }

    pub(crate) fn write_row(
        &self,
        table: &'static Table,
        before: Option<&[Value]>,
        after: Option<&[Value]>,
    ) -> Result<()> {
        if before == after {
            return Ok(());
        }
        self.store_row(table, before, after)?;
        self.capture.borrow_mut().push(table, before, after)?;
        (table.follow)(self, before, after)
    }

    /// The statement alone, with the columns that are worked out from the others.
    pub(crate) fn store_row(
        &self,
        table: &Table,
        before: Option<&[Value]>,
        after: Option<&[Value]>,
    ) -> Result<()> {
        let derived = after.map(table.derived).transpose()?;
        let logged = table.columns.iter().copied().zip(after.unwrap_or_default());
        let (columns, mut params): (Vec<_>, Vec<_>) = logged
            .enumerate()
            .filter(|(place, (_, value))| before.is_none_or(|row| row[*place] != **value))
            .map(|(_, (column, value))| (column, value.borrowed()))
            .chain(derived.into_iter().flatten())
            .unzip();

        let name = table.name;
        if name == Decision::TABLE {
            self.renew_decisions_version();
        }
        let sql = match (before, after) {
            (None, _) => insert_sql(name, &columns),
            (Some(row), None) => {
                format!(
                    "DELETE FROM {name} WHERE {}",
                    table.finding(row, &mut params)
                )
            }
            (Some(_), Some(_)) if columns.is_empty() => return Ok(()),
            (Some(row), Some(_)) => {
                let pairs = columns.iter().zip(1..);
                let pairs = pairs.map(|(column, place)| format!("{column} = ?{place}"));
                let pairs = pairs.collect::<Vec<_>>().join(", ");
                let found = table.finding(row, &mut params);
                format!("UPDATE {name} SET {pairs} WHERE {found}")
            }
        };
        self.send(&sql, &params)
    }
}

impl Reader<'_> {
    /// The row that has the key of `like`.
    pub(crate) fn stored_row(&self, table: &Table, like: &[Value]) -> Result<Option<Values>> {
        let mut params = Vec::new();
        let found = table.finding(like, &mut params);
        let sql = format!("{} WHERE {found}", select_logged(table));
        let mut rows = self.rows(&sql, &params, |row| values_of(row, table.columns.len()))?;
        Ok(rows.pop())
    }

    /// In the table's order.
    pub(crate) fn rows_where(
        &self,
        table: &Table,
        condition: &str,
        params: &[Value],
    ) -> Result<Vec<Values>> {
        let (select, order) = (select_logged(table), table.order());
        let sql = format!("{select} WHERE {condition} ORDER BY {order}");
        self.rows(&sql, params, |row| values_of(row, table.columns.len()))
    }
}

pub(crate) fn select_logged(table: &Table) -> String {
    format!("SELECT {} FROM {}", table.columns.join(", "), table.name)
}
