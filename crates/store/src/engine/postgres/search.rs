//! The search index on PostgreSQL: a GIN index finds documents, and BM25 ranks them.
//!
//! Vectors and queries are written as literals, so that no dictionary or locale touches a term.
//! Nothing searches for phrases, so a term's one "position" holds its weighted count instead.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use cleo_model::Result;

use super::Postgres;
use crate::column::{get, params};
use crate::engine::bm25::{Weighed, strength, worth};
use crate::engine::{EachStrength, Engine, Fields, Peers, Search, SearchIndex, Value};

/// `search_terms` keeps terms that no document has any more; `has_term` tells.
pub const SCHEMA: &str = "
    CREATE TABLE search_index (
      document BIGINT PRIMARY KEY,
      length INTEGER NOT NULL,
      terms TSVECTOR NOT NULL
    );
    CREATE INDEX idx_search_index_terms ON search_index USING gin (terms)
      WITH (gin_pending_list_limit = 256);
    CREATE TABLE search_terms (term TEXT COLLATE \"C\" PRIMARY KEY)";

const MOST_VECTOR_BYTES: usize = (1 << 20) - 1;
/// A term's entry, padding, count of positions and position.
const BYTES_BESIDE_A_TERM: usize = 9;

/// Terms hold no quotation mark, backslash or space.
fn quoted(term: &str) -> String {
    format!("'{term}'")
}

fn expression(search: &Search) -> String {
    let any_of = |terms: &Vec<String>| {
        let terms: Vec<_> = terms.iter().map(|term| quoted(term)).collect();
        format!("({})", terms.join(" | "))
    };
    let words: Vec<_> = search.words.iter().map(any_of).collect();
    words.join(if search.needs_every_word {
        " & "
    } else {
        " | "
    })
}

/// If one vector cannot hold all the terms, the lightest are left out.
fn weighed(fields: &Fields) -> Weighed<'_> {
    let (mut weighed, mut bytes) = (Weighed::of(fields), 0);
    weighed.counts.reverse();
    weighed.counts.retain(|(term, _)| {
        bytes += term.len() + BYTES_BESIDE_A_TERM;
        bytes <= MOST_VECTOR_BYTES
    });
    weighed
}

/// Each term of `?2` in each document that matches `?1`, with its count and the document's length.
/// Marking the terms and filtering by the mark spares unpacking each whole vector.
const MATCHES: &str = "document, lexeme, positions[1]::float8, length::float8
    FROM search_index, unnest(ts_filter(setweight(terms, 'A', string_to_array(?2, ' ')), '{a}'))
    WHERE terms @@ ?1::tsquery AND document BETWEEN ?3 AND ?4";

/// What BM25 needs to know of the whole index.
#[derive(Default)]
struct Corpus {
    mean_length: f64,
    /// For each term of the query. One that stands for several words counts as often.
    worths: HashMap<String, f64>,
}

impl Corpus {
    fn score(&self, term: &str, count: f64, length: f64) -> f64 {
        let worth = self.worths.get(term).copied().unwrap_or_default();
        worth * strength(count, length / self.mean_length)
    }
}

impl Postgres {
    fn corpus(&self, terms: &str) -> Result<Corpus> {
        let mut corpus = Corpus::default();
        self.query(
            "SELECT term, documents, mean_length,
               (SELECT COUNT(*) FROM search_index WHERE terms @@ quote_literal(term)::tsquery)::float8
             FROM unnest(string_to_array(?1, ' ')) AS term,
               (SELECT COUNT(*)::float8, COALESCE(AVG(length), 1)::float8 FROM search_index WHERE length > 0)
                 AS whole (documents, mean_length)",
            params![terms.to_owned()],
            &mut |row| {
                corpus.mean_length = get(row, 2)?;
                *corpus.worths.entry(get(row, 0)?).or_default() += worth(get(row, 1)?, get(row, 3)?);
                Ok(())
            },
        )?;
        Ok(corpus)
    }
}

impl SearchIndex for Postgres {
    fn put_document(&self, document: i64, fields: &Fields) -> Result<()> {
        let Weighed { length, counts } = weighed(fields);
        let entry = |(term, count): &(&str, u32)| format!("{}:{count}", quoted(term));
        let entries: Vec<_> = counts.iter().map(entry).collect();
        self.send(
            "WITH vocabulary AS (
               INSERT INTO search_terms SELECT unnest(tsvector_to_array(?3::tsvector))
               ON CONFLICT DO NOTHING
             )
             INSERT INTO search_index (document, length, terms) VALUES (?1, ?2, ?3::tsvector)
             ON CONFLICT (document) DO UPDATE SET length = excluded.length, terms = excluded.terms",
            params![document, length, entries.join(" ")],
        )
    }

    fn clear_documents(&self) -> Result<()> {
        self.script("DELETE FROM search_index; DELETE FROM search_terms")
    }

    fn terms_kept<'a>(&self, fields: &'a Fields) -> BTreeSet<&'a str> {
        weighed(fields)
            .counts
            .into_iter()
            .map(|(term, _)| term)
            .collect()
    }

    fn each_posting(&self, each: &mut dyn FnMut(i64, &str)) -> Result<()> {
        self.query(
            "SELECT document, unnest(tsvector_to_array(terms)) FROM search_index",
            &[],
            &mut |row| {
                each(get(row, 0)?, &get::<String>(row, 1)?);
                Ok(())
            },
        )
    }

    fn scores(&self, search: &Search) -> Result<Vec<(i64, f64)>> {
        let terms = search.words.concat().join(" ");
        let corpus = self.corpus(&terms)?;

        let mut scores = HashMap::<i64, f64>::new();
        self.query(
            &format!("SELECT {MATCHES}"),
            params![
                expression(search),
                terms,
                *search.documents.start(),
                *search.documents.end()
            ],
            &mut |row| {
                let score = corpus.score(&get::<String>(row, 1)?, get(row, 2)?, get(row, 3)?);
                *scores.entry(get(row, 0)?).or_default() += score;
                Ok(())
            },
        )?;
        Ok(scores.into_iter().collect())
    }

    fn each_strength(
        &self,
        words: &[Vec<String>],
        documents: RangeInclusive<i64>,
        peers: Peers,
        each: EachStrength,
    ) -> Result<()> {
        let terms = words.concat();
        if terms.is_empty() {
            return Ok(());
        }
        let any: Vec<_> = terms.iter().map(|term| quoted(term)).collect();
        let (first, last) = (*documents.start(), *documents.end());
        let among = match peers {
            Peers::All => String::new(),
            Peers::Newest(most) => {
                format!("AND document BETWEEN ?3 AND ?4 ORDER BY document DESC LIMIT {most}")
            }
        };
        self.query(
            &format!(
                "SELECT (SELECT AVG(length)::float8
                         FROM (SELECT length FROM search_index WHERE length > 0 {among}) AS peers),
                   {MATCHES}"
            ),
            params![any.join(" | "), terms.join(" "), first, last],
            &mut |row| {
                let (mean_length, length): (f64, f64) = (get(row, 0)?, get(row, 4)?);
                let (document, term) = (get(row, 1)?, get(row, 2)?);
                let strength = strength(get(row, 3)?, length / mean_length);
                let meant = (0..words.len()).filter(|word| words[*word].contains(&term));
                meant.for_each(|word| each(word, document, strength));
                Ok(())
            },
        )
    }

    fn has_term(&self, term: &str, documents: RangeInclusive<i64>) -> Result<bool> {
        // Given the LIMIT, the planner would hope for an early match and read the whole table.
        self.finds_any(
            "WITH found AS MATERIALIZED (SELECT document FROM search_index WHERE terms @@ ?1::tsquery)
             SELECT 1 FROM found WHERE document BETWEEN ?2 AND ?3 LIMIT 1",
            params![quoted(term), *documents.start(), *documents.end()],
        )
    }

    fn each_term(&self, prefix: &str, each: &mut dyn FnMut(&str)) -> Result<()> {
        self.query(
            "SELECT term FROM search_terms WHERE starts_with(term, ?1)",
            params![prefix.to_owned()],
            &mut |row| {
                if let Value::Text(term) = row.value(0)? {
                    each(&term);
                }
                Ok(())
            },
        )
    }
}
