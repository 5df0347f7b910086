//! What taking cleo's parts out cannot bring back by itself.
//!
//! An empty `"hooks": {}`, an empty file and an empty folder look the same afterwards whether cleo
//! or the user made them, and adding to JSON on one line spreads it over several. So they are noted,
//! in a folder that git ignores and that exists only while there is such a note.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::project::FOLDER;
use cleo_core::system::{files, platform};
use cleo_model::digest;

const NOTES: &str = "originals.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notes {
    files: BTreeMap<String, Original>,
    empty_folders: BTreeSet<String>,
    /// A hook that another tool overwrites leaves no other trace for `cleo doctor`.
    #[serde(default)]
    has_git_hook: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Original {
    /// The hash of what removal leaves, as long as the user has not changed the file.
    bare_hash: String,
    text: String,
}

pub(super) struct Originals {
    main_root: PathBuf,
    notes: Notes,
    /// To be saved even if no file changes.
    pub has_news: bool,
}

impl Originals {
    /// Without notes, as in another clone, removal still takes out all that is cleo's.
    pub fn read(main_root: &Path) -> Self {
        let notes = fs::read(folder(main_root).join(NOTES)).unwrap_or_default();
        Self {
            main_root: main_root.to_owned(),
            notes: serde_json::from_slice(&notes).unwrap_or_default(),
            has_news: false,
        }
    }

    pub fn has_git_hook(&self) -> bool {
        self.notes.has_git_hook
    }

    pub fn note_git_hook(&mut self, is_wanted: bool) {
        self.has_news |= self.notes.has_git_hook != is_wanted;
        self.notes.has_git_hook = is_wanted;
    }

    /// `bare` is what taking cleo's parts out again would leave.
    pub fn note_file(&mut self, file: &Path, original: &[u8], bare: &[u8]) {
        let key = self.key(file);
        self.notes.files.remove(&key);
        if let Ok(text) = String::from_utf8(original.to_vec())
            && (bare != original || original.is_empty())
        {
            let bare_hash = digest::of_bytes(bare);
            self.notes.files.insert(key, Original { bare_hash, text });
        }
    }

    pub fn note_absent(&mut self, file: &Path) {
        self.notes.files.remove(&self.key(file));
        let folder = file.ancestors().skip(1).find(|folder| folder.is_dir());
        if let Some(empty) = folder.filter(|folder| files::names_in(folder).is_empty()) {
            self.notes.empty_folders.insert(self.key(empty));
        }
    }

    /// What the file is to hold in place of `bare`; none if it is to go.
    pub fn take_file(&mut self, file: &Path, bare: &[u8]) -> Option<Vec<u8>> {
        match self.notes.files.remove(&self.key(file)) {
            Some(original) if original.bare_hash == digest::of_bytes(bare) => {
                Some(original.text.into())
            }
            _ => (!bare.is_empty()).then(|| bare.to_vec()),
        }
    }

    /// Removes the folders that held only these files, up to one that was there before.
    pub fn prune_above<'a>(&mut self, files: impl Iterator<Item = &'a Path>, root: &Path) {
        let above = files.flat_map(|file| file.ancestors().skip(1));
        let folders: BTreeSet<_> = above.filter(|folder| !root.starts_with(folder)).collect();

        // Inner ones first. Removing fails, as it should, for a folder that holds something.
        for folder in folders.into_iter().rev() {
            let key = self.key(folder);
            if !self.notes.empty_folders.contains(&key) {
                let _ = fs::remove_dir(folder);
            } else if files::names_in(folder).is_empty() {
                self.notes.empty_folders.remove(&key);
            }
        }
    }

    pub fn save(&self) -> Result<()> {
        let folder = folder(&self.main_root);
        if self.notes.files.is_empty()
            && self.notes.empty_folders.is_empty()
            && !self.has_git_hook()
        {
            files::remove(&folder.join(NOTES))?;
            files::remove(&folder.join(".gitignore"))?;
            // It is usually absent.
            let _ = fs::remove_dir(folder);
            return Ok(());
        }

        // A server's entry may hold a token.
        let private = platform::create_private_folder(&folder);
        private.map_err(|cause| Error::file("create", &folder, cause))?;
        files::create(&folder.join(".gitignore"), b"*\n")?;
        files::write(
            &folder.join(NOTES),
            json!(self.notes).to_string().as_bytes(),
        )
    }

    /// From the root, so that the notes hold when the clone is moved.
    fn key(&self, path: &Path) -> String {
        let path = path.strip_prefix(&self.main_root).unwrap_or(path);
        path.to_string_lossy().into_owned()
    }
}

fn folder(main_root: &Path) -> PathBuf {
    main_root.join(FOLDER).join("setup")
}
