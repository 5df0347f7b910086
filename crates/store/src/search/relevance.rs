//! BM25 as a share of the most that the query could score, so that projects can be compared.

use std::collections::HashMap;

use cleo_model::Result;
use cleo_model::search::{RecordId, rarity};

use super::{SearchKind, documents, id_at, ranges};
use crate::column::params;
use crate::engine::Peers;
use crate::transaction::Reader;

const PEERS_OF_A_KIND: Peers = Peers::Newest(50);

pub struct ByWords {
    /// From 0 to 1, for each record that has a word of the query.
    pub scores: HashMap<RecordId, f64>,
    /// The indexed terms that the query's words were taken for, each with its weight.
    pub terms: Vec<(String, f64)>,
}

impl Reader<'_> {
    pub fn count_indexed(&self, kinds: &[SearchKind]) -> Result<usize> {
        self.catch_up_index()?;
        let mut records = 0;
        for range in ranges(kinds) {
            let sql = "SELECT COUNT(*) FROM search_documents WHERE document BETWEEN ?1 AND ?2";
            let count = self.value::<u32>(sql, params![*range.start(), *range.end()])?;
            records += count.unwrap_or(0) as usize;
        }
        Ok(records)
    }

    /// For each term, the records of a kind that have exactly it, and how strongly, from 0 to 1.
    /// Length is judged within the kind: beside many short tasks, every decision would be long and weak.
    pub fn strengths(
        &self,
        kind: SearchKind,
        terms: &[String],
    ) -> Result<Vec<Vec<(RecordId, f64)>>> {
        self.catch_up_index()?;
        let words: Vec<_> = terms.iter().map(|term| vec![term.clone()]).collect();
        let mut found = vec![Vec::new(); terms.len()];
        let mut keep = |word: usize, document: i64, strength: f64| {
            let number = document as u32;
            found[word].push((RecordId { kind, number }, strength));
        };
        self.engine
            .each_strength(&words, documents(kind, kind), PEERS_OF_A_KIND, &mut keep)?;
        Ok(found)
    }

    /// Any text is a valid query.
    pub fn by_words(&self, kinds: &[SearchKind], query: &str) -> Result<ByWords> {
        let (ranges, records) = (ranges(kinds), self.count_indexed(kinds)?);

        let words = self.words_of(query, &ranges)?;
        let mut strengths = vec![HashMap::<i64, f64>::new(); words.len()];
        for range in ranges {
            let mut keep = |word: usize, document, strength: f64| {
                let best = strengths[word].entry(document).or_default();
                *best = best.max(strength);
            };
            self.engine
                .each_strength(&words, range, Peers::All, &mut keep)?;
        }

        let weight = |found: &HashMap<_, _>| rarity(records, found.len());
        let whole: f64 = strengths.iter().map(weight).sum();
        let (mut scores, mut terms) = (HashMap::new(), Vec::new());
        for (spellings, found) in words.into_iter().zip(strengths) {
            let share = weight(&found) / whole;
            terms.extend(spellings.into_iter().map(|term| (term, share)));
            scores.reserve(found.len().saturating_sub(scores.len()));
            for (document, strength) in found {
                *scores.entry(id_at(document)?).or_default() += share * strength;
            }
        }
        Ok(ByWords { scores, terms })
    }
}
