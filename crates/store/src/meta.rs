//! The store's own facts, kept in `schema_meta` and read once in each transaction.

use std::collections::{BTreeMap, BTreeSet};

use cleo_model::journal::Head;
use cleo_model::policy::Policy;
use cleo_model::sharing::Membership;
use cleo_model::{Result, Timestamp, Uid};

use crate::column::{Column, params, unreadable};
use crate::engine::{FIRST_QUERY, Value};
use crate::record::record;
use crate::table::record_of;
use crate::transaction::{Reader, Writer};

const VERSION: &str = "schema_version";
const PROJECT: &str = "project_id";
const ORIGIN: &str = "origin";
const HEAD: &str = "journal_head";
const LOG_HEAD: &str = "log_head";
pub(crate) const POLICY: &str = "policy";
const SNAPSHOT_AT: &str = "snapshot_at";
const ADR_FOLDERS: &str = "adr_folders";
const DECISIONS_VERSION: &str = "decisions_version";
const DEFAULT_BRANCH: &str = "default_branch";
const MOVED_TO: &str = "moved_to";
const SHARING: &str = "sharing";
const NUMBER_SALT: &str = "number_salt";

/// The keys of the settings. The others only say how far the store has come.
pub(crate) const LOGGED: &str =
    "key IN ('project_id', 'origin', 'policy', 'adr_folders', 'moved_to', 'sharing')";

/// A fact that is logged like any record.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

record!(Setting, "schema_meta", { key, value });

impl Setting {
    pub(crate) fn policy(&self) -> Result<Option<Policy>> {
        let read = || Policy::from_value(self.value.to_value());
        (self.key == POLICY).then(read).transpose()
    }
}

pub(crate) fn follow(db: &Writer, before: Option<&[Value]>, after: Option<&[Value]>) -> Result<()> {
    let values = &mut db.meta.borrow_mut().values;
    if let Some(Setting { key, .. }) = before.map(record_of).transpose()? {
        values.remove(&key);
    }
    if let Some(Setting { key, value }) = after.map(record_of).transpose()? {
        values.insert(key, value);
    }
    Ok(())
}

#[derive(Default)]
pub(crate) struct Meta {
    values: BTreeMap<String, String>,
    changed: BTreeSet<String>,
}

impl Reader<'_> {
    pub(crate) fn load_meta(&self) -> Result<()> {
        let values = match self.engine.has_schema()? {
            true => self.pairs(FIRST_QUERY, &[])?,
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

    /// The end of this store's own chain in the journal.
    pub fn head(&self) -> Result<Head> {
        self.head_under(HEAD)
    }

    pub fn log_head(&self) -> Result<Head> {
        self.head_under(LOG_HEAD)
    }

    fn head_under(&self, key: &str) -> Result<Head> {
        let Some(text) = self.meta::<String>(key)? else {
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

    /// Differs after every change of a decision.
    pub fn decisions_version(&self) -> Result<String> {
        (self.meta(DECISIONS_VERSION)?).map_or_else(|| self.origin(), Ok)
    }

    pub(crate) fn renew_decisions_version(&self) {
        self.set_meta(DECISIONS_VERSION, &Uid::now_v7());
    }

    /// What the remote's default branch was when it was last looked at: its refs, and its content.
    pub fn default_branch_seen(&self) -> Result<(String, String)> {
        let seen = self.meta::<String>(DEFAULT_BRANCH)?.unwrap_or_default();
        let (refs, content) = seen.split_once(' ').unwrap_or_default();
        Ok((refs.to_owned(), content.to_owned()))
    }

    /// Where the project lives now, if this store is only what a move left behind.
    pub fn moved_to(&self) -> Result<Option<String>> {
        Ok(self.meta::<String>(MOVED_TO)?.filter(|to| !to.is_empty()))
    }

    pub fn is_shared(&self) -> bool {
        self.meta.borrow().values.contains_key(SHARING)
    }

    pub fn membership(&self) -> Result<Option<Membership>> {
        self.meta(SHARING)
    }

    pub(crate) fn number_salt(&self) -> Result<String> {
        Ok(self.meta(NUMBER_SALT)?.unwrap_or_default())
    }

    pub(crate) fn set_log_head(&self, head: &Head) {
        self.set_meta(LOG_HEAD, &format!("{} {}", head.seq, head.hash));
    }

    fn set_meta(&self, key: &str, value: &impl Column) {
        if let Value::Text(text) = value.to_value() {
            let mut meta = self.meta.borrow_mut();
            meta.values.insert(key.to_owned(), text.into_owned());
            meta.changed.insert(key.to_owned());
        }
    }
}

impl Writer<'_> {
    fn set(&self, key: &str, value: &impl Column) -> Result<()> {
        self.put(&Setting {
            key: key.to_owned(),
            value: String::from_value(value.to_value())?,
        })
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

    /// With what `source` has not saved yet.
    pub(crate) fn replace_meta_with(&self, source: &Reader) {
        let values = source.meta.borrow().values.clone();
        let changed = values.keys().cloned().collect();
        self.meta.replace(Meta { values, changed });
        if self.is_shared() {
            self.drop_reservations();
        }
    }

    /// For when numbers were given out that the tables no longer show.
    pub fn drop_reservations(&self) {
        self.set_meta(NUMBER_SALT, &Uid::now_v7());
    }

    pub fn set_membership(&self, membership: Option<&Membership>) -> Result<()> {
        match membership {
            Some(membership) => self.set(SHARING, membership),
            None => self.unset(SHARING),
        }
    }

    fn unset(&self, key: &str) -> Result<()> {
        (self.delete_where::<Setting>("key = ?1", params![key.to_owned()])).map(drop)
    }

    pub fn set_moved_to(&self, place: Option<&str>) -> Result<()> {
        match place {
            Some(place) => self.set(MOVED_TO, &place.to_owned()),
            None => self.unset(MOVED_TO),
        }
    }

    pub(crate) fn set_version(&self, version: u32) {
        self.set_meta(VERSION, &version.to_string());
    }

    pub(crate) fn set_head(&self, head: &Head) {
        self.set_meta(HEAD, &format!("{} {}", head.seq, head.hash));
    }

    pub fn set_identity(&self, project: Uid, origin: Uid) -> Result<()> {
        self.set(PROJECT, &project)?;
        self.set(ORIGIN, &origin)
    }

    pub fn set_policy(&self, policy: &Policy) -> Result<()> {
        self.set(POLICY, policy)
    }

    pub fn note_default_branch(&self, refs: &str, content: &str) {
        self.set_meta(DEFAULT_BRANCH, &format!("{refs} {content}"));
    }

    pub fn note_snapshot(&self) {
        self.set_meta(SNAPSHOT_AT, &self.now());
    }

    pub fn set_adr_folders(&self, folders: &[String]) -> Result<()> {
        self.set(ADR_FOLDERS, &folders.to_vec())
    }
}
