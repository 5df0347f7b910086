//! Files that are whole or absent, never half written.

use std::fs;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::time::SystemTime;

use cleo_model::paths::{DRAFT_PREFIX, FOLDER};
use cleo_model::{Code, Error, Result};
use tempfile::{NamedTempFile, TempDir};

/// An agent's sandbox may let it write only in its worktree, so this can be there, under a name that git ignores.
pub fn scratch_folder(root: &Path) -> Result<TempDir> {
    tempfile::tempdir().or_else(|cause| {
        TempDir::with_prefix_in("cleo.db-scratch", root.join(FOLDER))
            .map_err(|_| Error::file("create", &std::env::temp_dir(), cause))
    })
}

/// The same for one file, which has no name.
pub fn scratch_file(root: &Path) -> Result<fs::File> {
    tempfile::tempfile().or_else(|cause| {
        tempfile::tempfile_in(root.join(FOLDER))
            .map_err(|_| Error::file("create a file in", &std::env::temp_dir(), cause))
    })
}

/// Replaces the file, keeping its permissions and any symbolic link to it.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, |out| {
        out.write_all(content)
            .map_err(|cause| Error::file("write", path, cause))
    })
}

/// The same for content that is too large to hold.
pub fn write_with<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    clear_drafts(folder_of(path));
    replace(path, fill)
}

fn replace<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let failed = |cause| Error::file("write", path, cause);
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let _drafting = drafting_in(folder_of(&target)).map_err(failed)?;
    let mut out = BufWriter::new(empty_draft(&target).map_err(failed)?);
    let filled = fill(&mut out)?;

    let draft = out
        .into_inner()
        .map_err(|cause| failed(cause.into_error()))?;
    if let Ok(existing) = fs::metadata(&target) {
        let permissions = existing.permissions();
        draft
            .as_file()
            .set_permissions(permissions)
            .map_err(failed)?;
    }
    draft.as_file().sync_all().map_err(failed)?;
    draft
        .persist(&target)
        .map_err(|cause| failed(cause.error))?;
    Ok(filled)
}

/// Leaves an existing file alone, and says whether it made one.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    if path.exists() {
        return Ok(false);
    }
    match write_new(path, content) {
        Ok(()) => Ok(true),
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

/// A file that is to become a backup once its content is stored. Paths are from the project root.
pub struct Retirement {
    path: String,
    pub backup: String,
    as_planned: (u64, SystemTime),
}

impl Retirement {
    /// The backup is `NAME.bak` or, where that is taken, `NAME.2.bak` and so on.
    pub fn plan(root: &Path, path: &str) -> Result<Self> {
        let mut backup = format!("{path}.bak");
        for count in 2.. {
            if root.join(&backup).symlink_metadata().is_err() {
                break;
            }
            backup = format!("{path}.{count}.bak");
        }
        Ok(Self {
            path: path.to_owned(),
            backup,
            as_planned: size_and_time(&root.join(path))?,
        })
    }

    /// Refuses if the file was written to meanwhile, since the new part would pass for stored.
    pub fn carry_out(&self, root: &Path) -> Result<()> {
        let (file, backup) = (root.join(&self.path), root.join(&self.backup));
        if size_and_time(&file)? != self.as_planned || backup.symlink_metadata().is_ok() {
            let cause = format!(
                "{} changed while it was read, and keeps its name",
                self.path
            );
            return Err(Code::ConcurrentModification.because(cause));
        }
        fs::rename(&file, backup).map_err(|cause| Error::file("rename", &file, cause))
    }
}

fn size_and_time(path: &Path) -> Result<(u64, SystemTime)> {
    let found = fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    found.map_err(|cause| Error::file("read", path, cause))
}

/// Differs once a file has been written or replaced.
pub fn fingerprint(file: &fs::Metadata) -> (u64, Option<SystemTime>, u64) {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    let inode = 0;
    (file.len(), file.modified().ok(), inode)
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

/// Makes the folder, and keeps [`clear_drafts`] out of it until the result is dropped.
pub fn drafting_in(folder: &Path) -> std::io::Result<Option<fs::File>> {
    fs::create_dir_all(folder)?;
    // Where a folder cannot be locked, nothing is cleared either.
    let handle = fs::File::open(folder).ok();
    Ok(handle.filter(|handle| handle.lock_shared().is_ok()))
}

/// Removes the drafts that killed writers left, unless a writer is at work in the folder.
pub fn clear_drafts(folder: &Path) {
    if let Ok(handle) = fs::File::open(folder)
        && handle.try_lock().is_ok()
    {
        for name in names_in(folder) {
            if name.starts_with(DRAFT_PREFIX) {
                let _ = fs::remove_file(folder.join(name));
            }
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|folder| folder != &Path::new(""));
    folder.unwrap_or(Path::new("."))
}

fn empty_draft(path: &Path) -> std::io::Result<NamedTempFile> {
    // Opened like any other file, so that the user's umask decides who may read it.
    tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .make_in(folder_of(path), |draft| fs::File::create_new(draft))
}

fn write_new(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let _drafting = drafting_in(folder_of(path))?;
    let mut draft = empty_draft(path)?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(path)?;
    Ok(())
}
