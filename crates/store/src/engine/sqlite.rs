//! SQLite, tuned for many short-lived processes, with full durability.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cleo_model::{Code, Error, Result, Timestamp};
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, params_from_iter};

use super::{Access, Dialect, EachRow, Engine, Row, Value, sqlite_search};
use crate::column::get;

/// A checkpoint costs two more syncs, and a long log costs every open. This is where they balance.
const CHECKPOINT_ABOVE_PAGES: i64 = 60;
/// Only a large write leaves more, and that log is removed.
const MOST_LOG_BYTES: u64 = 1 << 20;

/// A longer one lists ids, so it is seldom run twice, and takes hundreds of bytes for each.
const LONGEST_KEPT_STATEMENT: usize = 8 << 10;

const LOCK_POLL: Duration = Duration::from_millis(2);
const LOCK_PATIENCE: Duration = Duration::from_secs(120);
const VISITORS_PATIENCE: Duration = Duration::from_millis(500);

/// A backup's `application_id`, and where the file's header holds it.
const BACKUP_MARK: [u8; 4] = *b"cleB";
const MARK_OFFSET: usize = 68;

const IF_DAMAGED: &str =
    "if it is damaged, a person can bring back a snapshot or a backup with `cleo restore`";

pub struct Sqlite {
    connection: Connection,
    path: PathBuf,
    /// Of the file that was opened, which may since have been deleted and made again.
    inode: Option<u64>,
    has_written: Cell<bool>,
    /// Those that this transaction has put into the vocabulary.
    pub(super) known_terms: RefCell<HashSet<String>>,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        Self::connect(path, OpenFlags::empty())
    }

    /// For another project's store, which is neither written nor waited for.
    pub fn open_read_only(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags).and_then(|connection| {
            connection
                .busy_timeout(VISITORS_PATIENCE)
                .map(|()| connection)
        });
        Self::on(connection, path)
    }

    pub fn create(path: &Path) -> Result<Self> {
        let sqlite = Self::connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
        sqlite.script("PRAGMA journal_mode = WAL")?;
        Ok(sqlite)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connect = || {
            let mut connection = Connection::open_with_flags(path, flags)?;
            connection.busy_handler(Some(wait_for_turn))?;
            connection.set_prepared_statement_cache_capacity(128);
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, true)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            // Otherwise a statement is planned again for each value that is bound to it.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
            connection.execute_batch("PRAGMA synchronous = FULL")?;
            Ok(connection)
        };
        Self::on(connect(), path)
    }

    fn on(connection: rusqlite::Result<Connection>, path: &Path) -> Result<Self> {
        Ok(Self {
            connection: connection.map_err(|cause| explain(path, cause))?,
            path: path.to_owned(),
            inode: inode(path),
            has_written: Cell::new(false),
            known_terms: RefCell::default(),
        })
    }

    /// Moves all that the log holds into the main file, so that the file can be renamed.
    pub fn fold_log(&self) -> Result<()> {
        self.script("PRAGMA wal_checkpoint(TRUNCATE)")
    }

    /// The write that follows a checkpoint starts the log again, over its old pages. Those sync in
    /// half the time of new ones. The next process would not know of a checkpoint made on leaving.
    fn checkpoint_if_due(&self) -> Result<()> {
        let mut waiting = 0;
        self.query("PRAGMA wal_checkpoint(NOOP)", &[], &mut |row| {
            waiting = get::<i64>(row, 1)? - get::<i64>(row, 2)?;
            Ok(())
        })?;
        if waiting > CHECKPOINT_ABOVE_PAGES {
            self.script("PRAGMA wal_checkpoint(PASSIVE)")?;
        }
        Ok(())
    }

    pub fn mark_as_backup(&self) -> Result<()> {
        let mark = i32::from_be_bytes(BACKUP_MARK);
        self.script(&format!("PRAGMA application_id = {mark}"))
    }

    fn fail(&self, cause: rusqlite::Error) -> Error {
        explain(&self.path, cause)
    }
}

/// By the header alone, since opening somebody's database can leave files beside it.
pub fn is_backup(path: &Path) -> bool {
    let mut header = [0; MARK_OFFSET + BACKUP_MARK.len()];
    path.is_file()
        && std::fs::File::open(path).is_ok_and(|mut file| file.read_exact(&mut header).is_ok())
        && header.starts_with(b"SQLite format 3\0")
        && header.ends_with(&BACKUP_MARK)
}

/// One of the files that SQLite keeps next to a database.
pub fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// None where an open file cannot be replaced.
pub fn inode(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::ino(&path.metadata().ok()?));
    #[cfg(not(unix))]
    return path.metadata().ok().and(None);
}

/// SQLite's own handler sleeps ever longer, so that newcomers overtake whoever has waited most.
fn wait_for_turn(tries: i32) -> bool {
    std::thread::sleep(LOCK_POLL);
    LOCK_POLL * tries.unsigned_abs() < LOCK_PATIENCE
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if self.must_be_closed() {
            // Should this fail, the next writer makes the checkpoint.
            let _ = self
                .connection
                .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}

impl Engine for Sqlite {
    fn address(&self) -> String {
        self.path.display().to_string()
    }

    /// Closing removes a log that a large write has left.
    fn must_be_closed(&self) -> bool {
        let log = beside(&self.path, "-wal");
        self.has_written.get() && log.metadata().is_ok_and(|log| log.len() > MOST_LOG_BYTES)
    }

    fn dialect(&self) -> Dialect {
        &[
            ("{text}", "TEXT"),
            ("{integer}", "INTEGER"),
            ("{real}", "REAL"),
            ("{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT"),
            ("{now}", "(datetime('now'))"),
            ("{clustered}", "WITHOUT ROWID"),
            (
                "{decision_stubs}",
                "number, id, file_path, status, updated_at",
            ),
            ("{governed_paths}", "status, governs_json, id"),
            (
                "{decision_lines}",
                "number, id, title, status, approval_level, approved_by, proposed_by, created_at, accepted_at, date",
            ),
            // Whatever index an older store has, the later word replaces it.
            ("{search_index}", ""),
            ("{search_postings}", sqlite_search::SCHEMA),
        ]
    }

    fn begin(&self, access: Access) -> Result<Timestamp> {
        if access == Access::Write {
            // Nothing depends on it, and the write will meet and report the same fault.
            let _ = self.checkpoint_if_due();
        }
        self.script(match access {
            // A reader seldom wants a page twice, and fresh memory for each costs more than reading it.
            Access::Read | Access::Glance => "PRAGMA cache_size = 64; BEGIN",
            Access::Write => "PRAGMA cache_size = -16000; BEGIN IMMEDIATE",
        })?;
        self.has_written
            .set(self.has_written.get() || access == Access::Write);
        self.known_terms.take();
        Ok(Timestamp::now())
    }

    fn commit(&self) -> Result<()> {
        if inode(&self.path).is_some_and(|now| Some(now) != self.inode) {
            return Err(Code::ConcurrentModification
                .because(format!(
                    "the store {} was replaced while this command ran",
                    self.address()
                ))
                .fix("this change was not stored; run the command again"));
        }
        self.script("COMMIT")
    }

    fn rollback(&self) {
        // After some faults SQLite has rolled back already.
        let _ = self.script("ROLLBACK");
    }

    fn file(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn check_integrity(&self) -> Result<()> {
        let mut faults = Vec::new();
        self.query(
            "SELECT integrity_check FROM pragma_integrity_check
             WHERE integrity_check <> 'ok' AND integrity_check NOT LIKE '%fts5%'
             UNION ALL
             SELECT 'a row of ' || \"table\" || ' refers to none of ' || parent
             FROM pragma_foreign_key_check
             LIMIT 1",
            &[],
            &mut |row| get::<String>(row, 0).map(|fault| faults.push(fault)),
        )?;
        faults.pop().map_or(Ok(()), |fault| {
            Err(Code::FileError
                .because(format!(
                    "the store {} is damaged: {fault:.200}",
                    self.address()
                ))
                .fix(IF_DAMAGED))
        })
    }

    fn has_schema(&self) -> Result<bool> {
        self.connection
            .table_exists(None, "schema_meta")
            .map_err(|cause| self.fail(cause))
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.connection
            .execute_batch(sql)
            .map_err(|cause| self.fail(cause))
    }

    fn execute(&self, sql: &str, params: &[Value]) -> Result<u64> {
        let statement = self.connection.prepare_cached(sql);
        let changed =
            statement.and_then(|mut statement| statement.execute(params_from_iter(params)));
        changed
            .map(|rows| rows as u64)
            .map_err(|cause| self.fail(cause))
    }

    fn query(&self, sql: &str, params: &[Value], each: EachRow) -> Result<()> {
        let fail = |cause| self.fail(cause);
        let mut statement = self.connection.prepare_cached(sql).map_err(fail)?;
        let mut rows = statement.query(params_from_iter(params)).map_err(fail)?;
        while let Some(row) = rows.next().map_err(fail)? {
            each(row)?;
        }
        drop(rows);
        if sql.len() > LONGEST_KEPT_STATEMENT {
            statement.discard();
        }
        Ok(())
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(integer) => ValueRef::Integer(*integer),
            Self::Real(real) => ValueRef::Real(*real),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
        };
        value.to_sql(place)
    }
}

impl Row for rusqlite::Row<'_> {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        Ok(
            match self.get_ref(column).map_err(crate::column::unreadable)? {
                ValueRef::Null => Value::Null,
                ValueRef::Integer(integer) => Value::Integer(integer),
                ValueRef::Real(real) => Value::Real(real),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Value::Text(
                    str::from_utf8(bytes)
                        .map_err(crate::column::unreadable)?
                        .into(),
                ),
            },
        )
    }

    fn names(&self) -> Vec<String> {
        self.as_ref().column_names().map(str::to_owned).collect()
    }
}

fn explain(path: &Path, cause: rusqlite::Error) -> Error {
    use ErrorCode::*;
    let (code, fix) = match cause.sqlite_error_code() {
        Some(DatabaseBusy | DatabaseLocked) => (
            Code::LockTimeout,
            "another writer has held it for two minutes; nothing was changed, so try again",
        ),
        Some(DiskFull | SystemIoFailure) => (
            Code::FileError,
            "check the disk and its free space, then try again",
        ),
        Some(ReadOnly | CannotOpen | PermissionDenied) => (
            Code::FileError,
            "allow writing to its folder; a sandbox must list that folder as writable",
        ),
        Some(ConstraintViolation | TypeMismatch | TooBig) => (Code::ValidationError, IF_DAMAGED),
        _ => (Code::FileError, IF_DAMAGED),
    };
    code.because(format!("the store {} failed: {cause}", path.display()))
        .fix(fix)
}
