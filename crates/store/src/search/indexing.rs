//! Keeping the index in step with the records.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};

use cleo_model::search::RecordId;
use cleo_model::task::Note;
use cleo_model::{Keyword, Numbered, Result, digest, terms};

use super::texts::is_searched;
use super::{SearchKind, Searchable, Texts, document, with_record_type};
use crate::column::params;
use crate::engine::{Fields, Value};
use crate::record::Record;
use crate::table::record_of;
use crate::transaction::{Reader, Writer};

/// Stands for a record's text, and changes when that does.
pub type TextDigest = i64;

pub fn digest_of(texts: &Texts) -> TextDigest {
    let digest = digest::of_fields(texts.iter().map(String::as_str));
    i64::from_str_radix(&digest[..15], 16).unwrap_or_default()
}

fn fields_of(texts: &Texts) -> Fields {
    texts.each_ref().map(|text| terms::of(text))
}

fn is_blank(texts: &Texts) -> bool {
    texts.iter().all(String::is_empty)
}

fn id_of<T: Searchable>(record: &T) -> RecordId {
    RecordId {
        kind: T::KIND,
        number: record.number().unwrap_or(0),
    }
}

/// The records whose text has changed. Each is indexed once, before a search or the commit.
pub(crate) type Unindexed = BTreeSet<RecordId>;

pub(crate) fn index_record<T: Searchable>(
    db: &Writer,
    before: Option<&[Value]>,
    after: Option<&[Value]>,
) -> Result<()> {
    let before = before.map(record_of::<T>).transpose()?;
    let after = after.map(record_of::<T>).transpose()?;
    index_change(db, before.as_ref(), after.as_ref())
}

pub(crate) fn index_change<T: Searchable>(
    db: &Writer,
    before: Option<&T>,
    after: Option<&T>,
) -> Result<()> {
    match (before, after) {
        // Nothing else names a new record yet, so the store need not be asked.
        (None, Some(new)) => return db.put_texts(id_of(new), &new.texts()),
        (Some(old), Some(new)) if old.texts() == new.texts() => {}
        (old, _) => db.unindexed.borrow_mut().extend(old.map(id_of)),
    }
    Ok(())
}

pub(crate) fn index_note(
    db: &Writer,
    before: Option<&[Value]>,
    after: Option<&[Value]>,
) -> Result<()> {
    for row in before.into_iter().chain(after) {
        let note: Note = record_of(row)?;
        if is_searched(&note) {
            db.unindexed.borrow_mut().insert(RecordId {
                kind: SearchKind::Task,
                number: note.task_id.number(),
            });
        }
    }
    Ok(())
}

type EachDocument<'a> = &'a mut dyn FnMut(RecordId, &Texts) -> Result<()>;

impl Reader<'_> {
    /// What is indexed of a record. It is blank if there is no such record.
    pub fn texts_of(&self, id: RecordId) -> Result<Texts> {
        with_record_type!(id.kind, T => {
            let record = self.select_one::<T>("WHERE number = ?1", params![id.number])?;
            record.map_or_else(|| Ok(Texts::default()), |record| record.all_texts(self))
        })
    }

    /// How many records are missing from the index, are there with other terms, or are there alone.
    pub fn count_misindexed(&self) -> Result<usize> {
        // A term is folded in once from the index and once from its record, so a match leaves zero.
        let hasher = RandomState::new();
        let mut differences = HashMap::<i64, u64>::new();
        let mut fold = |document, term: &str| {
            *differences.entry(document).or_default() ^= hasher.hash_one(term.to_ascii_lowercase());
        };
        let as_term = |digest: TextDigest| format!(" {digest}");

        self.engine.each_posting(&mut fold)?;
        for (id, digest) in self.text_digests(SearchKind::ALL)? {
            fold(document(id), &as_term(digest));
        }
        self.each_document(&mut |id, texts| {
            let fields = fields_of(texts);
            let terms = self.engine.terms_kept(&fields);
            terms.into_iter().for_each(|term| fold(document(id), term));
            fold(document(id), &as_term(digest_of(texts)));
            Ok(())
        })?;
        Ok(differences.values().filter(|left| **left != 0).count())
    }

    /// What the index should hold.
    fn each_document(&self, each: EachDocument) -> Result<()> {
        let mut kinds = SearchKind::ALL.iter();
        kinds.try_for_each(|kind| with_record_type!(kind, T => self.each_document_of::<T>(each)))
    }

    fn each_document_of<T: Searchable>(&self, each: EachDocument) -> Result<()> {
        let mut after = -1_i64;
        loop {
            let records: Vec<T> = self.select(
                "WHERE number > ?1 ORDER BY number LIMIT 500",
                params![after],
            )?;
            for record in &records {
                let texts = record.all_texts(self)?;
                if !is_blank(&texts) {
                    each(id_of(record), &texts)?;
                }
            }
            match records.last().and_then(Record::number) {
                Some(number) => after = number.into(),
                None => return Ok(()),
            }
        }
    }

    /// Only a writer has anything to catch up on.
    pub(crate) fn catch_up_index(&self) -> Result<()> {
        let mut changed = self.unindexed.take().into_iter();
        changed.try_for_each(|id| self.put_texts(id, &self.texts_of(id)?))
    }

    fn put_texts(&self, id: RecordId, texts: &Texts) -> Result<()> {
        let document = document(id);
        self.engine.put_document(document, &fields_of(texts))?;
        if is_blank(texts) {
            let sql = "DELETE FROM search_documents WHERE document = ?1";
            return self.send(sql, params![document]);
        }
        self.send(
            "INSERT INTO search_documents (document, digest) VALUES (?1, ?2)
             ON CONFLICT (document) DO UPDATE SET digest = excluded.digest",
            params![document, digest_of(texts)],
        )
    }
}

impl Writer<'_> {
    /// All that is worked out from the records.
    pub fn rebuild_indexes(&self) -> Result<()> {
        self.unindexed.take();
        self.engine.clear_documents()?;
        self.send("DELETE FROM search_documents", &[])?;
        self.each_document(&mut |id, texts| self.put_texts(id, texts))?;
        self.rebuild_title_keys()?;
        self.rank_all()?;
        self.rebuild_anchors()
    }
}
