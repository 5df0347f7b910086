//! Finding a project, and opening its store.

mod caller;
mod config;
mod ignoring;
mod layout;
pub mod locate;
mod location;
pub mod log_copy;
pub mod snapshots;
mod untracked;

use std::path::{Path, PathBuf};

use cleo_store::{Store, Writer};

pub use caller::Caller;
pub use cleo_model::paths::FOLDER;
pub use config::{Config, Share};
pub(crate) use ignoring::ignore_store;
pub use layout::{Layout, MAIN_WORKTREE_NOTE};
pub use location::Location;
pub(crate) use untracked::require_own_folder;

use self::log_copy::LogCopy;
use crate::prelude::*;
pub(crate) use crate::system::passwords::URL_VARIABLE;

/// The tracked file that `cleo sync` keeps.
pub const RECORDS_FILE: &str = ".cleo/records.jsonl";

#[derive(Clone, Debug)]
pub struct Project {
    /// The caller's worktree: files are read and written here.
    pub root: PathBuf,
    pub config: Config,
    pub location: Location,
}

impl Project {
    pub fn find(start: &Path) -> Result<Self> {
        let layout = Layout::around(start)?;
        match layout.config_file() {
            Some(file) => Self::new(&layout, Config::read(&file)?),
            None => Err(Code::ConfigError
                .because(format!("{} is not in a cleo project", start.display()))
                .fix(way_back(
                    &layout.store_file(),
                    "run `cleo init` in the repository, or name the project with -C",
                ))),
        }
    }

    pub(crate) fn new(layout: &Layout, config: Config) -> Result<Self> {
        Ok(Self {
            root: layout.root.clone(),
            location: Location::in_effect(layout, &config)?,
            config,
        })
    }

    pub fn store_file(&self) -> Option<&Path> {
        match &self.location {
            Location::File(file) => Some(file),
            _ => None,
        }
    }

    /// Whether there is a store, or a copy of its log to make it from.
    pub(crate) fn has_store(&self) -> bool {
        let has_copy = |file| LogCopy::find(file, Some(self.config.project_id)).is_some();
        (self.store_file()).is_none_or(|file| file.exists() || has_copy(file))
    }

    /// Makes the store again if it was deleted, and says so.
    pub(crate) fn bring_back_store(&self) -> Result<Option<String>> {
        match self.store_file().filter(|file| !file.exists()) {
            Some(file) => log_copy::bring_back(file, Some(self.config.project_id)),
            None => Ok(None),
        }
    }

    pub fn open_store(&self) -> Result<Store> {
        self.open_with(Store::open_file)
    }

    /// From another project, which must not change the store or wait for it.
    pub fn open_store_as_visitor(&self) -> Result<Store> {
        self.open_with(Store::open_file_read_only)
    }

    fn open_with(&self, open_file: fn(&Path) -> Result<Store>) -> Result<Store> {
        match &self.location {
            Location::File(file) if file.exists() => {
                untracked::require_own_store(file)?;
                open_file(file)
            }
            Location::File(file) => Err(Code::ConfigError
                .because(format!("the store {} is missing", file.display()))
                .fix(way_back(
                    file,
                    "run `cleo init`, which rebuilds the decisions from their files",
                ))),
            Location::Server(address) => Store::open_server(address, self.config.project_id),
            Location::Scratch => Store::in_memory(),
        }
    }

    pub fn read<'a>(&self, store: &'a Store) -> Result<Reader<'a>> {
        let db = store.read()?;
        self.check_identity(&db)?;
        if !db.needs_upgrade()? {
            return Ok(db);
        }
        drop(db);
        self.upgraded(store)?.commit()?;
        store.read()
    }

    pub(crate) fn write<'a>(&self, store: &'a Store) -> Result<Writer<'a>> {
        let db = self.upgraded(store)?;
        left_behind(&db)?.map_or(Ok(db), Err)
    }

    fn upgraded<'a>(&self, store: &'a Store) -> Result<Writer<'a>> {
        let db = store.write(&|old| {
            self.check_identity(old)?;
            snapshots::take_before_upgrade(self, old)
                .map_err(|error| error.within("the store was not upgraded"))
        })?;
        self.check_identity(&db)?;
        Ok(db)
    }

    pub fn check_identity(&self, db: &Reader) -> Result<()> {
        let wanted = self.config.project_id;
        let cause = match db.project_id()? {
            Some(found) if found == wanted => return Ok(()),
            Some(found) => {
                format!("belongs to the project {found}, but {FOLDER}/config.toml names {wanted}")
            }
            None if self.store_file().is_none() => format!("does not hold the project {wanted}"),
            None => "holds no cleo project".to_owned(),
        };
        let otherwise = "put the right project_id back in the config, or move the store away and run `cleo init`";
        if let (Some(file), Some(found), Some(_)) =
            (self.store_file(), db.project_id()?, &self.config.share)
        {
            let file = file.display();
            return Err(Code::ConfigError.because(format!("the store {file} {cause}, which is shared")).fix(format!(
                "to bring its records along: leave only `project_id = \"{found}\"` in the config, run `cleo export FILE`, restore the config with git, move {file} away, and run `cleo import FILE`"
            )));
        }
        let fix = self.store_file().map_or_else(
            || "check the address; `cleo init` starts the project there, and `cleo store move URL` brings a store that exists".into(),
            |file| way_back(file, otherwise),
        );
        Err(Code::ConfigError
            .because(format!("the store {} {cause}", db.address()))
            .fix(fix))
    }
}

/// Where cleo keeps what belongs to the user and to no project.
pub fn home() -> Result<PathBuf> {
    let named = std::env::var_os("CLEO_HOME").filter(|home| !home.is_empty());
    let home = named
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(FOLDER)));
    home.ok_or_else(|| {
        Code::ConfigError
            .because("there is no home folder")
            .fix("set CLEO_HOME")
    })
}

/// Why this store takes no more writes, if the project has moved out of it.
pub(crate) fn left_behind(db: &Reader) -> Result<Option<Error>> {
    Ok(db.moved_to()?.map(|place| {
        Code::ConfigError
            .because(format!(
                "the project has moved to {place}, and {} is only an old copy",
                db.address()
            ))
            .fix(format!(
                "pull the commit that records the move, or correct database_url in {FOLDER}/config.toml; {URL_VARIABLE} wins over it"
            ))
    }))
}

fn way_back(store_file: &Path, otherwise: &str) -> String {
    if LogCopy::find(store_file, None).is_some() && !store_file.exists() {
        return "run `cleo init`, which brings back the store that stood here from the copy of its log".into();
    }
    match snapshots::newest(store_file) {
        Some(snapshot) => {
            format!(
                "a person can bring back the snapshot {} with `cleo restore`; or {otherwise}",
                snapshot.display()
            )
        }
        None => otherwise.to_owned(),
    }
}
