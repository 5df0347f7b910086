//! Caches in a worktree, which are believed only in the very file that cleo wrote.

use std::fs::{self, Metadata};
use std::io::Write;
use std::path::Path;

use cleo_model::digest;

use super::files;

const SEAL_BYTES: usize = 64;

/// What was written for this key.
pub fn read(file: &Path, key: &str) -> Option<Vec<u8>> {
    let found = file.symlink_metadata().ok().filter(Metadata::is_file)?;
    let mut bytes = fs::read(file).ok()?;
    let length = bytes.len().checked_sub(SEAL_BYTES)?;
    let is_current = bytes[length..] == *seal(key, length, &found).as_bytes();
    bytes.truncate(length);
    is_current.then_some(bytes)
}

/// Where it cannot be written, or git would not ignore it, the work is done again next time.
pub fn write(file: &Path, key: &str, content: &[u8]) {
    let write = || {
        file.with_file_name(".gitignore").metadata().ok()?;
        let mut draft = tempfile::Builder::new();
        let mut draft = draft.prefix("cleo.db.").tempfile_in(file.parent()?).ok()?;
        draft.write_all(content).ok()?;
        let written = draft.as_file().metadata().ok()?;
        let seal = seal(key, content.len(), &written);
        draft.write_all(seal.as_bytes()).ok()?;
        let time = written.modified().ok()?;
        draft.as_file().set_modified(time).ok()?;
        draft.persist(file).ok()
    };
    write();
}

/// It stands last, so a file that was cut short has none. It covers the file's time and inode,
/// which git does not carry, so a file that somebody committed has none that fits.
fn seal(key: &str, length: usize, file: &Metadata) -> String {
    let (_, time, inode) = files::fingerprint(file);
    digest::of_fields([key, &format!("{length} {time:?} {inode}")])
}
