//! From records to vectors, and from a query to how close each record is.

use std::collections::{HashMap, HashSet};

use cleo_embed::{Model, packed};
use cleo_formats::plain::{self, CodeBlocks};
use cleo_model::search::RecordId;
use cleo_store::{TextDigest, Texts, Vectors, digest_of};

use super::choice::{Choice, Shelf};
use crate::prelude::*;
use crate::search::Closeness;

/// With a title, that is about the 128 to 256 tokens that small sentence models are trained on.
const PASSAGE_WORDS: usize = 100;
const MOST_PASSAGES: usize = 48;
const MOST_PASSAGE_BYTES: usize = 2_000;

/// How much is embedded at a time, and so the most that a search waits for, but for one long record.
const BATCH_BYTES: usize = 16_000;
const BATCH_RECORDS: usize = 64;

pub type Digests = Vec<(RecordId, TextDigest)>;

/// The records whose texts are read, and only wait for the model.
pub struct Batch(Vec<(TextDigest, Vec<String>)>);

impl Batch {
    /// Takes the next few from the end of `waiting`.
    pub fn take(db: &Reader, waiting: &mut Digests) -> Result<Self> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && batch.len() < BATCH_RECORDS
            && let Some((id, _)) = waiting.pop()
        {
            // The record may have changed since it was listed.
            let texts = db.texts_of(id)?;
            let passages = passages(&texts);
            bytes += passages.iter().map(String::len).sum::<usize>();
            batch.push((digest_of(&texts), passages));
        }
        Ok(Self(batch))
    }
}

/// The title alone, then each stretch of the body under the title.
fn passages([title, _, body]: &Texts) -> Vec<String> {
    let body = plain::text(body, CodeBlocks::Dropped);
    let words: Vec<_> = body.split_whitespace().collect();
    let stretches = words.chunks(PASSAGE_WORDS).take(MOST_PASSAGES);
    let titled = stretches.map(|words| format!("{title}. {}", words.join(" ")));

    let all = std::iter::once(title.clone()).chain(titled);
    all.map(|text| clipped(&text, MOST_PASSAGE_BYTES)).collect()
}

/// One record for each text that has no vectors, the newest last.
pub fn waiting(mut records: Digests, has_vectors: impl Fn(&TextDigest) -> bool) -> Digests {
    let mut seen = HashSet::new();
    records.retain(|(_, digest)| !has_vectors(digest) && seen.insert(*digest));
    records.sort_unstable_by_key(|(id, _)| (id.number, id.kind));
    records
}

pub fn stored(vectors: &Vectors) -> Result<HashSet<TextDigest>> {
    let mut digests = HashSet::new();
    vectors.each(|digest, _| {
        digests.insert(digest);
    })?;
    Ok(digests)
}

pub struct Index {
    model: Model,
    choice: Choice,
    pub vectors: Vectors,
}

impl Index {
    pub fn open(shelf: &Shelf, choice: &Choice) -> Result<Self> {
        Ok(Self {
            model: choice.load()?,
            choice: choice.clone(),
            vectors: Vectors::open(&shelf.vectors_file(choice))?,
        })
    }

    pub fn add(&self, Batch(records): Batch) -> Result<Vec<(TextDigest, Vec<u8>)>> {
        let texts = records.iter().flat_map(|(_, passages)| passages);
        let texts = texts.map(|text| format!("{}{text}", self.model.prefixes.document));
        let mut vectors = self.model.embed(&Vec::from_iter(texts))?.into_iter();

        let mut added = Vec::new();
        for (digest, passages) in records {
            let own = vectors.by_ref().take(passages.len());
            let bytes = own.flat_map(|vector| packed::pack(&vector));
            added.push((digest, bytes.collect()));
        }
        self.vectors.put(&added)?;
        Ok(added)
    }

    /// Embeds one batch of the `records` that wait, and tells how many still have no vectors.
    pub fn closeness(
        &self,
        query: &str,
        records: Digests,
        batch: impl FnOnce(Digests) -> Result<Batch>,
    ) -> Result<(Closeness, usize)> {
        let query = self.model.prefixes.query.clone() + &clipped(query, MOST_PASSAGE_BYTES);
        let query = packed::pack(&self.model.embed(&[query])?.concat());

        let mut by_digest: HashMap<_, _> = records.iter().map(|(_, text)| (*text, None)).collect();
        self.vectors.each(|digest, passages| {
            if let Some(close) = by_digest.get_mut(&digest) {
                *close = Some(packed::closeness(&query, passages));
            }
        })?;

        let waiting = waiting(records.clone(), |digest| by_digest[digest].is_some());
        if !waiting.is_empty() {
            for (digest, passages) in self.add(batch(waiting)?)? {
                by_digest.insert(digest, Some(packed::closeness(&query, &passages)));
            }
        }

        let close = |(id, digest): &(RecordId, _)| {
            Some((*id, self.choice.scaled(by_digest[digest]?.into())))
        };
        let closeness: Closeness = records.iter().filter_map(close).collect();
        let without = records.len() - closeness.len();
        Ok((closeness, without))
    }
}
