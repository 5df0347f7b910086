//! A copy of a SQLite store's log, kept beside its snapshots, from which a deleted store comes back.
//!
//! It has one entry on each line. It guards against deletion, not against a power cut, so it is
//! not synced: whatever it lacks, the next command adds.

mod note;
mod upkeep;

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use cleo_model::journal::Head;
use cleo_store::{JournalFilter, LogEntry, Replay, Store};

use self::note::Note;
pub(crate) use self::upkeep::{
    Copied, bring_back, catch_up, check, check_none_is_hidden, fast_forward, renew_if_damaged,
};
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
            (Some(noted), Some(by_path))
                if noted.head().is_some_and(|head| by_path.has_passed(&head)) =>
            {
                Some(by_path)
            }
            (noted, by_path) => noted.or(by_path),
        }
    }

    fn has_passed(&self, head: &Head) -> bool {
        let mut has_passed = false;
        let passing = self.each_entry(&mut |entry| {
            has_passed |= entry.head() == *head;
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

    /// Gives a warning if the copy held writes that the store has lost.
    fn catch_up(&self, store: &Store, is_damaged: bool) -> Result<Option<String>> {
        let failed = |cause| Error::file("write", &self.file, cause);
        let lock = || File::create(self.folder().join("log.lock"));
        let turn = lock().or_else(|_| fs::create_dir_all(self.folder()).and_then(|()| lock()));
        let turn = turn.map_err(failed)?;
        turn.lock().map_err(failed)?;

        // Begun under the lock, so that the copy cannot be newer than this view.
        let db = store.read()?;
        let is_lost = match self.head().filter(|_| !is_damaged) {
            Some(head) if db.log_has_passed(&head)? => {
                return write_entries(&db, head, &self.file).map(|()| None);
            }
            Some(_) => !self.was_left_on_purpose(&db)?,
            None => false,
        };
        let aside = self.replace(&db)?.display().to_string();
        Ok(is_lost.then(|| {
            format!("this store lacks writes of the one that stood here before; a person can bring that one back with `cleo restore {aside}`")
        }))
    }

    /// Whether a person has restored or moved the store since the copy was last written.
    fn was_left_on_purpose(&self, db: &Reader) -> Result<bool> {
        let written = self.file.metadata().and_then(|file| file.modified()).ok();
        let written = written.and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        for event in [Event::StoreRestored, Event::StoreMoved] {
            let filter = JournalFilter {
                event_type: Some(event.to_string()),
                since: written.map(|at| Timestamp::from_millis(at.as_millis() as i64)),
                ..JournalFilter::default()
            };
            if db.journal(&filter, Window::first(1))?.total > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Writes it anew, and gives the name under which the old one is kept.
    fn replace(&self, db: &Reader) -> Result<PathBuf> {
        let draft = self.file.with_extension("new");
        files::remove(&draft)?;
        write_entries(db, Head::default(), &draft)?;
        let aside = (self.file).with_extension(format!("replaced-{}", Uid::now_v7()));
        fs::rename(&self.file, &aside)
            .and_then(|()| fs::rename(draft, &self.file))
            .map_err(|cause| Error::file("write", &self.file, cause))?;

        let mut replaced = files::names_in(self.folder());
        replaced.retain(|name| name.contains(".replaced-"));
        for old in replaced.iter().rev().skip(snapshots::KEPT) {
            files::remove(&self.folder().join(old))?;
        }
        Ok(aside)
    }

    fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new("."))
    }

    /// Whether a file is one, by its first bytes.
    pub(super) fn is_at(file: &Path) -> bool {
        let mut start = [0; 7];
        File::open(file).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
            && &start == b"{\"uid\":"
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
