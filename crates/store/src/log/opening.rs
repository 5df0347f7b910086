//! The first entry of a store that is older than the log: all that it held, its journal included.

use cleo_model::Result;

use super::change::Change;
use super::{Author, Draft, Item, LogEntry};
use crate::table::values_of;
use crate::tables::TABLES;
use crate::transaction::Writer;
use crate::write::select_logged;

const OPENING: &str = "store.upgrade";

impl LogEntry {
    pub fn is_opening(&self) -> bool {
        self.operation.as_deref() == Some(OPENING)
    }
}

impl Writer<'_> {
    pub(crate) fn open_log(&self) -> Result<()> {
        let mut draft = Draft::new(Author {
            operation: Some(OPENING.into()),
            ..Author::default()
        });
        for table in TABLES {
            let (select, logged, order) = (select_logged(table), table.logged, table.order());
            let sql = format!("{select} WHERE {logged} ORDER BY {order}");
            self.engine.query(&sql, &[], &mut |row| {
                let values = values_of(row, table.columns.len())?;
                draft.add(&Item::Change(Change::between(table, None, Some(values))));
                Ok(())
            })?;
            draft.store_full_parts(self)?;
        }
        draft.finish(self)
    }
}
