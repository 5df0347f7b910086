//! The links seen from the decisions: which files each reaches, and the globs that would cover them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cleo_code::named::Tree;
use cleo_code::suggest;
use cleo_model::decision::{Decision, DecisionStatus, DecisionStub};
use cleo_model::paths::{GlobIndex, Governed};

use super::links::{self, Tie, catalogue, places};
use super::{BYTES_SEARCHED, Records, index, is_prose, start_of};
use crate::prelude::*;
use crate::system::{contents, git};

/// A file that is linked to more decisions than this is an index of them, or was generated from them.
const MOST_LINKS: usize = 10;

results! {
    /// Of the project's files, without its prose and its decisions.
    #[derive(Default)]
    pub struct Coverage {
        pub files: usize,
        /// Those that an accepted decision governs.
        pub governed: usize,
        /// The others that cite a decision, or that one names.
        pub cited: usize,
    }
}

/// None outside git.
pub(crate) fn files(root: &Path) -> Result<Vec<String>> {
    if !git::is_repository(root) {
        return Ok(Vec::new());
    }
    Ok(contents::in_worktree(root)?
        .into_iter()
        .map(|(path, _)| path)
        .collect())
}

pub(super) fn code_among<'a>(files: &'a [String], stubs: &[DecisionStub]) -> Vec<&'a str> {
    let records = Records::new(stubs.iter().map(|stub| stub.file.as_str()));
    let files = files.iter().map(String::as_str);
    files
        .filter(|path| records.is_code(path) && !is_prose(path))
        .collect()
}

/// For each file, the places of the decisions that it cites or that name it.
fn cited(cx: &Query, stubs: &[DecisionStub], code: &[&str]) -> Result<Vec<Vec<usize>>> {
    let (mut index, marks) = (index::in_memory(cx, stubs)?, cx.db.decision_marks()?);
    let citable = catalogue(stubs, &marks);
    let of_file = |path: &&str| {
        let text = start_of(&cx.project.root, path, BYTES_SEARCHED);
        [places(&citable, path, &text), index.naming(path)].concat()
    };
    Ok(code.iter().map(of_file).collect())
}

pub fn coverage(cx: &Query) -> Result<Coverage> {
    let stubs = cx.db.decision_stubs()?;
    if stubs.is_empty() {
        return Ok(Coverage::default());
    }
    let files = files(&cx.project.root)?;
    let code = code_among(&files, &stubs);
    let governing = cx.db.governed_paths()?;
    let governed = GlobIndex::new(governing.iter().map(|(_, globs)| globs));
    let busy = BTreeSet::from_iter(files.iter().flat_map(|path| governed.covering(path)));
    let idle = (governing.iter().zip(0..)).filter(|(_, place)| !busy.contains(place));
    let idle = joined(idle.map(|((id, _), _)| id));
    if !idle.is_empty() && !code.is_empty() {
        cx.warn(format!(
            "no file matches the paths of {}; `*` stays within a folder, and `cleo check --all` lists them",
            clipped(&idle, 200)
        ));
    }

    let others: Vec<_> = code
        .iter()
        .copied()
        .filter(|path| governed.covering(path).is_empty())
        .collect();
    Ok(Coverage {
        files: code.len(),
        governed: code.len() - others.len(),
        cited: cited(cx, &stubs, &others)?
            .iter()
            .filter(|places| !places.is_empty())
            .count(),
    })
}

/// The files that cite the decision, or that it names.
pub fn files_citing(cx: &Query, id: DecisionId) -> Result<Vec<String>> {
    let (stubs, files) = (cx.db.decision_stubs()?, files(&cx.project.root)?);
    let code = code_among(&files, &stubs);
    let linked = code.iter().zip(cited(cx, &stubs, &code)?);
    let citing = linked.filter(|(_, places)| places.iter().any(|place| stubs[*place].id == id));
    Ok(citing.map(|(path, _)| (*path).to_owned()).collect())
}

pub struct Suggestion {
    pub globs: Vec<String>,
    /// How many files they come from.
    pub files: usize,
    pub is_guess: bool,
}

/// Globs for the linked files that each decision does not govern yet. Only a decision that reaches
/// no file otherwise gets guesses.
pub fn suggestions(cx: &Query, decisions: &[Decision]) -> Result<BTreeMap<DecisionId, Suggestion>> {
    let (stubs, files) = (cx.db.decision_stubs()?, files(&cx.project.root)?);
    let code = code_among(&files, &stubs);
    let mut linked = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, places) in code.iter().zip(cited(cx, &stubs, &code)?) {
        let places = BTreeSet::from_iter(places);
        let is_an_index = places.len() > MOST_LINKS;
        for place in places.into_iter().filter(|_| !is_an_index) {
            linked.entry(stubs[place].id).or_default().insert(*path);
        }
    }

    let is_bare = |it: &Decision| it.governs.is_empty() && !linked.contains_key(&it.id);
    let needs_guesses = |it: &Decision| is_bare(it) && it.status == DecisionStatus::Accepted;
    let guessed = match decisions.iter().any(needs_guesses) {
        true => guessed(cx, &stubs, &code)?,
        false => BTreeMap::new(),
    };

    let (tree, mut found) = (Tree::new(&files), BTreeMap::new());
    for decision in decisions {
        let is_guess = is_bare(decision);
        let source = if is_guess { &guessed } else { &linked };
        let mut new = source.get(&decision.id).cloned().unwrap_or_default();
        let governed = Governed::new(&decision.governs);
        new.retain(|path| !governed.covers(path));
        if !new.is_empty() {
            let (globs, files) = (suggest::globs(&tree, &new), new.len());
            found.insert(
                decision.id,
                Suggestion {
                    globs,
                    files,
                    is_guess,
                },
            );
        }
    }
    Ok(found)
}

fn guessed<'a>(
    cx: &Query,
    stubs: &[DecisionStub],
    code: &[&'a str],
) -> Result<BTreeMap<DecisionId, BTreeSet<&'a str>>> {
    let mut index = index::in_memory(cx, stubs)?;
    let mut guessed = BTreeMap::<_, BTreeSet<_>>::new();
    for path in code {
        let text = start_of(&cx.project.root, path, BYTES_SEARCHED);
        let best = links::ranked(stubs, &[], &index.bearings(path, &text, &[]))
            .into_iter()
            .next();
        if let Some(link) = best.filter(|link| link.tie == Tie::Likely && link.is_confident) {
            guessed.entry(link.id).or_default().insert(*path);
        }
    }
    Ok(guessed)
}
