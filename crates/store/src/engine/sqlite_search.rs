//! The search index on SQLite: FTS5, holding terms and no text.

use std::ops::RangeInclusive;

use cleo_model::Result;

use super::sqlite::Sqlite;
use super::{EachStrength, Engine, FIELD_WEIGHTS, Fields, Search, SearchIndex, Value};
use crate::column::{get, params};

/// The `ascii` tokenizer splits at our spaces and leaves every other script alone.
pub const SCHEMA: &str = "
    CREATE VIRTUAL TABLE search_index USING fts5(
      title, tags, body, content = '', contentless_delete = 1, tokenize = \"ascii tokenchars '+#'\"
    );
    CREATE VIRTUAL TABLE search_terms USING fts5vocab(search_index, row)";

/// Terms hold no quotation mark.
fn quoted(term: &str) -> String {
    format!("\"{term}\"")
}

impl SearchIndex for Sqlite {
    fn put_document(&self, document: i64, fields: &Fields) -> Result<()> {
        let [title, tags, body] = fields.each_ref().map(|terms| terms.join(" "));
        self.execute(
            "INSERT OR REPLACE INTO search_index (rowid, title, tags, body) VALUES (?1, ?2, ?3, ?4)",
            params![document, title, tags, body],
        )?;
        Ok(())
    }

    fn clear_documents(&self) -> Result<()> {
        self.script("INSERT INTO search_index (search_index) VALUES ('delete-all')")
    }

    fn each_posting(&self, each: &mut dyn FnMut(i64, &str)) -> Result<()> {
        self.script(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.search_postings
             USING fts5vocab(main, search_index, instance)",
        )?;
        self.query(
            "SELECT DISTINCT term, doc FROM temp.search_postings",
            &[],
            &mut |row| {
                each(get(row, 1)?, &get::<String>(row, 0)?);
                Ok(())
            },
        )
    }

    fn scores(&self, search: &Search) -> Result<Vec<(i64, f64)>> {
        let expression = search.expression(quoted, " AND ", " OR ");

        let [title, tags, body] = FIELD_WEIGHTS;
        let mut scores = Vec::new();
        self.query(
            &format!(
                "SELECT rowid, -bm25(search_index, {title}, {tags}, {body})
                 FROM search_index
                 WHERE search_index MATCH ?1 AND rowid BETWEEN ?2 AND ?3"
            ),
            params![
                expression,
                *search.documents.start(),
                *search.documents.end()
            ],
            &mut |row| {
                scores.push((get(row, 0)?, get(row, 1)?));
                Ok(())
            },
        )?;
        Ok(scores)
    }

    fn each_strength(
        &self,
        words: &[Vec<String>],
        documents: RangeInclusive<i64>,
        each: EachStrength,
    ) -> Result<()> {
        // With boundless weights a term scores all that it can, so the division leaves its strength.
        let [title, tags, body] = FIELD_WEIGHTS;
        let sql = format!(
            "SELECT rowid, bm25(search_index, {title}, {tags}, {body}) / (
               SELECT bm25(search_index, 1e18, 1e18, 1e18) FROM search_index(?1) LIMIT 1
             )
             FROM search_index(?1) WHERE rowid BETWEEN ?2 AND ?3"
        );
        for (word, terms) in words.iter().enumerate() {
            for term in terms {
                let (first, last) = (*documents.start(), *documents.end());
                self.query(&sql, params![quoted(term), first, last], &mut |row| {
                    each(word, get(row, 0)?, get(row, 1)?);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn has_term(&self, term: &str, documents: RangeInclusive<i64>) -> Result<bool> {
        let mut found = false;
        self.query(
            "SELECT 1 FROM search_index WHERE search_index MATCH ?1 AND rowid BETWEEN ?2 AND ?3 LIMIT 1",
            params![quoted(term), *documents.start(), *documents.end()],
            &mut |_| {
                found = true;
                Ok(())
            },
        )?;
        Ok(found)
    }

    fn each_term(&self, prefix: &str, each: &mut dyn FnMut(&str)) -> Result<()> {
        self.query(
            "SELECT term FROM search_terms WHERE term >= ?1 AND term <= ?2",
            params![prefix.to_owned(), format!("{prefix}{}", char::MAX)],
            &mut |row| {
                if let Value::Text(term) = row.value(0)? {
                    each(&term);
                }
                Ok(())
            },
        )
    }
}
