//! Files beside the store that only save time. Git ignores them, and losing one loses nothing.

use std::fs::File;
use std::path::PathBuf;

use cleo_model::paths::FOLDER;

use crate::project::{Location, Project};
use crate::system::sealed;

pub struct Cache(Option<PathBuf>);

impl Cache {
    /// A clone without a store, as in CI, has none.
    pub fn named(project: &Project, name: &str) -> Self {
        let folder = project.root.join(FOLDER);
        let has_store = !matches!(project.location, Location::Scratch);
        Self(has_store.then(|| folder.join(format!("cleo.db.{name}"))))
    }

    /// What was kept for this key by this build of cleo.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        sealed::read(self.0.as_ref()?, &of_this_build(key))
    }

    /// The same, as a file that begins with it.
    pub fn open(&self, key: &str) -> Option<File> {
        sealed::open(self.0.as_ref()?, &of_this_build(key)).map(|(file, _)| file)
    }

    pub fn put(&self, key: &str, content: &[u8]) {
        if let Some(file) = &self.0 {
            sealed::write(file, &of_this_build(key), content);
        }
    }
}

fn of_this_build(key: &str) -> String {
    let program = std::env::current_exe().and_then(|program| program.metadata());
    let size = program.map_or(0, |program| program.len());
    format!("{} {size} {key}", env!("CARGO_PKG_VERSION"))
}
