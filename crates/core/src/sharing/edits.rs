//! Taking back what an act did to the worktree's files, if the shared log refuses the act.

use std::collections::HashSet;
use std::path::PathBuf;

use cleo_model::digest;

use super::folder::Folder;
use crate::calling::Effects;
use crate::prelude::*;
use crate::project::Project;
use crate::system::{files, sealed};

/// The list names paths and what to write there, so it is sealed against a checkout.
const KEY: &str = "edits";

#[derive(Serialize, Deserialize)]
pub(super) struct Edits {
    entry: Uid,
    files: Vec<Edit>,
}

/// None stands for no file.
#[derive(Serialize, Deserialize)]
struct Edit {
    file: PathBuf,
    before: Option<Vec<u8>>,
    hash_after: Option<String>,
}

impl Edit {
    /// False if somebody has changed the file since, which then stays as it is.
    fn is_untouched(&self) -> bool {
        let now = std::fs::read(&self.file).ok();
        now == self.before || now.as_deref().map(digest::of_bytes) == self.hash_after
    }
}

impl Edits {
    /// Before they are made. None for a new draft alone, whose text no store holds.
    pub fn planned(project: &Project, entry: Uid, effects: &Effects) -> Option<Self> {
        let edit = |path: &String, after: Option<&[u8]>| {
            let file = project.root.join(path);
            let before = std::fs::read(&file).ok();
            // One that cannot be read must not pass for a new one.
            (before.is_some() || !file.exists()).then(|| Edit {
                file,
                before,
                hash_after: after.map(digest::of_bytes),
            })
        };
        let written = (effects.files.iter()).map(|(path, after)| edit(path, after.as_deref()));
        let moved = (effects.sole_copies.iter()).map(|(path, it)| edit(path, Some(it.as_bytes())));
        (!effects.files.is_empty()).then(|| Self {
            entry,
            files: written.chain(moved).flatten().collect(),
        })
    }

    pub fn take_back(&self) -> Result<()> {
        let untouched = Vec::from_iter(self.files.iter().filter(|it| it.is_untouched()));
        for Edit { file, before, .. } in &untouched {
            (before.iter()).try_for_each(|before| files::write(file, before))?;
        }
        // A new file may hold the text of an old one that could not be put back.
        if untouched.len() == self.files.len() {
            let mut new = untouched.iter().filter(|it| it.before.is_none());
            new.try_for_each(|it| files::remove(&it.file))?;
        }
        Ok(())
    }

    /// Until the log has had its say on the entry.
    pub fn keep(self, folder: &Folder) -> Result<()> {
        with_kept(folder, |kept| {
            kept.push(self);
            Ok(())
        })
    }
}

/// Takes back the edits of refused entries, and forgets those of entries that the log has.
pub(super) fn settle(folder: &Folder, db: &Reader) -> Result<()> {
    let Some(membership) = db.membership()? else {
        return Ok(());
    };
    with_kept(folder, |kept| {
        let refused = HashSet::<_>::from_iter(db.refused_entries()?.iter().map(|it| it.uid));
        for edits in kept.iter().rev().filter(|it| refused.contains(&it.entry)) {
            // The refusal tells that a file may still show the change.
            let _ = edits.take_back();
        }
        let unsent = db.work_after(membership.settled)?;
        kept.retain(|edits| unsent.iter().any(|set| set.uid == edits.entry));
        Ok(())
    })
}

fn with_kept(folder: &Folder, change: impl FnOnce(&mut Vec<Edits>) -> Result<()>) -> Result<()> {
    let (_turn, file) = (folder.lock_edits()?, folder.edits());
    let kept = sealed::read(&file, KEY).and_then(|json| serde_json::from_slice(&json).ok());
    let mut kept: Vec<Edits> = kept.unwrap_or_default();
    change(&mut kept)?;
    if kept.is_empty() {
        return files::remove(&file);
    }
    let json = serde_json::to_vec(&kept).map_err(|cause| Error::file("write", &file, cause))?;
    sealed::write(&file, KEY, &json);
    Ok(())
}
