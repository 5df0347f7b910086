//! A copy of a SQLite store's log, kept beside its snapshots, from which a deleted store comes back.
//!
//! It has one entry on each line. It guards against deletion, not against a power cut, so it is
//! not synced: whatever it lacks, the next command adds.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use cleo_model::digest;
use cleo_model::journal::Head;
use cleo_store::{LogEntry, Replay, Store};

use super::{Project, snapshots};
use crate::prelude::*;
use crate::system::files;

/// A line ends with its `seq` and `hash`, which take fewer bytes than this.
const ENDING_BYTES: u64 = 128;

pub struct LogCopy {
    pub file: PathBuf,
}

impl LogCopy {
    fn at(store_file: &Path, project: Uid) -> Option<Self> {
        let file = snapshots::folder(store_file)?.join(format!("log-{project}.jsonl"));
        Some(Self { file })
    }

    fn of(project: &Project) -> Option<Self> {
        Self::at(project.store_file()?, project.config.project_id)
    }

    /// The copy of the store that stood in this clone, wherever the clone was then.
    /// Without the project's id, only the clone's own note counts: another project may have had the path.
    pub fn find(store_file: &Path, project: Option<Uid>) -> Option<Self> {
        let noted = Note::of(store_file).and_then(|note| note.read());
        let by_path = project.and_then(|project| Self::at(store_file, project));
        let wanted = by_path.as_ref().map(|copy| copy.file.file_name());
        let noted = noted.filter(|copy| wanted.is_none_or(|name| name == copy.file.file_name()));

        let is_filled = |copy: &Self| copy.file.metadata().is_ok_and(|file| file.len() > 0);
        match (noted.filter(is_filled), by_path.filter(is_filled)) {
            // The note is out of date if git's folder could not be written after a move.
            (Some(noted), Some(by_path)) if by_path.continues(&noted) => Some(by_path),
            (noted, by_path) => noted.or(by_path),
        }
    }

    fn continues(&self, earlier: &Self) -> bool {
        let (head, mut has_passed) = (earlier.head(), false);
        let passing = self.each_entry(&mut |entry| {
            has_passed |= Some(entry.head()) == head;
            Ok(())
        });
        passing.is_ok() && has_passed
    }

    /// None if the last line is not whole.
    pub fn head(&self) -> Option<Head> {
        let Ok(mut file) = File::open(&self.file) else {
            return Some(Head::default());
        };
        let length = file.metadata().ok()?.len();
        if length == 0 {
            return Some(Head::default());
        }
        let mut ending = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(ENDING_BYTES)))
            .and_then(|_| file.read_to_end(&mut ending))
            .ok()?;
        let ending = String::from_utf8_lossy(&ending);
        let (_, fields) = ending.strip_suffix("\"}\n")?.rsplit_once("\"seq\":")?;
        let (seq, hash) = fields.split_once(",\"hash\":\"")?;
        Some(Head {
            seq: seq.parse().ok()?,
            hash: hash.to_owned(),
        })
    }

    pub fn replay<'a>(&self, scratch: &'a Store) -> Result<Replay<'a>> {
        let mut replay = Replay::on(scratch)?;
        self.each_entry(&mut |entry| replay.apply(entry))?;
        match replay.tables()?.project_id()? {
            Some(_) => Ok(replay),
            None => Err(self.damaged("it holds no whole entry")),
        }
    }

    /// An entry that a kill cut short was never acknowledged, and is left out.
    fn each_entry(&self, each: &mut dyn FnMut(&LogEntry) -> Result<()>) -> Result<()> {
        let failed = |cause| Error::file("read", &self.file, cause);
        let mut lines = BufReader::new(File::open(&self.file).map_err(failed)?);
        let (mut head, mut parts, mut line) = (Head::default(), Vec::new(), Vec::new());

        while lines.read_until(b'\n', &mut line).map_err(failed)? > 0 && line.ends_with(b"\n") {
            let part: LogEntry =
                serde_json::from_slice(&line).map_err(|cause| self.damaged(cause))?;
            part.check_follows(&head)
                .map_err(|error| self.damaged(error.message))?;
            head = part.head();
            line.clear();

            let is_last = !part.continues;
            parts.push(part);
            if is_last {
                (parts.drain(..).try_for_each(|part| each(&part)))
                    .map_err(|error| self.damaged(error.message))?;
            }
        }
        Ok(())
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Code::ChecksumMismatch
            .because(format!("the copy of the log in {} is damaged: {cause}", self.file.display()))
            .fix("a person can bring back a snapshot with `cleo restore`; or move that file away, and run `cleo init`")
    }

    fn catch_up(&self, store: &Store, is_damaged: bool) -> Result<()> {
        let failed = |cause| Error::file("write", &self.file, cause);
        let folder = self.file.parent().unwrap_or(Path::new("."));
        let lock = || File::create(folder.join("log.lock"));
        let turn = lock().or_else(|_| fs::create_dir_all(folder).and_then(|()| lock()));
        let turn = turn.map_err(failed)?;
        turn.lock().map_err(failed)?;

        // Begun under the lock, so that the copy cannot be newer than this view.
        let db = store.read()?;
        match self.head().filter(|_| !is_damaged) {
            Some(head) if db.log_has_passed(&head)? => write_entries(&db, head, &self.file),
            // The store was restored. What the copy held is kept, since nothing else may hold it.
            _ => {
                let draft = self.file.with_extension("new");
                files::remove(&draft)?;
                write_entries(&db, Head::default(), &draft)?;
                let aside = self
                    .file
                    .with_extension(format!("replaced-{}", Uid::now_v7()));
                fs::rename(&self.file, aside)
                    .and_then(|()| fs::rename(draft, &self.file))
                    .map_err(failed)?;

                let mut replaced = files::names_in(folder);
                replaced.retain(|name| name.contains(".replaced-"));
                let mut old = replaced.iter().rev().skip(snapshots::KEPT);
                old.try_for_each(|name| files::remove(&folder.join(name)))
            }
        }
    }
}

/// Only as long as they follow from one another, so that a damaged store spoils no copy.
fn write_entries(db: &Reader, mut head: Head, file: &Path) -> Result<()> {
    let failed = |cause| Error::file("write", file, cause);
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut out = BufWriter::new(
        options
            .create(true)
            .append(true)
            .open(file)
            .map_err(failed)?,
    );

    db.each_log_entry_after(head.seq, &mut |entry| {
        entry.check_follows(&head)?;
        head = entry.head();
        let line = serde_json::to_string(&entry).unwrap_or_default() + "\n";
        out.write_all(line.as_bytes()).map_err(failed)
    })?;
    out.flush().map_err(failed)?;
    db.check_log_ends_at(&head)
}

/// Whether the copy holds all that this view of the store does. A store on a server needs none.
pub(crate) fn is_current(project: &Project, db: &Reader) -> bool {
    LogCopy::of(project).is_none_or(|copy| copy.head() == db.log_head().ok())
}

/// Brings the copy up to date. No transaction of `store` may be open.
pub(crate) fn catch_up(project: &Project, store: &Store) -> Result<()> {
    let (Some(copy), Some(store_file)) = (LogCopy::of(project), project.store_file()) else {
        return Ok(());
    };
    copy.catch_up(store, false)?;
    // Where git's folder is read-only, the copy is still found by the clone's path.
    Note::of(store_file).and_then(|note| note.write(&copy));
    Ok(())
}

/// Reads all of the copy, if there is one.
pub(crate) fn check(project: &Project) -> Result<()> {
    let copy = LogCopy::of(project).filter(|copy| copy.file.is_file());
    copy.map_or(Ok(()), |copy| copy.each_entry(&mut |_| Ok(())))
}

pub(crate) fn renew_if_damaged(project: &Project, store: &Store) -> Result<()> {
    let damaged = LogCopy::of(project).filter(|_| check(project).is_err());
    damaged.map_or(Ok(()), |copy| copy.catch_up(store, true))
}

/// Makes a missing store again, and says so. None if there is no copy to make it from.
pub(crate) fn bring_back(store_file: &Path, project: Option<Uid>) -> Result<Option<String>> {
    let Some(copy) = LogCopy::find(store_file, project).filter(|_| !store_file.exists()) else {
        return Ok(None);
    };
    let scratch = Store::scratch()?;
    let replay = copy.replay(&scratch)?;
    let folder = store_file.parent().unwrap_or(Path::new("."));
    super::ignore_store(folder)?;
    if Store::create_file(store_file, replay.tables()?, &|_, _| {})? {
        // So that a `cleo restore` which follows does not go back to an older one.
        let _ = snapshots::take_of_file(store_file, replay.tables()?);
    }
    Ok(Some(format!(
        "the store was missing, and has been made again from the copy of its log in {}",
        copy.file.display()
    )))
}

/// A file in git's own folder that names the copy. It outlives `git clean`, and moves with the clone.
struct Note(PathBuf);

impl Note {
    fn of(store_file: &Path) -> Option<Self> {
        let (top, git) = store_file.ancestors().find_map(|top| {
            let git = top.join(".git");
            if git.is_dir() {
                return Some((top, git));
            }
            let pointer = fs::read_to_string(git).ok()?;
            Some((top, top.join(pointer.strip_prefix("gitdir:")?.trim())))
        })?;
        let place = store_file.strip_prefix(top).ok()?.as_os_str();
        let name = format!("cleo-{:.12}", digest::of_bytes(place.as_encoded_bytes()));
        Some(Self(git.join(name)))
    }

    fn read(&self) -> Option<LogCopy> {
        let name = fs::read_to_string(&self.0).ok()?;
        let file = super::home().ok()?.join(name.trim_end());
        Some(LogCopy { file })
    }

    fn write(&self, copy: &LogCopy) -> Option<()> {
        if self.read().is_some_and(|noted| noted.file == copy.file) {
            return Some(());
        }
        let name = copy.file.strip_prefix(super::home().ok()?).ok()?.to_str()?;
        files::write(&self.0, format!("{name}\n").as_bytes()).ok()
    }
}
