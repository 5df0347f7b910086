//! A path that is asked about, and whether a decision's glob bears on it.

use std::path::Path;

use cleo_model::paths::{self, Governed};

pub struct Subject {
    /// From the project root, which is itself the empty path.
    path: String,
    is_folder: bool,
}

impl Subject {
    pub fn new(root: &Path, path: String) -> Self {
        let is_folder = root.join(&path).is_dir();
        Self { path, is_folder }
    }

    pub fn name(self) -> String {
        if self.path.is_empty() {
            ".".into()
        } else {
            self.path
        }
    }

    pub fn is_governed_by(&self, glob: &str) -> bool {
        let covers =
            |glob: &str| self.may_match(glob) && Governed::new(&[glob.into()]).covers(&self.path);
        covers(glob) || self.is_folder && covers(&self.folder_part(glob))
    }

    /// Rules out nearly every glob without compiling it, which takes as long as the rest of a hook.
    fn may_match(&self, glob: &str) -> bool {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        let plain = glob.split(['[', '{']).next().unwrap_or_default();
        let mut words = plain
            .split(['/', '\\', '*', '?'])
            .filter(|word| !matches!(*word, "" | "."));
        words.all(|word| self.path.contains(word)) || glob.contains(name) || glob.contains("..")
    }

    /// As much of the glob as a folder of this depth must match for a file within it to be governed.
    fn folder_part(&self, glob: &str) -> String {
        let glob = paths::normalised(glob);
        let depth = self.path.split_terminator('/').count();
        let parts = glob.split('/').take(depth).take_while(|part| *part != "**");
        parts.collect::<Vec<_>>().join("/")
    }
}
