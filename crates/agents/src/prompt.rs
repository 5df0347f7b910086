//! The few decisions and memories that bear on what the user has just asked.

use std::path::Path;

use cleo_core::knowledge;
use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::search::{self, Closeness, Wanted};
use cleo_model::decision::DecisionStatus;
use cleo_model::search::SearchKind;

use super::context;

const MOST_BY_WORDS: usize = 3;
const MOST_PATHS: usize = 20;
const MOST_WORDS_TRIED: usize = 200;
const SEARCHED_BYTES: usize = 2000;
const ENTRY_BYTES: usize = 240;

/// Below this, a memory shares little more than a common word with the prompt.
const LEAST_SCORE: f64 = 0.3;

const MEMORIES: [SearchKind; 3] = [
    SearchKind::SmallDecision,
    SearchKind::Pattern,
    SearchKind::Learning,
];

/// The words that name a file or folder of the project, or a new file with its folder.
pub fn paths_in(cx: &Query, prompt: &str) -> Vec<String> {
    let words = prompt.split(|sign: char| sign.is_whitespace() || "`'\"(),:;@".contains(sign));
    let words = words.map(|word| word.trim_end_matches(['.', '?', '!']));
    let words = words.filter(|word| word.contains(['/', '.']));
    let root = &cx.project.root;
    // Words like `and/or` name none.
    let is_known = |path: &String| {
        let first = path.split('/').next().unwrap_or_default();
        let is_new_file = path.contains('/') && Path::new(path).extension().is_some();
        is_new_file || !first.is_empty() && root.join(first).exists()
    };
    let paths = words.take(MOST_WORDS_TRIED);
    let paths = paths.filter_map(|word| locate::in_project(cx.project, word));
    paths.filter(is_known).take(MOST_PATHS).collect()
}

/// By words alone, since loading a model would delay every prompt.
pub fn entries_by_words(cx: &Query, prompt: &str) -> Result<Vec<String>> {
    let words = &prompt[..prompt.floor_char_boundary(SEARCHED_BYTES)];
    let mut entries = Vec::new();
    for likely in knowledge::likely_for(cx.db, words)?
        .iter()
        .take(MOST_BY_WORDS)
    {
        let decision = cx.db.decision(likely.id.parse()?)?;
        // In the edit hook's words, so that it is not said again there.
        entries.push(match decision.status {
            DecisionStatus::Accepted => context::entry_of(cx.db, decision)?,
            _ => format!("{} {}", likely.id, clipped(&likely.text, ENTRY_BYTES)),
        });
    }

    let ranking = search::rank(cx.db, &Wanted::of(&MEMORIES, words), &Closeness::new())?;
    let hits = ranking.hits.into_iter();
    let hits = hits.filter(|hit| !hit.is_stale && hit.score >= LEAST_SCORE);
    for hit in hits.take(MOST_BY_WORDS) {
        let found = search::describe(cx.db, hit, &ranking.terms)?;
        entries.push(format!(
            "{} {}",
            found.id,
            clipped(&found.title, ENTRY_BYTES)
        ));
    }
    Ok(entries)
}
