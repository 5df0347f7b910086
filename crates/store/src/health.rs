//! What can be wrong with a store itself.

use cleo_model::Result;

use crate::store::Store;
use crate::transaction::Reader;

impl Reader<'_> {
    /// Fails if a table is gone or the engine finds damage. The search index is left out,
    /// since it can be rebuilt. The store must be up to date.
    pub fn check_soundness(&self) -> Result<()> {
        for table in tables_of_records()? {
            self.rows(&format!("SELECT 1 FROM {table} LIMIT 1"), &[], |_| Ok(()))?;
        }
        self.engine.check_integrity()
    }
}

/// Those that the migrations make.
pub(crate) fn tables_of_records() -> Result<Vec<String>> {
    let model = Store::in_memory()?;
    let db = model.write(&|_| Ok(()))?;
    db.column(
        "SELECT name FROM sqlite_master
         WHERE type = 'table' AND name NOT GLOB 'search_*' AND name NOT GLOB 'sqlite_*'",
        &[],
    )
}
