//! What every file is to hold, worked out before any is written.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::system::platform::is_executable;
use cleo_formats::agents::Part;
use cleo_formats::text;

use super::State;
use super::git_hook::{self, Displaced};
use super::originals::Originals;
use super::steps::{self, Step};
use super::target::Piece;

#[derive(Default)]
pub(super) struct Plan {
    drafts: BTreeMap<PathBuf, Draft>,
}

struct Draft {
    old: Option<Vec<u8>>,
    new: Vec<u8>,
    /// Those that were added or taken out.
    parts: Vec<Part>,
    is_program: bool,
    displaced: Option<Displaced>,
}

impl Piece {
    pub(super) fn is_present(&self) -> bool {
        let content = self.content().ok().flatten().unwrap_or_default();
        self.part
            .taken_from(&content)
            .is_ok_and(|bare| bare != content)
    }

    /// None for a file that is absent, or will be once it is moved aside.
    fn content(&self) -> Result<Option<Vec<u8>>> {
        let will_move = self.displaced.as_ref().is_some_and(|it| !it.has_moved);
        if will_move || !git_hook::exists(&self.file) {
            return Ok(None);
        }
        // This refuses folders, pipes and huge files.
        text::read(&self.file)?;
        let content = fs::read(&self.file).map_err(|cause| Error::file("read", &self.file, cause));
        content.map(Some)
    }
}

impl Plan {
    pub fn add(&mut self, piece: &Piece) -> Result<State> {
        let draft = self.draft(piece)?;
        let was_there = piece.part.taken_from(&draft.new)? != draft.new;
        let new = piece.part.added_to(&draft.new)?;
        let can_run = !piece.is_program || is_executable(&piece.file);

        let state = match (was_there, new == draft.new && can_run) {
            (true, true) => return Ok(State::Current),
            (false, true) => return Ok(State::Yours),
            (true, false) => State::Updated,
            (false, false) => State::Added,
        };
        draft.new = new;
        draft.parts.push(piece.part.clone());
        Ok(state)
    }

    /// Whether it was there.
    pub fn remove(&mut self, piece: &Piece) -> Result<bool> {
        let draft = self.draft(piece)?;
        let new = piece.part.taken_from(&draft.new)?;
        if new == draft.new {
            return Ok(false);
        }
        draft.new = new;
        draft.parts.push(piece.part.clone());
        Ok(true)
    }

    fn draft(&mut self, piece: &Piece) -> Result<&mut Draft> {
        Ok(match self.drafts.entry(piece.file.clone()) {
            Entry::Occupied(draft) => draft.into_mut(),
            Entry::Vacant(place) => {
                let old = piece.content()?;
                place.insert(Draft {
                    new: old.clone().unwrap_or_default(),
                    old,
                    parts: Vec::new(),
                    is_program: piece.is_program,
                    displaced: piece.displaced.clone(),
                })
            }
        })
    }

    pub fn steps_to_add(&self, originals: &mut Originals) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (file, draft) in self.changed() {
            if let Some(Displaced {
                aside,
                has_moved: false,
            }) = &draft.displaced
            {
                if git_hook::exists(aside) {
                    return Err(in_the_way(aside, file));
                }
                steps.push(Step::Rename {
                    from: file.clone(),
                    to: aside.clone(),
                });
            }
            match &draft.old {
                Some(old) if draft.bare(old)? == *old => {
                    originals.note_file(file, old, &draft.bare(&draft.new)?)
                }
                Some(_) => {}
                None => originals.note_absent(file),
            }
            steps.push(draft.replace(file, Some(draft.new.clone())));
        }
        Ok(steps)
    }

    pub fn steps_to_remove(&self, originals: &mut Originals) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (file, draft) in self.changed() {
            let rest = originals.take_file(file, &draft.new);
            if let (Some(displaced), Some(_)) = (&draft.displaced, &rest) {
                return Err(in_the_way(file, &displaced.aside));
            }
            steps.push(draft.replace(file, rest));
            if let Some(displaced) = &draft.displaced {
                steps.push(Step::Rename {
                    from: displaced.aside.clone(),
                    to: file.clone(),
                });
            }
        }
        Ok(steps)
    }

    pub fn carry_out(&self, steps: &[Step], mut originals: Originals, root: &Path) -> Result<()> {
        if steps.is_empty() && !originals.has_news {
            return Ok(());
        }
        let outcome = steps::take_all(steps);
        originals.prune_above(self.changed().map(|(file, _)| file.as_path()), root);
        outcome.and_then(|()| originals.save())
    }

    fn changed(&self) -> impl Iterator<Item = (&PathBuf, &Draft)> {
        self.drafts
            .iter()
            .filter(|(_, draft)| !draft.parts.is_empty())
    }
}

impl Draft {
    fn bare(&self, content: &[u8]) -> Result<Vec<u8>> {
        let mut parts = self.parts.iter();
        parts.try_fold(content.to_vec(), |content, part| part.taken_from(&content))
    }

    fn replace(&self, file: &Path, new: Option<Vec<u8>>) -> Step {
        Step::Replace {
            file: file.to_owned(),
            old: self.old.clone(),
            new,
            is_program: self.is_program,
        }
    }
}

fn in_the_way(kept: &Path, moving: &Path) -> Error {
    Code::ValidationError
        .because(format!(
            "{} would replace {}, and both hold lines of yours",
            moving.display(),
            kept.display()
        ))
        .fix("merge the two hooks into one, and run the command again")
}
