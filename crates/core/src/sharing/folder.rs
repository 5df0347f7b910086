//! What a clone keeps about its exchanges, beside the store. A read must learn of it without
//! writing to the store. If it is deleted, the next exchange fetches the whole log again.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cleo_model::Span;
use cleo_model::sharing::CommitId;

use super::remote::{Obstacle, Trouble};
use crate::prelude::*;
use crate::project::{FOLDER, Project, require_own_folder};
use crate::system::files;

const NAME: &str = "cleo.db-share";
const FRESH_FOR: Span = Span::of_seconds(30);
const LOCK_POLL: Duration = Duration::from_millis(4);

/// The pauses after the first refusals of a push. After the next, only `cleo sync` tries again.
const AFTER_REFUSALS: [Span; 3] = [Span::of_seconds(30), Span::minutes(5), Span::hours(1)];

/// A notice that no write has shown by then is dropped; the inbox has what matters.
const NOTICE_LASTS: Duration = Duration::from_secs(24 * 60 * 60);

/// A time in the future was told by a wrong clock, and so holds nothing up.
fn has_passed(span: Span, since: Option<Timestamp>) -> bool {
    since.is_none_or(|since| !(since..since.plus(span)).contains(&Timestamp::now()))
}

/// How the last exchanges went.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Contact {
    pub tried_at: Option<Timestamp>,
    /// The founding that the config named then.
    pub tried_for: Option<CommitId>,
    pub reached_at: Option<Timestamp>,
    pub has_pushed: bool,
    pub trouble: Option<(Obstacle, String)>,
    hangs: u32,
    pub refusal: Option<String>,
    refusals: usize,
    refused_at: Option<Timestamp>,
    /// The stamp of the default branch whose outbox has been offered.
    pub outbox_seen: Option<String>,
}

impl Contact {
    pub fn is_stale(&self) -> bool {
        // Each rebase of what cannot be pushed makes the store's log longer.
        let doublings = self.hangs.max(if self.refusal.is_some() { 3 } else { 0 });
        let pause = Span::of_seconds(FRESH_FOR.seconds() << doublings.min(4));
        has_passed(pause, self.tried_at)
    }

    /// The last exchange reached a log that this cleo can write.
    pub fn is_sound(&self) -> bool {
        self.reached_at.is_some() && self.trouble.is_none()
    }

    /// A remote that fails at once costs nothing to try again. One that hangs does.
    pub fn is_worth_a_try(&self) -> bool {
        self.hangs == 0 || self.is_stale()
    }

    pub fn may_push(&self) -> bool {
        self.refusals.checked_sub(1).is_none_or(|earlier| {
            (AFTER_REFUSALS.get(earlier)).is_some_and(|pause| has_passed(*pause, self.refused_at))
        })
    }

    /// Why this clone's entries do not arrive, if that is known.
    pub fn hindrance(&self) -> Option<&str> {
        let trouble = self.trouble.as_ref().map(|(_, cause)| cause);
        trouble.or(self.refusal.as_ref()).map(String::as_str)
    }

    /// A clone that has pushed before, and is only offline, will push again.
    pub fn needs_outbox(&self) -> bool {
        self.refusal.is_some() || !self.has_pushed && self.trouble.is_some()
    }

    pub fn note_reached(&mut self) {
        (self.reached_at, self.trouble, self.hangs) = (Some(Timestamp::now()), None, 0);
    }

    pub fn note_push(&mut self) {
        self.note_reached();
        (self.has_pushed, self.refusal, self.refusals) = (true, None, 0);
    }

    pub fn note(&mut self, Trouble { obstacle, error }: &Trouble) {
        if *obstacle == Obstacle::Refused {
            self.note_reached();
            self.refusals += 1;
            (self.refusal, self.refused_at) = (Some(error.to_string()), Some(Timestamp::now()));
            return;
        }
        self.trouble = Some((*obstacle, error.to_string()));
        self.hangs = (self.hangs + 1) * u32::from(*obstacle == Obstacle::Hung);
    }
}

/// Something for the next commands to say, since an exchange often runs with nobody looking.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Notice {
    pub text: String,
    /// It is kept until this agent has been shown it.
    pub agent: Option<String>,
}

impl From<String> for Notice {
    fn from(text: String) -> Self {
        Self { text, agent: None }
    }
}

#[derive(Clone)]
pub(super) struct Folder(PathBuf);

impl Folder {
    pub fn of(project: &Project) -> Self {
        let beside = project.store_file().and_then(|file| file.parent());
        let beside = beside.map_or_else(|| project.root.join(FOLDER), PathBuf::from);
        Self(beside.join(NAME))
    }

    pub fn repository(&self) -> PathBuf {
        self.0.join("log.git")
    }

    /// An export of the records that this clone had before it took on the log, until they are in it.
    pub fn own_records(&self) -> PathBuf {
        self.0.join("own.jsonl")
    }

    /// It exists once this clone has written to an outbox.
    pub fn outbox_mark(&self) -> PathBuf {
        self.0.join("outbox-used")
    }

    /// It exists while provisional acts have edited files.
    pub fn edits(&self) -> PathBuf {
        self.0.with_file_name(format!("{NAME}-edits"))
    }

    pub fn lock_edits(&self) -> Result<File> {
        let lock = self.open("edits.lock")?;
        (lock.lock()).map_err(|cause| Error::file("lock", &self.edits(), cause))?;
        Ok(lock)
    }

    pub fn contact(&self) -> Contact {
        let text = fs::read(self.0.join("contact.json")).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    /// For the holder of the exchange's lock.
    pub fn save(&self, contact: &Contact) {
        self.write("contact.json", contact);
    }

    /// Atomically, but with no sync to wait for.
    fn write(&self, name: &str, content: &impl Serialize) {
        let draft = self.0.join("draft");
        let written = fs::write(&draft, json!(content).to_string());
        let _ = written.and_then(|()| fs::rename(&draft, self.0.join(name)));
    }

    /// For the holder of the exchange's lock.
    pub fn leave(&self, notice: &Notice) {
        self.write(&format!("notice-{}", Uid::now_v7()), notice);
    }

    /// Oldest first. Those for which `is_heard` holds are not given again.
    pub fn notices(&self, is_heard: impl Fn(&Notice) -> bool) -> Vec<String> {
        let mut names = files::names_in(&self.0);
        names.retain(|name| name.starts_with("notice-"));
        names.sort();
        let read = |name: &String| {
            let file = self.0.join(name);
            let notice: Notice = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
            let age = file.metadata().ok()?.modified().ok()?.elapsed();
            if is_heard(&notice) || age.is_ok_and(|age| age > NOTICE_LASTS) {
                let _ = fs::remove_file(file);
            }
            Some(notice.text)
        };
        names.iter().filter_map(read).collect()
    }

    /// Held by the one exchange that runs.
    pub fn lock(&self, patience: Span) -> Result<File, Trouble> {
        // A branch could bring a git config, which names commands.
        require_own_folder(&self.0)?;
        let (lock, start) = (self.open("exchange.lock")?, Instant::now());
        while lock.try_lock().is_err() {
            if start.elapsed() > patience.duration() {
                let cause = "another exchange is still waiting for the remote";
                let error = Code::LockTimeout
                    .because(cause)
                    .fix("try again in a minute");
                return Err(Obstacle::Hung.with(error));
            }
            std::thread::sleep(LOCK_POLL);
        }
        Ok(lock)
    }

    /// Held by the one exchange that waits in the background for its turn.
    pub fn place_in_line(&self) -> Option<File> {
        let lock = self.open("waiting.lock").ok()?;
        lock.try_lock().ok().map(|()| lock)
    }

    /// In a sandbox it may not be, and then no exchange can run.
    pub fn is_writable(&self) -> bool {
        self.open("waiting.lock").is_ok()
    }

    fn open(&self, name: &str) -> Result<File> {
        // Not its parents, which would bring back a clone that has just been deleted.
        let _ = fs::create_dir(&self.0);
        let file = self.0.join(name);
        let opened = File::options().create(true).append(true).open(&file);
        opened.map_err(|cause| Error::file("create", &file, cause))
    }
}
