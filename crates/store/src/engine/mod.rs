//! The seam between the shared SQL and a database engine.
//!
//! Shared SQL numbers its parameters `?1`, `?2`, … and stores only text, integers and reals.
//! It casts the result of `SUM` and `AVG`, and never counts on the order of rows or of NULLs.

pub mod postgres;
pub mod sqlite;
mod sqlite_search;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

use cleo_model::{Result, Timestamp};

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

pub trait Row {
    fn value(&self, column: usize) -> Result<Value<'_>>;
    fn names(&self) -> Vec<String>;
}

/// Called for each row. It must not use the engine.
pub type EachRow<'a> = &'a mut dyn FnMut(&dyn Row) -> Result<()>;

/// How an engine spells each `{word}` of the migrations.
pub type Dialect = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// One consistent view, which blocks nobody.
    Read,
    /// The same, for a visitor who waits for nobody either.
    Glance,
    /// The project's only writer until the transaction ends; others wait.
    Write,
}

pub trait Engine: SearchIndex + Send {
    /// Where the store is, fit to be printed.
    fn address(&self) -> String;
    fn dialect(&self) -> Dialect;

    /// Starts a transaction, and tells the time by the clock that all its users share.
    fn begin(&self, access: Access) -> Result<Timestamp>;
    fn commit(&self) -> Result<()>;
    fn rollback(&self);

    fn has_schema(&self) -> Result<bool>;
    fn script(&self, sql: &str) -> Result<()>;
    fn execute(&self, sql: &str, params: &[Value]) -> Result<u64>;
    fn query(&self, sql: &str, params: &[Value], each: EachRow) -> Result<()>;

    /// Like `execute`, but need not wait: a failure may show only in a later call, or the commit.
    fn send(&self, sql: &str, params: &[Value]) -> Result<()> {
        self.execute(sql, params).map(drop)
    }

    /// The store's own file, if it is one.
    fn file(&self) -> Option<&Path> {
        None
    }

    /// Fails on damage outside the search index. A server looks after its own files.
    fn check_integrity(&self) -> Result<()> {
        Ok(())
    }

    /// Makes the place that the first migration puts its tables in.
    fn make_schema(&self) -> Result<()> {
        Ok(())
    }

    /// A whole store is about to be copied out or in, which may take long.
    fn before_copy(&self) -> Result<()> {
        Ok(())
    }

    /// Rows were copied in with their serial numbers, and new ones must come after them.
    fn after_copy(&self) -> Result<()> {
        Ok(())
    }
}

/// A document's terms, most telling field first: title, tags, body.
pub type Fields = [Vec<String>; 3];

/// How much a match in each of the [`Fields`] counts.
pub const FIELD_WEIGHTS: [f64; 3] = [5.0, 3.0, 1.0];

pub struct Search<'a> {
    pub documents: RangeInclusive<i64>,
    /// For each word of the query, the terms that may stand for it. None is empty.
    pub words: &'a [Vec<String>],
    pub needs_every_word: bool,
}

impl Search<'_> {
    /// The query, written with one engine's quoting and operators.
    fn expression(&self, quoted: fn(&str) -> String, and: &str, or: &str) -> String {
        let any_of = |terms: &Vec<String>| {
            let terms: Vec<_> = terms.iter().map(|term| quoted(term)).collect();
            format!("({})", terms.join(or))
        };
        let words: Vec<_> = self.words.iter().map(any_of).collect();
        words.join(if self.needs_every_word { and } else { or })
    }
}

pub type EachStrength<'a> = &'a mut dyn FnMut(usize, i64, f64);

/// Full-text search over terms that are already folded and stemmed.
pub trait SearchIndex {
    fn put_document(&self, document: i64, fields: &Fields) -> Result<()>;
    fn clear_documents(&self) -> Result<()>;

    /// Those of a document's terms that the index would hold.
    fn terms_kept<'a>(&self, fields: &'a Fields) -> BTreeSet<&'a str> {
        fields.iter().flatten().map(String::as_str).collect()
    }
    /// Each document with each of its terms, once.
    fn each_posting(&self, each: &mut dyn FnMut(i64, &str)) -> Result<()>;

    /// Every matching document with its BM25 score, in any order.
    fn scores(&self, search: &Search) -> Result<Vec<(i64, f64)>>;
    /// For each word, by its place, each document that has one of its terms, and how strongly:
    /// BM25's measure of a term's weighted count against the document's length, from 0 to 1.
    fn each_strength(
        &self,
        words: &[Vec<String>],
        documents: RangeInclusive<i64>,
        each: EachStrength,
    ) -> Result<()>;
    fn has_term(&self, term: &str, documents: RangeInclusive<i64>) -> Result<bool>;
    /// The indexed terms that start with `prefix`.
    fn each_term(&self, prefix: &str, each: &mut dyn FnMut(&str)) -> Result<()>;
}
