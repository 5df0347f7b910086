//! What the hooks remember of an agent's session, in files under `CLEO_HOME`: what it has been told,
//! and how its worktree stood when its turn began.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cleo_core::prelude::*;
use cleo_core::project::home;
use cleo_core::system::{files, platform};
use cleo_formats::agents::hook::Request;
use cleo_model::digest;

use super::{Agent, related};

const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

/// Two hook files that answer one event do so within this time.
const SAME_EVENT: Duration = Duration::from_secs(20);

pub struct Session {
    folder: PathBuf,
    /// Holds a file for each thing that was said. None where the agent does not name its session.
    said: Option<PathBuf>,
}

/// How a worktree stood.
#[derive(Serialize, Deserialize)]
pub struct Baseline {
    pub at: Timestamp,
    /// The files that were not committed, with the text of those that are governed and not too large.
    pub texts: BTreeMap<String, Option<String>>,
}

fn name_for(text: &str) -> String {
    format!("{:.24}", digest::of_bytes(text.as_bytes()))
}

fn age_of(path: &Path) -> Option<Duration> {
    let written = path.metadata().ok()?.modified().ok()?;
    Some(written.elapsed().unwrap_or_default())
}

impl Session {
    pub fn of(agent: Agent, request: &Request) -> Result<Self> {
        let mut session = Self::named(request.session.as_deref().unwrap_or(&agent.to_string()))?;
        let listener = name_for(request.subagent.as_deref().unwrap_or_default());
        let said = session.folder.join("said").join(listener);
        session.said = request.session.is_some().then_some(said);
        Ok(session)
    }

    pub fn named(id: &str) -> Result<Self> {
        Ok(Self {
            folder: home()?.join("hooks").join(name_for(id)),
            said: None,
        })
    }

    /// How long ago a hook last began or ended one of its turns.
    pub fn silent_for(&self) -> Option<Duration> {
        age_of(&self.folder)
    }

    /// Shows that a hook has run.
    pub fn touch(&self) {
        let mark = self.folder.join("heard");
        let _ = platform::create_private_folder(&self.folder);
        let _ = fs::remove_file(&mark);
        let _ = File::create(mark);
    }

    pub fn forget_old_ones(&self) {
        let all = self.folder.parent().unwrap_or(&self.folder);
        for folder in files::names_in(all).iter().map(|name| all.join(name)) {
            if age_of(&folder) > Some(KEPT_FOR) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    /// True only the first time. What cannot be remembered is said again.
    pub fn is_news(&self, topic: &str) -> bool {
        let Some(said) = &self.said else { return true };
        let _ = platform::create_private_folder(said);
        let marked = File::create_new(said.join(name_for(topic)));
        !marked.is_err_and(|cause| cause.kind() == ErrorKind::AlreadyExists)
    }

    /// False if another hook file has just answered this start. A context that was emptied hears all anew.
    pub fn starts(&self, source: &str) -> bool {
        let Some(said) = &self.said else { return true };
        let topic = format!("start {source}");
        let mark = said.join(name_for(&topic));
        if age_of(&mark).is_some_and(|age| age < SAME_EVENT) {
            return false;
        }
        let _ = match source {
            "compact" | "clear" => fs::remove_dir_all(said),
            _ => fs::remove_file(mark),
        };
        self.is_news(&topic)
    }

    /// The entries that have not been said. An indented line belongs to the one above it.
    pub fn news_in(&self, text: &str) -> Option<String> {
        let mut entries = Vec::<String>::new();
        for line in text.lines() {
            match entries.last_mut().filter(|_| line.starts_with(' ')) {
                Some(entry) => *entry += &format!("\n{line}"),
                None => entries.push(line.to_owned()),
            }
        }
        entries.retain(|entry| {
            let is_first =
                related::subject_of(entry).is_none_or(|id| self.is_news(&id.to_string()));
            // A single line gives only the gist, whichever link led to it.
            self.is_news(entry) && (is_first || entry.contains('\n'))
        });
        (!entries.is_empty()).then(|| entries.join("\n"))
    }

    fn baseline_file(&self, root: &Path) -> PathBuf {
        let name = name_for(&root.to_string_lossy());
        self.folder.join(name).with_extension("json")
    }

    pub fn baseline(&self, root: &Path) -> Option<Baseline> {
        serde_json::from_slice(&fs::read(self.baseline_file(root)).ok()?).ok()
    }

    pub fn keep_baseline(&self, root: &Path, baseline: &Baseline) -> Result<()> {
        let file = self.baseline_file(root);
        platform::create_private_folder(&self.folder)
            .and_then(|()| fs::write(&file, json!(baseline).to_string()))
            .map_err(|cause| Error::file("write", &file, cause))
    }

    /// From now until the next prompt, the changes are the user's.
    pub fn end_turn(&self) {
        let _ = File::create(self.folder.join("idle"));
    }

    /// False for a prompt that comes in the middle of a turn.
    pub fn begin_turn(&self) -> bool {
        fs::remove_file(self.folder.join("idle")).is_ok()
    }
}
