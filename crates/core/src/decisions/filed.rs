//! The decision log as this worktree's files have it, whatever the store says.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use cleo_formats::adr::{self, Other, Record};
use cleo_model::decision::Decision;
use cleo_model::{Numbered, paths};

use super::sync::{self, SkippedFile, Synced};
use crate::prelude::*;

pub struct Filed {
    /// The store's, or a free one for a file that the store has not read.
    pub id: DecisionId,
    pub record: Record,
    pub stored: Option<Decision>,
    /// As this file states them.
    pub supersedes: Vec<DecisionId>,
    pub superseded_by: Vec<DecisionId>,
}

results! {
    /// The new decision changes a part of the old one, and both hold.
    #[derive(Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Amends {
        pub old_id: DecisionId,
        pub new_id: DecisionId,
    }
}

pub struct Files {
    /// In the order of their ids.
    pub decisions: Vec<Filed>,
    /// They look like decisions, and could not be read.
    pub unread: Vec<SkippedFile>,
}

pub fn all(cx: &Query) -> Result<Files> {
    let (root, mut report) = (&cx.project.root, Synced::default());
    let records = sync::read_logs(root, &sync::usual_folders(cx, root)?, &mut report)?;
    let stored = stored_for(cx.db, records.iter())?;

    let mut taken = HashSet::<_>::from_iter(stored.iter().flatten().map(|it| it.id.number()));
    let numbers = records.iter().filter_map(|record| record.number);
    let mut spare = numbers.chain(taken.iter().copied()).max().unwrap_or(0);
    let mut new_id = |record: &Record| {
        let mut number = record.fresh_number;
        while !taken.insert(number) && spare < u32::MAX {
            spare += 1;
            number = spare;
        }
        DecisionId::from_number(number)
    };
    let ids: Vec<_> = (records.iter().zip(&stored))
        .map(|(record, stored)| stored.as_ref().map_or_else(|| new_id(record), |it| it.id))
        .collect();

    let ids_at =
        |places: &[usize]| Vec::from_iter(places.iter().flat_map(|at| ids.get(*at)).copied());
    let filed = |((record, stored), id): ((Record, _), &DecisionId)| Filed {
        id: *id,
        supersedes: ids_at(&record.supersedes),
        superseded_by: ids_at(&record.superseded_by),
        record,
        stored,
    };
    let mut decisions = Vec::from_iter(records.into_iter().zip(stored).zip(&ids).map(filed));
    decisions.sort_by_key(|filed| filed.id);
    let mut unread = report.skipped_files;
    unread.retain(|file| file.is_record);
    Ok(Files { decisions, unread })
}

/// cleo's own files are known by their uid, and others by their path.
fn stored_for<'a>(
    db: &Reader,
    records: impl Iterator<Item = &'a Record>,
) -> Result<Vec<Option<Decision>>> {
    let (mut by_uid, mut by_file) = (HashMap::new(), HashMap::<_, VecDeque<_>>::new());
    for decision in db.all_decisions()? {
        by_file
            .entry((decision.file.clone(), decision.part.clone()))
            .or_default()
            .push_back(decision.uid);
        by_uid.insert(decision.uid, decision);
    }
    let stored = |record: &Record| {
        let own = record.document.own.as_ref().map(|own| own.uid);
        by_uid.remove(&own.or_else(|| {
            by_file
                .get_mut(&(record.file.clone(), record.document.part.clone()))?
                .pop_front()
        })?)
    };
    Ok(records.map(stored).collect())
}

/// The path from the project root to which a relative link in `file` leads.
pub fn linked_path(file: &str, link: &str) -> String {
    let path = link.split(['#', '?']).next().unwrap_or_default();
    let folder = file.rsplit_once('/').unwrap_or_default().0;
    match path.strip_prefix('/') {
        Some(from_root) => paths::normalised(from_root),
        None => paths::normalised(&format!("{folder}/{path}")),
    }
}

/// From each decision's id, file and text. Either side may state it.
pub fn amendments<'a>(
    decisions: impl Iterator<Item = (DecisionId, &'a str, &'a str)> + Clone,
) -> BTreeSet<Amends> {
    let place = |file: &'a str| file.rsplit_once('/').unwrap_or(("", file));
    let (mut by_file, mut by_number) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for (id, file, _) in decisions.clone() {
        let (folder, name) = place(file);
        by_file.insert(file, id);
        by_number
            .entry((folder, adr::number_in(name)))
            .or_default()
            .push(id);
    }

    let mut found = BTreeSet::new();
    for (id, file, text) in decisions {
        for stated in adr::amendments(text) {
            let other = match stated.other {
                Other::Link(link) => by_file.get(linked_path(file, &link).as_str()),
                Other::Number(number) => (by_number.get(&(place(file).0, Some(number))))
                    .filter(|ids| ids.len() == 1)
                    .and_then(|ids| ids.first()),
            };
            found.extend(other.filter(|other| **other != id).map(|&other| {
                let (old_id, new_id) = if stated.is_by_other {
                    (id, other)
                } else {
                    (other, id)
                };
                Amends { old_id, new_id }
            }));
        }
    }
    found
}

/// Among stored decisions. Their files are read, since a stored text lacks its status line.
pub(super) fn amendments_in<'a>(
    cx: &Query,
    decisions: impl Iterator<Item = &'a Decision>,
) -> BTreeSet<Amends> {
    let with_text = |decision: &'a Decision| {
        let filed = cleo_formats::text::read(&cx.project.root.join(&decision.file));
        (
            decision,
            filed
                .ok()
                .filter(|_| decision.part.is_none())
                .map_or_else(|| decision.content.clone(), |read| read.text),
        )
    };
    let texts: Vec<_> = decisions.map(with_text).collect();
    amendments(
        texts
            .iter()
            .map(|(it, text)| (it.id, it.file.as_str(), text.as_str())),
    )
}
