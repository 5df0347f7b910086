//! Naming, as a memory is saved, the current ones that it seems to repeat or to contradict.

use std::collections::HashMap;

use cleo_model::MemoryId;
use cleo_model::memory::Memory;
use cleo_store::Anchor;

use super::amend;
use super::wording::Statement;
use crate::prelude::*;

const MOST_WORDS: usize = 12;
const NEWEST_WITH_A_WORD: u32 = 40;
const CANDIDATES: usize = 10;
const MOST_WARNINGS: usize = 3;

pub(super) fn warn(cx: &Query, memory: &Memory) -> Result<()> {
    let statement = Statement::of(memory.text());
    let ids = candidates(cx.db, &statement, memory.id())?;
    let mut others = cx.db.memories_among(&ids)?;
    others.sort_by_key(|other| ids.iter().position(|id| *id == other.id()));

    let warnings = others.iter().filter_map(|other| {
        let theirs = Statement::of(other.text());
        let name = format!("{} \"{}\"", other.id(), clipped(other.text(), 120));
        // One word that no list has can turn a meaning, so like words never prove a repeat.
        let claim = match statement.conflict_with(&theirs) {
            Some(reason) => format!("contradict {name} ({reason})"),
            None => format!(
                "repeat {name}, or contradict it ({})",
                statement.resemblance_to(&theirs)?
            ),
        };
        Some(format!(
            "it may {claim}; if that no longer holds, run `{}`",
            amend::command_to_replace(other.id(), memory.id())
        ))
    });
    warnings.take(MOST_WARNINGS).for_each(|text| cx.warn(text));
    Ok(())
}

/// Those that share the most words, where a word that few have counts for more.
fn candidates(db: &Reader, statement: &Statement, own: MemoryId) -> Result<Vec<MemoryId>> {
    let mut scores = HashMap::<MemoryId, f64>::new();
    for word in statement.words.iter().take(MOST_WORDS) {
        let having = db.anchored_at(&Anchor::Word(word.clone()), NEWEST_WITH_A_WORD)?;
        for id in having.iter().filter(|id| **id != own) {
            *scores.entry(*id).or_default() += 1.0 / (having.len() as f64).sqrt();
        }
    }
    let mut best = Vec::from_iter(scores);
    best.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    Ok(best.iter().take(CANDIDATES).map(|(id, _)| *id).collect())
}
