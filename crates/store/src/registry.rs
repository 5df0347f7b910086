//! `nexus.db`: one user's registry of projects and library of patterns. Always SQLite.

use std::io::ErrorKind;
use std::path::Path;

use cleo_model::memory::Pattern;
use cleo_model::nexus::{Contribution, Registration};
use cleo_model::{Code, Error, Result};

use crate::column::{columns, params};
use crate::engine::sqlite::Sqlite;
use crate::engine::{Access, Engine};
use crate::record::{Record, insert_sql, record};
use crate::transaction::{Reader, Writer};

const VERSION: u32 = 1;

const SCHEMA: &str = "
CREATE TABLE projects (
  project_id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  root TEXT NOT NULL,
  server TEXT,
  writable INTEGER NOT NULL,
  ended_json TEXT NOT NULL,
  registered_at TEXT NOT NULL,
  removed_at TEXT
);
CREATE UNIQUE INDEX idx_projects_name ON projects(name) WHERE removed_at IS NULL;

CREATE TABLE library (
  gist TEXT NOT NULL,
  project_id TEXT NOT NULL,
  project_name TEXT NOT NULL,
  pattern_json TEXT NOT NULL,
  shared_at TEXT NOT NULL,
  PRIMARY KEY (gist, project_id)
);";

columns!(json: Pattern);

record!(Registration, "projects", {
    project_id,
    name,
    root,
    server,
    writable,
    ended as "ended_json",
    registered_at,
    removed_at,
});

record!(Contribution, "library", {
    gist,
    project_id,
    project_name,
    pattern as "pattern_json",
    shared_at,
});

/// The registry within one transaction. Only [`Registry::change`] keeps what is put into it.
pub struct Registry<'a>(Writer<'a>);

impl Registry<'_> {
    /// A registry that does not exist yet is empty, and is not made.
    pub fn read<T: Default>(path: &Path, read: impl FnOnce(&Registry) -> Result<T>) -> Result<T> {
        if !path.exists() {
            return Ok(T::default());
        }
        let engine = Sqlite::open(path).map_err(as_registrys)?;
        match Registry::begin(&engine, Access::Read)? {
            (_, 0) => Ok(T::default()),
            (registry, _) => read(&registry),
        }
    }

    /// Writers take turns.
    pub fn change<T>(
        path: &Path,
        dry_run: bool,
        change: impl FnOnce(&Registry) -> Result<T>,
    ) -> Result<T> {
        let engine = match dry_run && !path.exists() {
            true => Sqlite::create(Path::new(":memory:"))?,
            false => Sqlite::open(made(path)?).map_err(as_registrys)?,
        };
        let (registry, version) = Registry::begin(&engine, Access::Write)?;
        if version == 0 {
            engine.script(&format!("{SCHEMA} PRAGMA user_version = {VERSION}"))?;
        }
        let changed = change(&registry)?;
        if !dry_run {
            registry.0.commit()?;
        }
        Ok(changed)
    }

    fn begin(engine: &Sqlite, access: Access) -> Result<(Registry<'_>, u32)> {
        let db = Reader::begin(engine, access).map_err(as_registrys)?;
        let version = db.value("PRAGMA user_version", &[])?.unwrap_or(0);
        if version > VERSION {
            return Err(Code::ConfigError
                .because(format!("a newer cleo wrote {}", engine.address()))
                .fix("upgrade cleo; the registry was not changed"));
        }
        Ok((Registry(Writer(db)), version))
    }

    pub fn now(&self) -> cleo_model::Timestamp {
        self.0.now()
    }

    /// By name, with those that were removed.
    pub fn registrations(&self) -> Result<Vec<Registration>> {
        self.0.select("ORDER BY name", &[])
    }

    pub fn put(&self, registration: &Registration) -> Result<()> {
        let sql = "DELETE FROM projects WHERE project_id = ?1";
        self.0.send(sql, params![registration.project_id])?;
        self.insert(registration)
    }

    /// Those of one pattern together, the oldest first.
    pub fn contributions(&self) -> Result<Vec<Contribution>> {
        self.0.select("ORDER BY gist, shared_at, project_id", &[])
    }

    /// Replaces the same project's earlier copy.
    pub fn contribute(&self, copy: &Contribution) -> Result<()> {
        let sql = "DELETE FROM library WHERE gist = ?1 AND project_id = ?2";
        self.0.send(sql, params![copy.gist, copy.project_id])?;
        self.insert(copy)
    }

    /// The registry has no log.
    fn insert<T: Record>(&self, record: &T) -> Result<()> {
        (self.0).send(&insert_sql(T::TABLE, T::COLUMNS), &record.values())
    }
}

/// An empty file is an empty database. It keeps SQLite's rollback journal,
/// since a switch to the write-ahead log fails when several first users try it at once.
fn made(path: &Path) -> Result<&Path> {
    let folder = path.parent().unwrap_or(Path::new("."));
    match std::fs::create_dir_all(folder).and_then(|()| std::fs::File::create_new(path)) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
            Err(Error::file("create", path, cause))
        }
        _ => Ok(path),
    }
}

/// The engine's advice is about a project's store, which has snapshots.
fn as_registrys(error: Error) -> Error {
    match error.code {
        Code::FileError => error.fix(
            "allow reading and writing it; if it is damaged, move it away and register the projects again",
        ),
        _ => error,
    }
}
