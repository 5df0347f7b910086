//! The search index on SQLite. FTS5 finds the rows that hold a term, and their numbers do the rest.
//!
//! A document has one row for each weighted count among its terms. A row's number is made of the
//! document, its length and that count, which is all that BM25 needs. FTS5's own `bm25` would look
//! up the length of every match, and take five times as long.

use std::ops::RangeInclusive;

use cleo_model::Result;

use super::bm25::{COUNT_BITS, LENGTH_BITS, Weighed, strength, worth};
use super::sqlite::Sqlite;
use super::{EachStrength, Engine, Fields, Peers, Search, SearchIndex, Value};
use crate::column::{get, params};

/// The `ascii` tokenizer splits at our spaces and leaves every other script alone.
/// `search_terms` keeps terms that no document has any more; `has_term` tells.
pub const SCHEMA: &str = "
    DROP TABLE IF EXISTS search_terms;
    DROP TABLE IF EXISTS search_index;
    DROP TABLE IF EXISTS search_totals;
    CREATE VIRTUAL TABLE search_index USING fts5(
      terms, detail = none, columnsize = 0, tokenize = \"ascii tokenchars '+#'\"
    );
    CREATE TABLE search_terms (term TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE search_totals (documents INTEGER, length INTEGER);
    INSERT INTO search_totals VALUES (0, 0)";

const DOCUMENT_SHIFT: u32 = LENGTH_BITS + COUNT_BITS;

/// The number of a row of the index.
#[derive(Clone, Copy)]
struct Posting(i64);

impl Posting {
    fn new(document: i64, length: u32, count: u32) -> Self {
        Self(document << DOCUMENT_SHIFT | i64::from(length << COUNT_BITS | count))
    }

    /// The first and the last that these documents can have.
    fn bounds(documents: RangeInclusive<i64>) -> [i64; 2] {
        let after = (documents.end() + 1) << DOCUMENT_SHIFT;
        [documents.start() << DOCUMENT_SHIFT, after - 1]
    }

    fn document(self) -> i64 {
        self.0 >> DOCUMENT_SHIFT
    }

    fn length(self) -> i64 {
        self.0 >> COUNT_BITS & ((1 << LENGTH_BITS) - 1)
    }

    fn strength(self, corpus: &Corpus) -> f64 {
        let count = self.0 & ((1 << COUNT_BITS) - 1);
        strength(count as f64, self.length() as f64 / corpus.mean_length)
    }
}

#[derive(Default)]
struct Corpus {
    documents: f64,
    mean_length: f64,
}

/// Terms hold no quotation mark.
fn quoted(term: &str) -> String {
    format!("\"{term}\"")
}

impl Sqlite {
    fn corpus(&self) -> Result<Corpus> {
        let mut corpus = Corpus::default();
        let sql = "SELECT documents, length FROM search_totals";
        self.query(sql, &[], &mut |row| {
            corpus.documents = get::<i64>(row, 0)?.max(1) as f64;
            corpus.mean_length = get::<i64>(row, 1)?.max(1) as f64 / corpus.documents;
            Ok(())
        })?;
        Ok(corpus)
    }

    fn newest(&self, documents: RangeInclusive<i64>, most: u32) -> Result<Corpus> {
        let [first, last] = Posting::bounds(documents);
        let sql = format!(
            "SELECT DISTINCT rowid >> {COUNT_BITS} << {COUNT_BITS} FROM search_index
             WHERE rowid BETWEEN ?1 AND ?2 ORDER BY rowid DESC LIMIT {most}"
        );
        let newest = self.postings(&sql, params![first, last])?;
        let length: i64 = newest.iter().map(|one| one.length()).sum();
        let documents = newest.len().max(1) as f64;
        Ok(Corpus {
            documents,
            mean_length: length.max(1) as f64 / documents,
        })
    }

    fn postings(&self, sql: &str, params: &[Value]) -> Result<Vec<Posting>> {
        let mut postings = Vec::new();
        self.query(sql, params, &mut |row| {
            get(row, 0).map(|number| postings.push(Posting(number)))
        })?;
        Ok(postings)
    }

    fn postings_of(&self, term: &str, documents: RangeInclusive<i64>) -> Result<Vec<Posting>> {
        let [first, last] = Posting::bounds(documents);
        self.postings(
            "SELECT rowid FROM search_index(?1) WHERE rowid BETWEEN ?2 AND ?3",
            params![quoted(term), first, last],
        )
    }

    /// Gives the length that it had.
    fn remove_document(&self, document: i64) -> Result<i64> {
        let [first, last] = Posting::bounds(document..=document);
        let rows = self.postings(
            "SELECT rowid FROM search_index WHERE rowid BETWEEN ?1 AND ?2",
            params![first, last],
        )?;
        for row in &rows {
            self.send("DELETE FROM search_index WHERE rowid = ?1", params![row.0])?;
        }
        Ok(rows.first().map_or(0, |row| row.length()))
    }

    fn learn_term(&self, term: &str) -> Result<()> {
        if !self.known_terms.borrow().contains(term) {
            let sql = "INSERT OR IGNORE INTO search_terms VALUES (?1)";
            self.send(sql, &[Value::Text(term.into())])?;
            self.known_terms.borrow_mut().insert(term.to_owned());
        }
        Ok(())
    }
}

impl SearchIndex for Sqlite {
    fn put_document(&self, document: i64, fields: &Fields) -> Result<()> {
        let old_length = self.remove_document(document)?;
        let Weighed { length, counts } = Weighed::of(fields);
        for alike in counts.chunk_by(|one, other| one.1 == other.1) {
            let terms: Vec<_> = alike.iter().map(|(term, _)| *term).collect();
            terms.iter().try_for_each(|term| self.learn_term(term))?;
            self.send(
                "INSERT INTO search_index (rowid, terms) VALUES (?1, ?2)",
                params![
                    Posting::new(document, length, alike[0].1).0,
                    terms.join(" ")
                ],
            )?;
        }

        let length = i64::from(length);
        self.send(
            "UPDATE search_totals SET documents = documents + ?1, length = length + ?2",
            params![length.signum() - old_length.signum(), length - old_length],
        )
    }

    fn clear_documents(&self) -> Result<()> {
        // Made anew, since deleting from a damaged index would trust it.
        self.known_terms.take();
        self.script(SCHEMA)
    }

    fn each_posting(&self, each: &mut dyn FnMut(i64, &str)) -> Result<()> {
        self.script(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.search_postings
             USING fts5vocab(main, search_index, instance)",
        )?;
        self.query(
            "SELECT term, doc FROM temp.search_postings",
            &[],
            &mut |row| {
                each(Posting(get(row, 1)?).document(), &get::<String>(row, 0)?);
                Ok(())
            },
        )
    }

    fn scores(&self, search: &Search) -> Result<Vec<(i64, f64)>> {
        let corpus = self.corpus()?;
        let mut matches = Vec::new();
        for (word, terms) in search.words.iter().enumerate() {
            for term in terms {
                // A term's rarity is that among all documents, of whatever kind.
                let sql = "SELECT rowid FROM search_index(?1)";
                let mut postings = self.postings(sql, params![quoted(term)])?;
                let worth = worth(corpus.documents, postings.len() as f64);
                postings.retain(|posting| search.documents.contains(&posting.document()));
                let scored = |one: Posting| (one.document(), word, worth * one.strength(&corpus));
                matches.extend(postings.into_iter().map(scored));
            }
        }
        matches.sort_by_key(|(document, ..)| *document);

        let mut scores = Vec::new();
        for own in matches.chunk_by(|one, other| one.0 == other.0) {
            let words_found = || own.chunk_by(|one, other| one.1 == other.1).count();
            if !search.needs_every_word || words_found() == search.words.len() {
                scores.push((own[0].0, own.iter().map(|(.., score)| score).sum()));
            }
        }
        Ok(scores)
    }

    fn each_strength(
        &self,
        words: &[Vec<String>],
        documents: RangeInclusive<i64>,
        peers: Peers,
        each: EachStrength,
    ) -> Result<()> {
        let corpus = match peers {
            Peers::All => self.corpus()?,
            Peers::Newest(most) => self.newest(documents.clone(), most)?,
        };
        for (word, terms) in words.iter().enumerate() {
            for term in terms {
                for posting in self.postings_of(term, documents.clone())? {
                    each(word, posting.document(), posting.strength(&corpus));
                }
            }
        }
        Ok(())
    }

    fn has_term(&self, term: &str, documents: RangeInclusive<i64>) -> Result<bool> {
        let [first, last] = Posting::bounds(documents);
        self.finds_any(
            "SELECT 1 FROM search_index(?1) WHERE rowid BETWEEN ?2 AND ?3 LIMIT 1",
            params![quoted(term), first, last],
        )
    }

    fn each_term(&self, prefix: &str, each: &mut dyn FnMut(&str)) -> Result<()> {
        self.query(
            "SELECT string_agg(term, ' ') FROM search_terms WHERE term BETWEEN ?1 AND ?2",
            params![prefix.to_owned(), format!("{prefix}{}", char::MAX)],
            &mut |row| {
                if let Value::Text(terms) = row.value(0)? {
                    terms.split_ascii_whitespace().for_each(&mut *each);
                }
                Ok(())
            },
        )
    }
}
