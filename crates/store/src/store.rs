//! Opening a store, and starting transactions on it.

use std::path::Path;

use cleo_model::paths::DRAFT_PREFIX;
use cleo_model::{Error, Result, Uid};

use crate::column::params;
use crate::copy::Progress;
use crate::engine::postgres::{Postgres, ServerAddress};
use crate::engine::sqlite::{self, Sqlite, beside};
use crate::engine::{Access, Engine};
use crate::migrations::SCHEMA_VERSION;
use crate::transaction::{Reader, Writer};

pub struct Store {
    engine: Box<dyn Engine>,
}

impl Store {
    /// The SQLite store at `path`, which must exist.
    pub fn open_file(path: &Path) -> Result<Self> {
        Ok(Self {
            engine: Box::new(Sqlite::open(path)?),
        })
    }

    /// The same, for [`Self::glance`] alone.
    pub fn open_file_read_only(path: &Path) -> Result<Self> {
        Ok(Self {
            engine: Box::new(Sqlite::open_read_only(path)?),
        })
    }

    /// The project's part of a PostgreSQL database. The first write makes its tables.
    pub fn open_server(address: &ServerAddress, project: Uid) -> Result<Self> {
        Ok(Self {
            engine: Box::new(Postgres::open(address, project)?),
        })
    }

    pub fn in_memory() -> Result<Self> {
        Ok(Self {
            engine: Box::new(Sqlite::create(Path::new(":memory:"))?),
        })
    }

    /// An empty store that spills into a temporary file when it grows, and goes when dropped.
    pub fn scratch() -> Result<Self> {
        Ok(Self {
            engine: Box::new(Sqlite::create(Path::new(""))?),
        })
    }

    /// Makes a SQLite store that holds what `source` holds, and names it `path` only once it is whole.
    /// False means that another process was first.
    pub fn create_file(path: &Path, source: &Reader, progress: Progress) -> Result<bool> {
        let failed = |cause| Error::file("create", path, cause);
        let folder = path.parent().unwrap_or(Path::new("."));
        let scratch = tempfile::Builder::new()
            .prefix("cleo.db-new")
            .tempdir_in(folder)
            .map_err(failed)?;
        let draft = scratch.path().join("cleo.db");

        let store = Self {
            engine: Box::new(Sqlite::create(&draft)?),
        };
        let db = store.write(&|_| Ok(()))?;
        db.replace_with(source, progress)?;
        db.commit()?;
        drop(store);
        Sqlite::open(&draft)?.fold_log()?;

        // Creators take turns, so that none removes the log of a store that another has just made.
        let turn = open_folder(folder).map_err(failed)?;
        turn.lock().map_err(failed)?;
        if path.exists() {
            return Ok(false);
        }
        // SQLite would replay the log of a deleted store into the new one.
        for leftover in ["-wal", "-shm"] {
            let _ = std::fs::remove_file(beside(path, leftover));
        }
        std::fs::rename(&draft, path)
            .and_then(|()| turn.sync_all())
            .map_err(failed)?;
        Ok(true)
    }

    /// Renames a SQLite store that nobody is using, its log included.
    pub fn rename_file(path: &Path, to: &Path) -> Result<()> {
        std::fs::rename(path, to).map_err(|cause| Error::file("rename", path, cause))?;
        let _ = std::fs::rename(beside(path, "-wal"), beside(to, "-wal"));
        Ok(())
    }

    /// A consistent copy of the SQLite store at `path`, made while others go on writing.
    pub fn copy_file(path: &Path, copy: &Path) -> Result<()> {
        let failed = |cause| Error::file("write", copy, cause);
        let folder = copy.parent().unwrap_or(Path::new("."));
        let draft =
            tempfile::NamedTempFile::with_prefix_in(DRAFT_PREFIX, folder).map_err(failed)?;

        let target = draft.path().to_string_lossy().into_owned();
        Sqlite::open(path)?.execute("VACUUM INTO ?1", params![target])?;
        draft.as_file().sync_all().map_err(failed)?;
        draft
            .persist(copy)
            .map(drop)
            .map_err(|cause| failed(cause.error))
    }

    /// Writes one file that needs no log beside it, and names it `path` only once it is whole.
    pub fn back_up(&self, path: &Path, may_replace: bool) -> Result<()> {
        let failed = |cause| Error::file("write", path, cause);
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder).map_err(failed)?;
        let scratch = tempfile::Builder::new()
            .prefix(".cleo-backup")
            .tempdir_in(folder)
            .map_err(failed)?;

        let draft = scratch.path().join("draft");
        let fetched = scratch.path().join("fetched");
        if self.engine.file().is_none() {
            Self::create_file(&fetched, &self.read()?, &|_, _| {})?;
        }
        Self::copy_file(self.engine.file().unwrap_or(&fetched), &draft)?;
        Sqlite::open(&draft)?.mark_as_backup()?;

        let draft = tempfile::TempPath::try_from_path(draft).map_err(failed)?;
        let named = match may_replace {
            true => draft.persist(path),
            false => draft.persist_noclobber(path),
        };
        named.map_err(|cause| failed(cause.error))?;
        open_folder(folder)
            .and_then(|folder| folder.sync_all())
            .map_err(failed)
    }

    /// Whether [`Self::back_up`] wrote this file.
    pub fn is_backup(path: &Path) -> bool {
        sqlite::is_backup(path)
    }

    /// Whether SQLite would take `path` for the store at `store`, or for one of its logs.
    pub fn is_part_of(path: &Path, store: &Path) -> bool {
        let suffixes = ["", "-wal", "-shm", "-journal"];
        suffixes.iter().any(|suffix| beside(store, suffix) == path)
    }

    /// For a process that is about to end. Freeing SQLite's schema is a tenth of a quick command's work.
    pub fn leave(self) {
        if !self.engine.must_be_closed() {
            std::mem::forget(self);
        }
    }

    pub fn address(&self) -> String {
        self.engine.address()
    }

    pub fn read(&self) -> Result<Reader<'_>> {
        self.begin(Access::Read)
    }

    /// Reads, but gives up on a lock within a second.
    pub fn glance(&self) -> Result<Reader<'_>> {
        self.begin(Access::Glance)
    }

    /// Waits for its turn. An older or empty store is brought up to date in the same transaction,
    /// unless `before_upgrade` objects.
    pub fn write(&self, before_upgrade: &dyn Fn(&Reader) -> Result<()>) -> Result<Writer<'_>> {
        let writer = Writer(self.begin(Access::Write)?);
        if writer.needs_upgrade()? {
            before_upgrade(&writer)?;
            writer.migrate()?;
        }
        Ok(writer)
    }

    fn begin(&self, access: Access) -> Result<Reader<'_>> {
        Reader::begin(&*self.engine, access)
    }
}

impl Reader<'_> {
    pub fn needs_upgrade(&self) -> Result<bool> {
        Ok(self.version()? < SCHEMA_VERSION)
    }
}

/// To lock it, and to make a new name in it durable. Windows cannot, so there a file stands in.
fn open_folder(folder: &Path) -> std::io::Result<std::fs::File> {
    match cfg!(windows) {
        true => std::fs::File::create(folder.join("cleo.db-lock")),
        false => std::fs::File::open(folder),
    }
}
