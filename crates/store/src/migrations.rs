//! Versioned changes of the schema. A released one is never edited; a new one is appended.

use cleo_model::evidence::EvidenceBundle;
use cleo_model::journal::Entry;
use cleo_model::{Code, Result};

use crate::column::get;
use crate::engine::Value;
use crate::record::Record;
use crate::transaction::{Reader, Writer};

const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/001_decisions.sql"),
    include_str!("../migrations/002_work.sql"),
    include_str!("../migrations/003_interchange.sql"),
    include_str!("../migrations/004_legacy.sql"),
    include_str!("../migrations/005_memory.sql"),
    include_str!("../migrations/006_vectors.sql"),
    include_str!("../migrations/007_runs.sql"),
    include_str!("../migrations/008_learning.sql"),
    include_str!("../migrations/009_nexus.sql"),
    include_str!("../migrations/010_indexes.sql"),
    include_str!("../migrations/011_log.sql"),
    include_str!("../migrations/012_knowledge.sql"),
    include_str!("../migrations/013_rules.sql"),
    include_str!("../migrations/014_own_ids.sql"),
    include_str!("../migrations/015_remarks.sql"),
    include_str!("../migrations/016_sharing.sql"),
    include_str!("../migrations/017_clones.sql"),
    include_str!("../migrations/018_ranks.sql"),
];

pub const SCHEMA_VERSION: u32 = MIGRATIONS.len() as u32;

/// A store from before this version has other things in its search index than today's.
const INDEX_VERSION: u32 = 12;
const LOG_VERSION: u32 = 11;
const RANKS_VERSION: u32 = 18;

impl Reader<'_> {
    pub(crate) fn refuse_if_newer(&self) -> Result<()> {
        let version = self.version()?;
        if version <= SCHEMA_VERSION {
            return Ok(());
        }
        let cause = format!(
            "the store {} has schema version {version}, newer than the {SCHEMA_VERSION} that cleo {} knows",
            self.address(),
            env!("CARGO_PKG_VERSION")
        );
        Err(Code::ConfigError
            .because(cause)
            .fix("upgrade cleo; the store was not changed"))
    }
}

impl Writer<'_> {
    /// Applies what is missing, within this transaction: all of it lands or none.
    pub(crate) fn migrate(&self) -> Result<()> {
        let applied = self.version()?;
        self.engine.before_copy()?;
        if applied == 0 {
            self.engine.make_schema()?;
        }
        for (version, migration) in (1..).zip(MIGRATIONS).skip(applied as usize) {
            let words = self.engine.dialect().iter();
            let sql = words.fold(migration.to_string(), |sql, (word, spelling)| {
                sql.replace(word, spelling)
            });
            self.engine
                .script(&sql)
                .map_err(|error| error.within(format!("upgrade to schema version {version}")))?;
            self.set_version(version);
        }
        if (1..LOG_VERSION).contains(&applied) {
            self.fill_derived::<Entry>("event_type = 'task_moved'")?;
            self.fill_derived::<EvidenceBundle>("TRUE")?;
            self.open_log()?;
        }
        if (1..INDEX_VERSION).contains(&applied) {
            self.rebuild_indexes()?;
        } else if (1..RANKS_VERSION).contains(&applied) {
            self.rank_all()?;
        }
        Ok(())
    }

    /// For a new column that is worked out from the others, in a table with a serial `id`.
    fn fill_derived<T: Record>(&self, condition: &str) -> Result<()> {
        let (table, columns) = (T::TABLE, T::COLUMNS.join(", "));
        let sql = format!("SELECT {columns}, id FROM {table} WHERE {condition}");
        let rows = self.rows(&sql, &[], |row| {
            Ok((T::read(row)?.derived(), get::<i64>(row, T::COLUMNS.len())?))
        })?;
        for (derived, id) in rows {
            if let Some((column, value)) = derived.filter(|(_, value)| *value != Value::Null) {
                let sql = format!("UPDATE {table} SET {column} = ?1 WHERE id = ?2");
                self.send(&sql, &[value, Value::Integer(id)])?;
            }
        }
        Ok(())
    }
}
