//! Copying a whole store into another, whichever engines they have.

use cleo_model::Result;

use crate::log::LogEntry;
use crate::meta::Setting;
use crate::record::{Record, insert_sql};
use crate::tables::TABLES;
use crate::transaction::{Reader, Writer};

/// Hears of each table that has been copied, and how many rows it has.
pub type Progress<'a> = &'a dyn Fn(&str, u64);

impl Writer<'_> {
    /// Makes this store hold what `source` holds, and nothing else. Both must be up to date.
    pub fn replace_with(&self, source: &Reader, progress: Progress) -> Result<()> {
        source.seal()?;
        source.engine.before_copy()?;
        self.engine.before_copy()?;
        let tables = || (TABLES.iter().map(|table| table.name)).chain([LogEntry::TABLE]);
        for table in tables().rev() {
            self.send(&format!("DELETE FROM {table}"), &[])?;
        }
        self.capture.borrow_mut().forget();

        for table in tables().filter(|table| *table != Setting::TABLE) {
            progress(table, self.copy_table(source, table)?);
        }
        self.engine.after_copy()?;
        self.replace_meta_with(source);
        self.rebuild_indexes()
    }

    fn copy_table(&self, source: &Reader, table: &str) -> Result<u64> {
        let (mut insert, mut rows) = (None, 0);
        source
            .engine
            .query(&format!("SELECT * FROM {table}"), &[], &mut |row| {
                let (sql, width) = insert.get_or_insert_with(|| {
                    let names = row.names();
                    let names: Vec<_> = names.iter().map(String::as_str).collect();
                    (insert_sql(table, &names), names.len())
                });
                let values: Result<Vec<_>> = (0..*width).map(|column| row.value(column)).collect();
                rows += 1;
                self.send(sql, &values?)
            })?;
        Ok(rows)
    }
}
