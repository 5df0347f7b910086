//! One index over all kinds of record: stemmed, weighted by field and forgiving of typos.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;

use cleo_model::decision::Decision;
use cleo_model::task::Task;
use cleo_model::{Code, Numbered, Result, terms};

use crate::column::params;
use crate::engine::{Fields, Search};
use crate::record::Record;
use crate::transaction::{Reader, Writer};

const MOST_QUERY_TERMS: usize = 200;
const MOST_CORRECTIONS: usize = 8;

/// Each kind has its own range of document numbers, so a search of one kind skips the others.
#[derive(Clone, Copy, Debug)]
pub enum SearchKind {
    Decision = 0,
    Task = 1,
    Spec = 2,
    Research = 3,
    SmallDecision = 4,
    Pattern = 5,
    Learning = 6,
}

impl SearchKind {
    fn document(self, number: u32) -> i64 {
        (self as i64) << 32 | i64::from(number)
    }

    fn documents(self) -> RangeInclusive<i64> {
        self.document(0)..=self.document(u32::MAX)
    }
}

pub trait Searchable: Record {
    const KIND: SearchKind;

    /// Title, tags and body.
    fn texts(&self, db: &Reader) -> Result<[String; 3]>;
}

impl Searchable for Decision {
    const KIND: SearchKind = SearchKind::Decision;

    fn texts(&self, _: &Reader) -> Result<[String; 3]> {
        let tags = [self.keywords.join(" "), self.governs.join(" ")].join(" ");
        Ok([
            self.title.clone(),
            tags,
            format!("{} {}", self.summary, self.content),
        ])
    }
}

impl Searchable for Task {
    const KIND: SearchKind = SearchKind::Task;

    fn texts(&self, db: &Reader) -> Result<[String; 3]> {
        let mut body = vec![self.description.clone(), self.acceptance.join(" ")];
        if self.version > 1 {
            body.extend(db.notes(self.id)?.into_iter().map(|note| note.text));
        }
        let tags = [self.labels.join(" "), self.files.join(" ")].join(" ");
        Ok([self.title.clone(), tags, body.join(" ")])
    }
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
        let typed = terms::of_query(query);
        if typed.len() > MOST_QUERY_TERMS {
            return Err(Code::ValidationError
                .because(format!(
                    "the query has more than {MOST_QUERY_TERMS} different words"
                ))
                .fix("shorten it"));
        }
        let words: Result<Vec<_>> = typed
            .into_iter()
            .map(|term| self.spellings(kind, term))
            .collect();
        let mut words = words?;
        words.retain(|spellings| !spellings.is_empty());

        let scores = |needs_every_word| {
            self.engine.scores(&Search {
                documents: kind.documents(),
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
        scores.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));

        let hit = |(document, score): &(i64, f64)| Hit {
            id: Id::from_number(*document as u32),
            score: *score,
        };
        Ok(scores.iter().map(hit).collect())
    }

    /// The term itself if some record has it, else the indexed terms that it most likely meant.
    fn spellings(&self, kind: SearchKind, term: String) -> Result<Vec<String>> {
        if self.engine.has_term(&term, kind.documents())? {
            return Ok(vec![term]);
        }
        // A slip seldom hits the first letter, and the whole vocabulary is much slower to read.
        let first_letter: String = term.chars().take(1).collect();
        let near = self.corrections(kind, &term, &first_letter)?;
        if near.is_empty() {
            self.corrections(kind, &term, "")
        } else {
            Ok(near)
        }
    }

    fn corrections(&self, kind: SearchKind, typed: &str, prefix: &str) -> Result<Vec<String>> {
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
            if self.engine.has_term(&known, kind.documents())? {
                nearest = distance;
                corrections.push(known);
            }
        }
        Ok(corrections)
    }
}

impl Reader<'_> {
    /// How many records are missing from the index, are there with other terms, or are there alone.
    pub fn count_misindexed(&self) -> Result<usize> {
        // A term is folded in once from the index and once from its record, so a match leaves zero.
        let hasher = RandomState::new();
        let mut differences = HashMap::<i64, u64>::new();
        let mut fold = |document, term: &str| {
            *differences.entry(document).or_default() ^= hasher.hash_one(term.to_ascii_lowercase());
        };
        self.engine.each_posting(&mut fold)?;
        self.each_document(&mut |document, fields| {
            let terms = self.engine.terms_kept(fields);
            terms.into_iter().for_each(|term| fold(document, term));
            Ok(())
        })?;
        Ok(differences.values().filter(|left| **left != 0).count())
    }

    fn document_of<T: Searchable>(&self, record: &T) -> Result<(i64, Fields)> {
        let fields = record.texts(self)?.map(|text| terms::of(&text));
        Ok((T::KIND.document(record.number().unwrap_or(0)), fields))
    }

    /// What the index should hold.
    fn each_document(&self, each: EachDocument) -> Result<()> {
        self.each_document_of::<Decision>(each)?;
        self.each_document_of::<Task>(each)
    }

    fn each_document_of<T: Searchable>(&self, each: EachDocument) -> Result<()> {
        let mut after = -1_i64;
        loop {
            let records: Vec<T> = self.select(
                "WHERE number > ?1 ORDER BY number LIMIT 500",
                params![after],
            )?;
            for record in &records {
                let (document, fields) = self.document_of(record)?;
                each(document, &fields)?;
            }
            match records.last().and_then(Record::number) {
                Some(number) => after = number.into(),
                None => return Ok(()),
            }
        }
    }
}

type EachDocument<'a> = &'a mut dyn FnMut(i64, &Fields) -> Result<()>;

impl Writer<'_> {
    pub fn index<T: Searchable>(&self, record: &T) -> Result<()> {
        let (document, fields) = self.document_of(record)?;
        self.engine.put_document(document, &fields)
    }

    /// Brings the index up to date for one number of a table, which may have no record any more.
    pub fn index_number(&self, table: &str, number: u32) -> Result<()> {
        match table {
            Decision::TABLE => self.index_at::<Decision>(number),
            Task::TABLE => self.index_at::<Task>(number),
            _ => Ok(()),
        }
    }

    fn index_at<T: Searchable>(&self, number: u32) -> Result<()> {
        match self.select_one::<T>("WHERE number = ?1", params![number])? {
            Some(record) => self.index(&record),
            None => self
                .engine
                .put_document(T::KIND.document(number), &Fields::default()),
        }
    }

    pub fn rebuild_search_index(&self) -> Result<()> {
        self.engine.clear_documents()?;
        self.each_document(&mut |document, fields| self.engine.put_document(document, fields))
    }
}
