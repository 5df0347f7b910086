//! Files beside the store that only save time. Git ignores them, and losing one loses nothing.

use std::io::Write;
use std::path::PathBuf;

use cleo_model::digest;
use cleo_model::paths::FOLDER;

use crate::project::{Location, Project};

const SEAL_BYTES: usize = 64;

pub struct Cache(Option<PathBuf>);

impl Cache {
    /// A clone without a store, as in CI, has none: there the change could have brought one.
    pub fn named(project: &Project, name: &str) -> Self {
        let folder = project.root.join(FOLDER);
        let has_store = !matches!(project.location, Location::Scratch);
        Self(has_store.then(|| folder.join(format!("cleo.db.{name}"))))
    }

    /// What was kept for this key by this build of cleo.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let mut bytes = std::fs::read(self.0.as_ref()?).ok()?;
        let length = bytes.len().checked_sub(SEAL_BYTES)?;
        let is_current = bytes[length..] == *seal(key, length).as_bytes();
        bytes.truncate(length);
        is_current.then_some(bytes)
    }

    /// Where it cannot be written, the work is done again next time.
    pub fn put(&self, key: &str, content: &[u8]) {
        let write = || {
            let file = self.0.as_ref()?;
            let mut draft = tempfile::Builder::new();
            let mut draft = draft.prefix("cleo.db.").tempfile_in(file.parent()?).ok()?;
            draft.write_all(content).ok()?;
            draft.write_all(seal(key, content.len()).as_bytes()).ok()?;
            draft.persist(file).ok()
        };
        write();
    }
}

/// It stands last, so a file that was cut short has none.
fn seal(key: &str, length: usize) -> String {
    let program = std::env::current_exe().and_then(|program| program.metadata());
    let build = program.map_or(0, |program| program.len());
    digest::of_fields([env!("CARGO_PKG_VERSION"), key, &format!("{build} {length}")])
}
