//! Files that are whole or absent, never half written.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use cleo_model::{Error, Result};
use tempfile::NamedTempFile;

/// Replaces the file, keeping its permissions and any symbolic link to it.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let written = draft(&target, content).and_then(|draft| {
        if let Ok(existing) = fs::metadata(&target) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft
            .persist(&target)
            .map(drop)
            .map_err(|cause| cause.error)
    });
    written.map_err(|cause| Error::file("write", path, cause))
}

/// Leaves an existing file alone, and says whether it made one.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    if path.exists() {
        return Ok(false);
    }
    match draft(path, content)
        .and_then(|draft| draft.persist_noclobber(path).map_err(|cause| cause.error))
    {
        Ok(_) => Ok(true),
        Err(_) if path.exists() => Ok(false),
        Err(cause) => Err(Error::file("create", path, cause)),
    }
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            Err(Error::file("remove", path, cause))
        }
        _ => Ok(()),
    }
}

/// The names in a folder, in order; none if it cannot be read.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort();
    names
}

fn draft(path: &Path, content: &[u8]) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;

    // Opened like any other file, so that the user's umask decides who may read it.
    let mut draft =
        tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
