//! Copies of a SQLite store, kept outside the clone, where `git clean -x` cannot reach.

use std::path::{Path, PathBuf};

use cleo_model::digest;
use cleo_store::Store;

use super::Project;
use super::log_copy::LogCopy;
use crate::prelude::*;
use crate::system::files;

pub(super) const KEPT: usize = 5;

/// By the store's path and not the project's id, since the config may be deleted with the store.
pub fn folder(store_file: &Path) -> Option<PathBuf> {
    let home = super::home().ok()?;

    let clone = store_file
        .ancestors()
        .nth(2)?
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let place = digest::of_bytes(store_file.as_os_str().as_encoded_bytes());
    Some(home.join("snapshots").join(format!("{clone}-{place:.12}")))
}

pub fn folder_or_refuse(store_file: &Path) -> Result<PathBuf> {
    folder(store_file).ok_or_else(|| {
        Code::ConfigError
            .because("there is no home folder")
            .fix("set CLEO_HOME")
    })
}

/// A name that sorts after those in the folder: by its time, even if the clock has stepped back.
pub fn name(db: &Reader, folder: &Path, label: &str) -> String {
    let just_after = |name: &String| {
        let time: Timestamp = name.split_inclusive('Z').next()?.parse().ok()?;
        Some(Timestamp::from_millis(time.millis() + 1))
    };
    let names = files::names_in(folder);
    let time = names.iter().filter_map(just_after).fold(db.now(), Ord::max);
    format!("{}-{label}.db", time.to_string().replace(':', ""))
}

pub fn newest(store_file: &Path) -> Option<PathBuf> {
    let folder = folder(store_file)?;
    let names = files::names_in(&folder);
    Some(folder.join(names.iter().rfind(|name| name.ends_with(".db"))?))
}

/// A store on a server is the server's to back up.
pub fn take(project: &Project, store: &Store) -> Result<()> {
    (project.store_file()).map_or(Ok(()), |file| take_of_file(file, &store.read()?))
}

/// Where the home folder cannot be written, as in a sandbox, the copy goes beside the store.
pub(super) fn take_before_upgrade(project: &Project, db: &Reader) -> Result<()> {
    project.store_file().map_or(Ok(()), |file| {
        let beside = || Store::copy_file(file, &file.with_file_name("cleo.db-before-upgrade"));
        take_of_file(file, db).or_else(|_| beside())
    })
}

/// Of what is committed.
pub(super) fn take_of_file(file: &Path, db: &Reader) -> Result<()> {
    let folder = folder_or_refuse(file)?;
    files::clear_drafts(&folder);
    let _drafting =
        files::drafting_in(&folder).map_err(|cause| Error::file("create", &folder, cause))?;

    // Only this store's own snapshots make way, never those of a store that it replaced.
    let origin = format!("{:.8}", digest::of_bytes(db.origin()?.as_bytes()));
    Store::copy_file(file, &folder.join(name(db, &folder, &origin)))?;

    let ending = format!("-{origin}.db");
    let names = files::names_in(&folder);
    let mut old = names
        .iter()
        .rev()
        .filter(|name| name.ends_with(&ending))
        .skip(KEPT);
    old.try_for_each(|name| files::remove(&folder.join(name)))
}

/// Keeps what a store holds in a file beside `store_file`, before something replaces it.
pub fn keep_replaced(db: &Reader, store_file: &Path) -> Result<PathBuf> {
    let name = format!(
        "cleo.db-replaced-{}-{:.8}",
        db.now().date(),
        db.head()?.hash
    );
    let kept = store_file.with_file_name(name);
    Store::create_file(&kept, db, &|_, _| {})?;
    Ok(kept)
}

/// A snapshot opened through a scratch copy, so that reading it can neither upgrade nor change it.
pub struct Opened {
    pub store: Store,
    pub scratch: tempfile::TempDir,
}

/// A backup, a snapshot or a copy of the log, brought up to this version's schema.
pub fn open(root: &Path, snapshot: &Path) -> Result<Opened> {
    let unusable = |code: Code, what: &str| {
        code.because(format!("{} {what}", snapshot.display()))
            .fix("name a file that `cleo backup` wrote; without one, `cleo restore` takes the newest snapshot")
    };
    let file = std::fs::metadata(snapshot).map_err(|cause| Error::file("read", snapshot, cause))?;
    if !file.is_file() {
        return Err(unusable(Code::FileError, "is not a file"));
    }

    let scratch = files::scratch_folder(root)?;
    let copy = scratch.path().join("cleo.db");
    if LogCopy::is_at(snapshot) {
        let (file, empty) = (snapshot.to_owned(), Store::scratch()?);
        let replay = LogCopy { file }.replay(&empty)?;
        Store::create_file(&copy, replay.tables()?, &|_, _| {})?;
    } else {
        Store::copy_file(snapshot, &copy).map_err(|error| {
            let cause = error.message.rsplit(": ").next().unwrap_or_default();
            unusable(error.code, &format!("cannot be read as a backup: {cause}"))
        })?;
    }

    let store = Store::open_file(&copy)?;
    let by_its_name = |mut error: Error| {
        let (copy, snapshot) = (copy.to_string_lossy(), snapshot.to_string_lossy());
        error.message = error.message.replace(&*copy, &snapshot);
        error
    };
    if store.read().map_err(by_its_name)?.project_id()?.is_none() {
        return Err(unusable(
            Code::ValidationError,
            "is not a backup or a snapshot of a cleo store",
        ));
    }
    let db = store.write(&|_| Ok(())).map_err(by_its_name)?;
    db.set_moved_to(None)?;
    db.commit()?;
    Ok(Opened { store, scratch })
}

/// A copy to try things on.
pub fn scratch_copy(root: &Path, db: &Reader) -> Result<Opened> {
    let scratch = files::scratch_folder(root)?;
    let copy = scratch.path().join("cleo.db");
    Store::create_file(&copy, db, &|_, _| {})?;
    let store = Store::open_file(&copy)?;
    Ok(Opened { store, scratch })
}
