//! One index over all kinds of record: stemmed, weighted by field and forgiving of typos.

mod facts;
mod indexing;
mod relevance;
mod texts;

use std::ops::RangeInclusive;

use cleo_model::search::RecordId;
pub use cleo_model::search::SearchKind;
use cleo_model::{Code, Keyword, Numbered, Result, terms};
pub use facts::{Heading, Stale};
pub use indexing::{TextDigest, digest_of};
pub(crate) use indexing::{Unindexed, index_change, index_note, index_record};
pub use relevance::ByWords;

use crate::column::unreadable;
use crate::engine::Search;
use crate::filter::Found;
use crate::record::Record;
use crate::transaction::Reader;

const MOST_QUERY_TERMS: usize = 200;
const MOST_CORRECTIONS: usize = 8;

/// Title, tags and body. If all are empty, the record is not indexed.
pub type Texts = [String; 3];

pub trait Searchable: Record {
    const KIND: SearchKind;

    /// Those of the record itself.
    fn texts(&self) -> Texts;

    /// With those of other records that it is found by.
    fn all_texts(&self, _: &Reader) -> Result<Texts> {
        Ok(self.texts())
    }
}

/// Evaluates one expression with a name for the type of record that a kind stands for.
macro_rules! with_record_type {
    ($kind:expr, $name:ident => $body:expr) => {
        with_record_type!($kind, $name => $body;
            Decision decision::Decision,
            Task task::Task,
            Spec spec::Spec,
            Research manifest::ManifestEntry,
            SmallDecision memory::SmallDecision,
            Pattern memory::Pattern,
            Learning memory::Learning
        )
    };
    ($kind:expr, $name:ident => $body:expr; $($variant:ident $module:ident::$record:ident),+) => {
        match $kind {
            $(SearchKind::$variant => {
                type $name = cleo_model::$module::$record;
                $body
            })+
        }
    };
}
use with_record_type;

type Documents = RangeInclusive<i64>;

/// Each kind has its own range of document numbers, so a search of one kind skips the others.
fn document(id: RecordId) -> i64 {
    (id.kind as i64) << 32 | i64::from(id.number)
}

fn id_at(document: i64) -> Result<RecordId> {
    let kind = SearchKind::ALL.get((document >> 32) as usize);
    Ok(RecordId {
        kind: *kind.ok_or_else(|| unreadable(document))?,
        number: document as u32,
    })
}

fn documents(first: SearchKind, last: SearchKind) -> Documents {
    let at = |kind, number| document(RecordId { kind, number });
    at(first, 0)..=at(last, u32::MAX)
}

/// As few ranges as hold the documents of these kinds.
fn ranges(kinds: &[SearchKind]) -> Vec<Documents> {
    let runs = SearchKind::ALL.split(|kind| !kinds.contains(kind));
    runs.filter_map(|run| Some(documents(*run.first()?, *run.last()?)))
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    AnyWord,
    /// Records with every word; only if there are none, those with any.
    EveryWordFirst,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit<Id> {
    pub id: Id,
    pub score: f64,
}

impl<Id: Copy + PartialEq> Hit<Id> {
    /// For a record that the query names by its id.
    pub fn put_first(hits: &mut Vec<Self>, id: Id) {
        let score = hits.first().map_or(0.0, |best| best.score) + 1.0;
        hits.retain(|hit| hit.id != id);
        hits.insert(0, Self { id, score });
    }
}

impl Reader<'_> {
    /// Best first. Any text is a valid query.
    pub fn search<Id: Numbered>(
        &self,
        kind: SearchKind,
        query: &str,
        matching: Matching,
    ) -> Result<Vec<Hit<Id>>> {
        Ok(self.best_hits(kind, query, matching, usize::MAX)?.items)
    }

    /// The same, cut off after `most`.
    pub fn best_hits<Id: Numbered>(
        &self,
        kind: SearchKind,
        query: &str,
        matching: Matching,
        most: usize,
    ) -> Result<Found<Hit<Id>>> {
        let mut words = self.words_of(query, &ranges(&[kind]))?;
        words.retain(|spellings| !spellings.is_empty());

        let scores = |needs_every_word| {
            self.engine.scores(&Search {
                documents: documents(kind, kind),
                words: &words,
                needs_every_word,
            })
        };
        let mut scores = match (words.len(), matching) {
            (0, _) => Vec::new(),
            (1, _) | (_, Matching::AnyWord) => scores(false)?,
            _ => Some(scores(true)?)
                .filter(|all| !all.is_empty())
                .map_or_else(|| scores(false), Ok)?,
        };
        let total = scores.len();
        let order = |a: &(i64, f64), b: &(i64, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if most < total {
            scores.select_nth_unstable_by(most, order);
            scores.truncate(most);
        }
        scores.sort_unstable_by(order);

        let hit = |(document, score): &(i64, f64)| Hit {
            id: Id::from_number(*document as u32),
            score: *score,
        };
        let items = scores.iter().map(hit).collect();
        Ok(Found { items, total })
    }

    /// For each word of the query, the indexed terms that may stand for it.
    fn words_of(&self, query: &str, ranges: &[Documents]) -> Result<Vec<Vec<String>>> {
        self.catch_up_index()?;
        let typed = terms::of_query(query);
        if typed.len() > MOST_QUERY_TERMS {
            return Err(Code::ValidationError
                .because(format!(
                    "the query has more than {MOST_QUERY_TERMS} different words"
                ))
                .fix("shorten it"));
        }
        let words = typed.into_iter().map(|term| self.spellings(term, ranges));
        words.collect()
    }

    /// The term itself if some record has it, else the indexed terms that it most likely meant.
    fn spellings(&self, term: String, ranges: &[Documents]) -> Result<Vec<String>> {
        if self.has_term(&term, ranges)? {
            return Ok(vec![term]);
        }
        // A slip seldom hits the first letter, and the whole vocabulary is much slower to read.
        let first_letter: String = term.chars().take(1).collect();
        let near = self.corrections(&term, &first_letter, ranges)?;
        if near.is_empty() {
            self.corrections(&term, "", ranges)
        } else {
            Ok(near)
        }
    }

    fn corrections(&self, typed: &str, prefix: &str, ranges: &[Documents]) -> Result<Vec<String>> {
        let mut candidates = Vec::new();
        self.engine.each_term(prefix, &mut |known| {
            candidates.extend(
                terms::typo_distance(typed, known).map(|distance| (distance, known.to_owned())),
            );
        })?;
        candidates.sort();

        let (mut corrections, mut nearest) = (Vec::new(), usize::MAX);
        for (distance, known) in candidates {
            if distance > nearest || corrections.len() == MOST_CORRECTIONS {
                break;
            }
            if self.has_term(&known, ranges)? {
                nearest = distance;
                corrections.push(known);
            }
        }
        Ok(corrections)
    }

    fn has_term(&self, term: &str, ranges: &[Documents]) -> Result<bool> {
        for range in ranges {
            if self.engine.has_term(term, range.clone())? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
