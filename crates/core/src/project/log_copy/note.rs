//! A file in git's own folder that names the copy. It outlives `git clean`, and moves with the clone.

use std::fs;
use std::path::{Path, PathBuf};

use cleo_model::digest;

use super::LogCopy;
use crate::project::home;
use crate::system::{files, git};

pub(super) struct Note(pub PathBuf);

impl Note {
    pub fn of(store_file: &Path) -> Option<Self> {
        let top = git::top_of_repository(store_file)?;
        let place = store_file.strip_prefix(top).ok()?.as_os_str();
        let name = format!("cleo-{:.12}", digest::of_bytes(place.as_encoded_bytes()));
        Some(Self(git::own_folder(top)?.join(name)))
    }

    pub fn read(&self) -> Option<LogCopy> {
        let name = fs::read_to_string(&self.0).ok()?;
        let file = home().ok()?.join(name.trim_end());
        Some(LogCopy { file })
    }

    pub fn write(&self, copy: &LogCopy) -> Option<()> {
        if self.read().is_some_and(|noted| noted.file == copy.file) {
            return Some(());
        }
        let name = copy.file.strip_prefix(home().ok()?).ok()?.to_str()?;
        files::write(&self.0, format!("{name}\n").as_bytes()).ok()
    }
}
