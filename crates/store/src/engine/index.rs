//! What an engine must do to be searched.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use cleo_model::Result;

/// A document's terms, most telling field first: title, tags, body.
pub type Fields = [Vec<String>; 3];

pub struct Search<'a> {
    pub documents: RangeInclusive<i64>,
    /// For each word of the query, the terms that may stand for it. None is empty.
    pub words: &'a [Vec<String>],
    pub needs_every_word: bool,
}

/// The documents whose mean length a document's own is measured against.
#[derive(Clone, Copy)]
pub enum Peers {
    All,
    /// So many of the last among those searched.
    Newest(u32),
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
        peers: Peers,
        each: EachStrength,
    ) -> Result<()>;
    fn has_term(&self, term: &str, documents: RangeInclusive<i64>) -> Result<bool>;
    /// The indexed terms that start with `prefix`.
    fn each_term(&self, prefix: &str, each: &mut dyn FnMut(&str)) -> Result<()>;
}
