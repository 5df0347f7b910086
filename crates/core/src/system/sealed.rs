//! Caches in a worktree, which are believed only in the very file that cleo wrote.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use cleo_model::digest;

use super::files;

const SEAL_BYTES: usize = 64;

/// What was written for this key.
pub fn read(file: &Path, key: &str) -> Option<Vec<u8>> {
    let (mut file, length) = open(file, key)?;
    let mut bytes = vec![0; length];
    file.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

/// The file at its start, and the length of what was written for this key.
pub fn open(file: &Path, key: &str) -> Option<(File, usize)> {
    file.symlink_metadata().ok().filter(Metadata::is_file)?;
    let mut file = File::open(file).ok()?;
    let found = file.metadata().ok()?;
    let length = usize::try_from(found.len()).ok()?.checked_sub(SEAL_BYTES)?;
    let mut last = [0; SEAL_BYTES];
    file.seek(SeekFrom::Start(length as u64)).ok()?;
    file.read_exact(&mut last).ok()?;
    file.rewind().ok()?;
    (last == *seal(key, length, &found).as_bytes()).then_some((file, length))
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
