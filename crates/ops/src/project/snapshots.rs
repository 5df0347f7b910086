//! Copies of a SQLite store, kept outside the clone, where `git clean -x` cannot reach.

use std::path::{Path, PathBuf};

use cleo_model::digest;
use cleo_store::Store;

use super::Project;
use crate::prelude::*;
use crate::system::files;

const KEPT: usize = 5;

/// By the store's path and not the project's id, since the config may be deleted with the store.
pub fn folder(store_file: &Path) -> Option<PathBuf> {
    let named = std::env::var_os("CLEO_HOME")
        .filter(|home| !home.is_empty())
        .map(PathBuf::from);
    let home = named.or_else(|| Some(std::env::home_dir()?.join(super::FOLDER)))?;

    let clone = store_file
        .ancestors()
        .nth(2)?
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let place = digest::of_bytes(store_file.as_os_str().as_encoded_bytes());
    Some(home.join("snapshots").join(format!("{clone}-{place:.12}")))
}

pub fn newest(store_file: &Path) -> Option<PathBuf> {
    let folder = folder(store_file)?;
    let names = files::names_in(&folder);
    Some(folder.join(names.iter().rfind(|name| name.ends_with(".db"))?))
}

pub fn take(project: &Project, store: &Store) -> Result<()> {
    take_of(project, &store.read()?)
}

/// Of what is committed. A store on a server is the server's to back up.
pub fn take_of(project: &Project, db: &Reader) -> Result<()> {
    let Some(file) = project.store_file() else {
        return Ok(());
    };
    let folder = folder(file).ok_or_else(|| {
        Code::ConfigError
            .because("there is no home folder")
            .fix("set CLEO_HOME")
    })?;
    std::fs::create_dir_all(&folder).map_err(|cause| Error::file("create", &folder, cause))?;

    // Only this store's own snapshots make way, never those of a store that it replaced.
    let ending = format!("-{:.8}.db", digest::of_bytes(db.origin()?.as_bytes()));
    let taken = db.now().to_string().replace(':', "");
    Store::copy_file(file, &folder.join(format!("{taken}{ending}")))?;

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

pub fn open(snapshot: &Path) -> Result<Opened> {
    let scratch =
        tempfile::tempdir().map_err(|cause| Error::file("create", &std::env::temp_dir(), cause))?;
    std::fs::metadata(snapshot).map_err(|cause| Error::file("read", snapshot, cause))?;
    let copy = scratch.path().join("cleo.db");
    Store::copy_file(snapshot, &copy)?;

    let store = Store::open_file(&copy)?;
    if store.read()?.project_id()?.is_none() {
        return Err(Code::ValidationError
            .because(format!(
                "{} is not a snapshot of a cleo store",
                snapshot.display()
            ))
            .fix("`cleo restore` without a file takes the newest snapshot"));
    }
    let db = store.write(&|_| Ok(()))?;
    db.set_moved_to(None);
    db.commit()?;
    Ok(Opened { store, scratch })
}
