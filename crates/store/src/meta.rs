//! The store's own facts, kept in `schema_meta` and read once in each transaction.

use std::collections::{BTreeMap, BTreeSet};

use cleo_model::journal::Head;
use cleo_model::policy::Policy;
use cleo_model::{Result, Timestamp, Uid};

use crate::column::{Column, params, unreadable};
use crate::engine::Value;
use crate::transaction::{Reader, Writer};

const VERSION: &str = "schema_version";
const PROJECT: &str = "project_id";
const ORIGIN: &str = "origin";
const HEAD: &str = "journal_head";
const POLICY: &str = "policy";
const SNAPSHOT_AT: &str = "snapshot_at";
const ADR_FOLDERS: &str = "adr_folders";
const MOVED_TO: &str = "moved_to";

#[derive(Default)]
pub(crate) struct Meta {
    values: BTreeMap<String, String>,
    changed: BTreeSet<String>,
}

impl Reader<'_> {
    pub(crate) fn load_meta(&self) -> Result<()> {
        let values = match self.engine.has_schema()? {
            true => self.pairs("SELECT key, value FROM schema_meta", &[])?,
            false => Vec::new(),
        };
        self.meta.replace(Meta {
            values: values.into_iter().collect(),
            changed: BTreeSet::new(),
        });
        Ok(())
    }

    fn meta<T: Column>(&self, key: &str) -> Result<Option<T>> {
        let meta = self.meta.borrow();
        meta.values
            .get(key)
            .map(|text| T::from_value(text.to_value()))
            .transpose()
    }

    /// 0 for a database that holds no store.
    pub(crate) fn version(&self) -> Result<u32> {
        let version = self.meta::<String>(VERSION)?;
        version.map_or(Ok(0), |version| version.parse().map_err(unreadable))
    }

    pub fn project_id(&self) -> Result<Option<Uid>> {
        self.meta(PROJECT)
    }

    /// The id of this store's own chain in the journal.
    pub fn origin(&self) -> Result<String> {
        Ok(self.meta(ORIGIN)?.unwrap_or_default())
    }

    pub fn head(&self) -> Result<Head> {
        let Some(text) = self.meta::<String>(HEAD)? else {
            return Ok(Head::default());
        };
        let (seq, hash) = text.split_once(' ').ok_or_else(|| unreadable(&text))?;
        Ok(Head {
            seq: seq.parse().map_err(unreadable)?,
            hash: hash.to_owned(),
        })
    }

    pub fn policy(&self) -> Result<Policy> {
        Ok(self.meta(POLICY)?.unwrap_or_default())
    }

    /// The policy as it is stored, which is what the journal vouches for.
    pub fn policy_text(&self) -> Result<Option<String>> {
        self.meta(POLICY)
    }

    pub fn last_snapshot_at(&self) -> Result<Option<Timestamp>> {
        self.meta(SNAPSHOT_AT)
    }

    /// The folders that decisions have been read from.
    pub fn adr_folders(&self) -> Result<Vec<String>> {
        Ok(self.meta(ADR_FOLDERS)?.unwrap_or_default())
    }

    /// Where the project lives now, if this store is only what a move left behind.
    pub fn moved_to(&self) -> Result<Option<String>> {
        Ok(self.meta::<String>(MOVED_TO)?.filter(|to| !to.is_empty()))
    }
}

impl Writer<'_> {
    fn set_meta(&self, key: &str, value: &impl Column) {
        if let Value::Text(text) = value.to_value() {
            let mut meta = self.meta.borrow_mut();
            meta.values.insert(key.to_owned(), text.into_owned());
            meta.changed.insert(key.to_owned());
        }
    }

    pub(crate) fn save_meta(&self) -> Result<()> {
        let meta = self.meta.borrow();
        for (key, value) in meta
            .values
            .iter()
            .filter(|(key, _)| meta.changed.contains(key.as_str()))
        {
            self.send(
                "INSERT INTO schema_meta (key, value) VALUES (?1, ?2)
                 ON CONFLICT (key) DO UPDATE SET value = excluded.value",
                params![*key, *value],
            )?;
        }
        Ok(())
    }

    /// With what `source` has not saved yet. That it was left behind is no fact about its copy.
    pub(crate) fn replace_meta_with(&self, source: &Reader) {
        let mut values = source.meta.borrow().values.clone();
        values.remove(MOVED_TO);
        let changed = values.keys().cloned().collect();
        self.meta.replace(Meta { values, changed });
    }

    pub fn set_moved_to(&self, place: Option<&str>) {
        self.set_meta(MOVED_TO, &place.unwrap_or_default().to_owned());
    }

    pub(crate) fn set_version(&self, version: u32) {
        self.set_meta(VERSION, &version.to_string());
    }

    pub(crate) fn set_head(&self, head: &Head) {
        self.set_meta(HEAD, &format!("{} {}", head.seq, head.hash));
    }

    pub fn set_identity(&self, project: Uid, origin: Uid) {
        self.set_meta(PROJECT, &project);
        self.set_meta(ORIGIN, &origin);
    }

    pub fn set_policy(&self, policy: &Policy) {
        self.set_meta(POLICY, policy);
    }

    pub fn note_snapshot(&self) {
        self.set_meta(SNAPSHOT_AT, &self.now());
    }

    pub fn set_adr_folders(&self, folders: &[String]) {
        self.set_meta(ADR_FOLDERS, &folders.to_vec());
    }
}
