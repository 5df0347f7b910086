//! Matching the files of an ADR log with records, and making records of the new ones.

use std::collections::{HashMap, HashSet};

use cleo_formats::adr::{self, Document, Record};
use cleo_model::approval::{Level, Role};
use cleo_model::decision::{
    Bearing, Decision, DecisionEvidence, DecisionStatus, Dialect, EvidenceType,
};
use cleo_model::journal::Entity;
use cleo_model::origin::Alias;
use cleo_model::{Numbered, digest};

use super::proofs::Claimed;
use super::{renamed, text};
use cleo_store::Record as _;

use crate::numbering::{self, Claim, HIGHEST_NUMBER, Numbering};
use crate::prelude::*;

pub(crate) const NUMBERING: Numbering = Numbering::of::<Decision, DecisionId>();

/// A file, with the record that it stands for.
pub(super) struct Paired<'a> {
    pub record: &'a Record,
    pub id: DecisionId,
    pub is_new: bool,
}

/// In the order of `records`.
pub(super) fn pair<'a>(
    cx: &Mutation,
    root: &std::path::Path,
    records: &'a [Record],
    claims: &[Claimed],
) -> Result<Vec<Paired<'a>>> {
    let mut known = cx.db.all_decisions()?;
    let uids = identify(root, cx.project.config.project_id, records, &known, claims);
    // In a shared log, an id names its record for good.
    if !cx.db.is_shared() && give_way_to_older(cx, records, &uids, &known)? {
        known = cx.db.all_decisions()?;
    }
    let mut ids: HashMap<_, _> = known
        .iter()
        .map(|decision| (decision.uid, decision.id))
        .collect();
    let is_new: Vec<_> = uids.iter().map(|uid| !ids.contains_key(uid)).collect();

    let mut newcomers: Vec<_> = records
        .iter()
        .zip(&uids)
        .filter(|(_, uid)| !ids.contains_key(uid))
        .collect();
    // In a clash the older uid keeps the number. Files without one come first, in path order.
    newcomers.sort_by_key(|(record, _)| record.document.own.as_ref().map(|own| own.uid));
    let mut holders: HashMap<_, _> = known
        .iter()
        .map(|decision| (decision.id.number(), decision.place()))
        .collect();
    let mut unnumbered = Vec::new();
    for (record, uid) in newcomers {
        let is_free = |number: &u32| *number <= HIGHEST_NUMBER && !holders.contains_key(number);
        match record.number.filter(is_free) {
            Some(number) => {
                holders.insert(number, record.place());
                ids.insert(
                    *uid,
                    import(cx, record, *uid, DecisionId::from_number(number), claims)?,
                );
            }
            None => unnumbered.push((record, uid)),
        }
    }
    // A file that is not read keeps its number too.
    let in_names = match unnumbered.is_empty() {
        true => HashSet::new(),
        false => numbers_in_names(cx)?,
    };
    let mut given: HashSet<_> = holders.keys().copied().collect();
    unnumbered.sort_by_key(|(record, _)| record.fresh_number);
    for (record, uid) in unnumbered {
        let mut free = cx.db.highest_number(Decision::TABLE)? + 1;
        while in_names.contains(&free) {
            free += 1;
        }
        let fresh = record.fresh_number;
        if fresh < free && !in_names.contains(&fresh) && !given.contains(&fresh) {
            free = fresh;
        }
        given.insert(free);
        let id = import(cx, record, *uid, DecisionId::from_number(free), claims)?;
        // It answers to its own id, whatever number it has here.
        let has_own_id = own_id(&record.document).is_some();
        if let Some((number, holder)) = record
            .number
            .filter(|_| !has_own_id)
            .and_then(|number| holders.get_key_value(&number))
        {
            cx.warn(format!(
                "{}: the number {number} is also that of {holder}, so this one is {id}",
                record.place()
            ));
        }
        ids.insert(*uid, id);
    }

    let paired = records.iter().zip(uids).zip(is_new);
    Ok(paired
        .filter_map(|((record, uid), is_new)| {
            Some(Paired {
                record,
                id: *ids.get(&uid)?,
                is_new,
            })
        })
        .collect())
}

fn numbers_in_names(cx: &Query) -> Result<HashSet<u32>> {
    let folders = cx.db.adr_folders()?;
    let numbers = folders
        .iter()
        .flat_map(|folder| adr::numbers_in(&cx.project.root, folder));
    Ok(numbers.filter(|number| *number <= HIGHEST_NUMBER).collect())
}

fn own_id(document: &Document) -> Option<&adr::OwnId> {
    document.own_id.as_ref().filter(|id| id.is_distinct())
}

/// Makes its own id name the decision, wherever an id is understood.
fn add_aliases(cx: &Mutation, uid: Uid, document: &Document) -> Result<()> {
    for spelling in own_id(document).iter().flat_map(|id| id.spellings()) {
        cx.db
            .insert_if_new(&Alias::new(&spelling, Entity::Decision, uid))?;
    }
    Ok(())
}

/// [`take_marks`] for a stored decision. An id that it gives up is free for another.
pub(super) fn renew_marks(
    cx: &Mutation,
    decision: &mut Decision,
    document: &Document,
) -> Result<bool> {
    let before = decision.own_id.clone();
    if !take_marks(decision, document) {
        return Ok(false);
    }
    let before = before.as_deref().and_then(adr::OwnId::leading);
    for spelling in before.iter().flat_map(|(id, _)| id.spellings()) {
        let aliases = cx.db.aliases_named(&spelling)?.into_iter();
        for alias in aliases.filter(|alias| alias.uid == decision.uid) {
            cx.db.delete(&alias)?;
        }
    }
    add_aliases(cx, decision.uid, document)?;
    Ok(true)
}

/// Takes in how the log knows the decision, which is no part of its text. Says whether that is new.
pub(super) fn take_marks(decision: &mut Decision, document: &Document) -> bool {
    let own = own_id(document);
    let before = (
        decision.part.take(),
        decision.own_id.take(),
        decision.unknown_status.take(),
    );
    let after = (
        document.part.clone(),
        own.map(|id| id.text.clone()),
        (document.unknown_status.clone()).filter(|_| decision.dialect == Dialect::Foreign),
    );
    let is_new = before != after;
    (decision.part, decision.own_id, decision.unknown_status) = after;
    is_new
}

/// Renumbers the stored decisions whose numbers another clone gave out first, so that both clones
/// come to the same ids. Only a uid that a file states has an age. Says whether any moved.
fn give_way_to_older(
    cx: &Mutation,
    records: &[Record],
    uids: &[Uid],
    known: &[Decision],
) -> Result<bool> {
    let stored: HashSet<_> = known.iter().map(|decision| decision.uid).collect();
    let holders: HashMap<_, _> = known
        .iter()
        .map(|decision| (decision.id.number(), decision.uid))
        .collect();
    let mut newcomers = Vec::new();
    for (record, &uid) in records.iter().zip(uids) {
        let states_it = record
            .document
            .own
            .as_ref()
            .is_some_and(|own| own.uid == uid);
        let number = record.number.filter(|_| !stored.contains(&uid));
        let may_claim = |number: &u32| states_it || !holders.contains_key(number);
        newcomers.extend(number.filter(may_claim).map(|number| Claim {
            uid,
            number,
            title: String::new(),
            is_private: false,
        }));
    }
    if !newcomers
        .iter()
        .any(|claim| holders.get(&claim.number) > Some(&claim.uid))
    {
        return Ok(false);
    }

    let mut moves = numbering::assign_numbers(cx.db, &NUMBERING, &newcomers)?.moves;
    moves.retain(numbering::Move::is_of_stored);
    for moved in numbering::apply(cx, moves)? {
        cx.warn(format!(
            "{} \"{}\" is now {}, since an older decision has its number",
            moved.from, moved.title, moved.to
        ));
    }
    Ok(true)
}

/// Each file's uid: the one that it states, that of the record at its path, that of a record or
/// an approval with the same text whose file is gone, that of a retitled record, or one made from its path.
pub fn identify(
    root: &std::path::Path,
    project: Uid,
    records: &[Record],
    known: &[Decision],
    claims: &[Claimed],
) -> Vec<Uid> {
    let stated = |record: &Record| record.document.own.as_ref().map(|own| own.uid);
    let at_path: HashMap<_, _> = known
        .iter()
        .map(|decision| (decision.place(), decision.uid))
        .collect();
    let in_store: HashSet<_> = known.iter().map(|decision| decision.uid).collect();
    let from_path = |record: &Record| uid_for_path(project, &record.place());

    let files: HashSet<_> = records.iter().map(|record| &record.file).collect();
    let places: HashSet<_> = records.iter().map(Record::place).collect();
    let has_left_file = |it: &&Decision| files.contains(&it.file) && !places.contains(&it.place());
    let gone: Vec<_> = known
        .iter()
        .filter(|decision| has_left_file(decision) || !root.join(&decision.file).exists())
        .collect();
    // A file that was one record may become several.
    let by_number: HashMap<_, _> = (known.iter().filter(has_left_file))
        .filter(|decision| decision.part.is_none() && !decision.is_approved())
        .map(|decision| ((&decision.file, Some(decision.id.number())), decision.uid))
        .collect();
    let mut by_text: HashMap<_, _> = gone
        .iter()
        .map(|decision| (decision.content_hash(), decision.uid))
        .collect();
    let subjects = claims
        .iter()
        .flat_map(|claim| &claim.statement)
        .flat_map(|statement| &statement.subjects);
    let made_here: HashSet<_> = records.iter().map(from_path).collect();
    let elsewhere = subjects
        .filter(|subject| !in_store.contains(&subject.uid) && !made_here.contains(&subject.uid));
    by_text.extend(elsewhere.filter_map(|subject| Some((subject.hash.clone()?, subject.uid))));

    let at_own_path = |record: &Record| at_path.get(&record.place()).copied();
    type Rule<'a> = &'a dyn Fn(&Record) -> Option<Uid>;
    let rules: [Rule; 8] = [
        &|record| stated(record).filter(|uid| at_own_path(record) == Some(*uid)),
        &stated,
        &at_own_path,
        &|record| {
            let hash = (!by_text.is_empty()).then(|| text::hash_of(&record.document))?;
            by_text.get(&hash).copied()
        },
        &|record| by_number.get(&(&record.file, record.number)).copied(),
        &|record| renamed::earlier_self(record, records, &gone),
        &|record| Some(from_path(record)).filter(|uid| !in_store.contains(uid)),
        &|_| Some(Uid::now_v7()),
    ];
    let (mut uids, mut taken) = (vec![None; records.len()], HashSet::new());
    for rule in rules {
        for (record, uid) in records
            .iter()
            .zip(&mut uids)
            .filter(|(_, uid)| uid.is_none())
        {
            *uid = rule(record).filter(|uid| taken.insert(*uid));
        }
    }
    uids.into_iter().flatten().collect()
}

/// The same in every clone, so that a signature made in one can name the file in another.
/// Its time is zero, which makes it older than any uid that cleo gave out.
fn uid_for_path(project: Uid, file: &str) -> Uid {
    let hash = digest::of_fields([project.to_string().as_str(), file]);
    let bits = u128::from_str_radix(&hash[..32], 16)
        .unwrap_or_default()
        .to_be_bytes();
    let [random @ .., _, _, _, _, _, _] = bits;
    uuid::Builder::from_unix_timestamp_millis(0, &random).into_uuid()
}

/// The record that a new file makes.
pub(super) fn as_filed(
    record: &Record,
    uid: Uid,
    id: DecisionId,
    claims: &[Claimed],
    now: Timestamp,
) -> Decision {
    let document = &record.document;
    let dialect = match &document.own {
        Some(own) if own.uid == uid => Dialect::Own,
        _ => Dialect::Foreign,
    };
    let mut decision = text::blank(id, uid, record.file.clone(), dialect, now);
    text::fill(&mut decision, document);
    take_marks(&mut decision, document);
    decision.status = document.status.unwrap_or(DecisionStatus::Proposed);
    decision.approval_level = (dialect == Dialect::Foreign
        || decision.status != DecisionStatus::Proposed)
        .then_some(Level::Imported);
    decision.awaits_reconciling = decision.status == DecisionStatus::Superseded
        && !decision.governs.is_empty()
        && !claims
            .iter()
            .any(|claim| claim.names(uid, Role::Reconciled));
    decision
}

fn import(
    cx: &Mutation,
    record: &Record,
    uid: Uid,
    id: DecisionId,
    claims: &[Claimed],
) -> Result<DecisionId> {
    let decision = as_filed(record, uid, id, claims, cx.now());
    if record.document.own.is_some() && decision.dialect == Dialect::Foreign {
        cx.warn(format!("{}: another file has the same uid, so this one is read as a new decision, {id}; remove its uid and approvals", record.file));
    }

    add_aliases(cx, uid, &record.document)?;
    cx.create(
        &decision,
        event_for(&decision),
        json!({"file": record.file, "level": Level::Imported}),
    )?;
    cx.db.insert(&DecisionEvidence {
        decision_id: id,
        evidence_type: EvidenceType::External,
        reference_id: record.file.clone(),
        reference_title: Some(decision.title),
        relationship: Bearing::Supports,
        created_at: cx.now(),
    })?;
    Ok(id)
}

/// Every accepted decision has a `decision_recorded` entry (EVID-002); its details say who stands behind it.
pub(crate) fn event_for(imported: &Decision) -> Event {
    match imported.status {
        DecisionStatus::Accepted => Event::DecisionRecorded,
        _ => Event::DecisionImported,
    }
}

pub(super) fn ids_at(files: &[Paired], indexes: &[usize]) -> Vec<DecisionId> {
    indexes
        .iter()
        .filter_map(|index| files.get(*index))
        .map(|file| file.id)
        .collect()
}
