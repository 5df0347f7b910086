//! Settling clashes of short ids: the older uid keeps the number, and the other gets an alias.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};

use cleo_model::journal::{Audited, Entity, Entry};
use cleo_model::origin::Alias;
use cleo_model::sharing::FIRST_OFFLINE_NUMBER;
use cleo_model::{Numbered, merge};
use cleo_store::{Newcomer, Record};

use crate::prelude::*;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Renumbered {
    pub uid: Uid,
    pub title: String,
    pub from: String,
    pub to: String,
    #[serde(skip)]
    pub entity: Entity,
}

impl Renumbered {
    /// For a record that had the old id in this clone, though the store has not moved it.
    pub(crate) fn journal(&self, cx: &Mutation) -> Result<()> {
        cx.db.append(Entry {
            entity_id: self.to.clone(),
            entity_key: self.uid.to_string(),
            ..cx.entry(
                self.entity,
                Event::RecordRenumbered,
                json!({"from": self.from}),
            )
        })
    }
}

pub(crate) use cleo_model::limits::HIGHEST_NUMBER;

type Numbers = Vec<(Uid, u32)>;

/// How one kind of record is numbered.
pub(crate) struct Numbering {
    entity: Entity,
    table: &'static str,
    pub id: fn(u32) -> String,
    pub stored: fn(&Reader) -> Result<Numbers>,
    /// Gives the record's title.
    renumber: fn(&Mutation, &str, &str) -> Result<String>,
}

impl Numbering {
    pub const fn of<T: Record + Audited, Id: Numbered + ToString>() -> Self {
        Self {
            entity: T::ENTITY,
            table: T::TABLE,
            id: |number| Id::from_number(number).to_string(),
            stored: |db| db.numbers::<T>(),
            renumber: |cx, from, to| {
                let record = cx.db.renumber::<T>(from, to)?;
                cx.journal(&record, Event::RecordRenumbered, json!({"from": from}))?;
                Ok(title_in(&record.fields()))
            },
        }
    }
}

fn title_in(fields: &cleo_model::origin::Fields) -> String {
    let title = fields.get("title").and_then(|title| title.as_str());
    clipped(title.unwrap_or_default(), 80)
}

/// The number that a file gives a record.
pub(crate) struct Claim {
    pub uid: Uid,
    pub number: u32,
    pub title: String,
    pub is_private: bool,
}

impl Claim {
    pub fn of(record: &impl Record, uid: Uid, title: &str) -> Self {
        Self {
            uid,
            number: record.number().unwrap_or_default(),
            title: clipped(title, 80),
            is_private: false,
        }
    }

    pub fn check(self, numbering: &Numbering) -> Result<Self> {
        match self.number {
            1..=HIGHEST_NUMBER => Ok(self),
            other => {
                Err(Code::InvalidInput
                    .because(format!("{} is out of range", (numbering.id)(other))))
            }
        }
    }
}

pub(crate) struct Move {
    numbering: &'static Numbering,
    uid: Uid,
    from: u32,
    to: u32,
    /// Of a record that is not stored yet.
    newcomer: Option<String>,
}

impl Move {
    pub fn is_of_stored(&self) -> bool {
        self.newcomer.is_none()
    }
}

pub(crate) struct Assignment {
    /// Of stored records and new ones.
    pub numbers: BTreeMap<Uid, u32>,
    pub new: Vec<Uid>,
    pub moves: Vec<Move>,
}

pub(crate) fn assign_numbers(
    db: &Reader,
    numbering: &'static Numbering,
    claims: &[Claim],
) -> Result<Assignment> {
    let stored: HashMap<_, _> = (numbering.stored)(db)?.into_iter().collect();
    if db.is_shared() {
        return keep_stored(db, numbering, stored, claims);
    }
    let claimed = claims.iter().map(|claim| (claim.uid, claim.number));
    let numbers = merge::numbers(claimed.chain(stored.iter().map(|(uid, number)| (*uid, *number))));

    let newcomers = claims
        .iter()
        .filter(|claim| !stored.contains_key(&claim.uid));
    let newcomers: HashMap<_, _> = newcomers.map(|claim| (claim.uid, claim)).collect();
    let moved = |(&uid, &to): (&Uid, &u32)| {
        let newcomer = newcomers.get(&uid);
        let from = newcomer
            .map(|claim| claim.number)
            .or(stored.get(&uid).copied())?;
        let newcomer = || newcomer.map(|claim| claim.title.clone());
        (from != to).then(|| Move {
            numbering,
            uid,
            from,
            to,
            newcomer: newcomer(),
        })
    };
    Ok(Assignment {
        moves: numbers.iter().filter_map(moved).collect(),
        new: newcomers.keys().copied().collect(),
        numbers,
    })
}

#[derive(Default)]
struct OfEarlierEpoch(Cell<bool>);

/// People know this transaction's newcomers by their ids, so they keep those where they can.
pub(crate) fn trust_earlier_epoch(db: &Reader) {
    db.memo::<OfEarlierEpoch>().0.set(true);
}

/// In a shared project no stored record moves, and no newcomer takes a number that is reserved.
fn keep_stored(
    db: &Reader,
    numbering: &'static Numbering,
    stored: HashMap<Uid, u32>,
    claims: &[Claim],
) -> Result<Assignment> {
    let mut taken = HashSet::<_>::from_iter(stored.values().copied());
    let (mut numbers, own) = (BTreeMap::from_iter(stored), db.number_holder()?);
    let is_of_earlier_epoch = db.memo::<OfEarlierEpoch>().0.get();
    let (mut new, mut homeless) = (Vec::new(), Vec::new());
    let mut claims = Vec::from_iter(claims);
    claims.sort_by_key(|claim| (claim.number, claim.uid));
    claims.dedup_by_key(|claim| claim.uid);
    for claim in claims
        .iter()
        .filter(|claim| !numbers.contains_key(&claim.uid))
        .collect::<Vec<_>>()
    {
        new.push(claim.uid);
        let newcomer = Newcomer {
            kind: numbering.table,
            number: claim.number,
            is_private: claim.is_private,
        };
        match db.can_number(newcomer, &own, is_of_earlier_epoch)? && taken.insert(claim.number) {
            true => drop(numbers.insert(claim.uid, claim.number)),
            false => homeless.push(claim.uid),
        }
    }
    let kept = taken
        .into_iter()
        .filter(|number| *number < FIRST_OFFLINE_NUMBER);
    let highest = kept.fold(db.highest_number(numbering.table)?, u32::max);
    numbers.extend(homeless.into_iter().zip(highest + 1..));

    let moved = |claim: &&Claim| {
        let to = *numbers.get(&claim.uid).filter(|to| **to != claim.number)?;
        Some(Move {
            numbering,
            uid: claim.uid,
            from: claim.number,
            to,
            newcomer: Some(claim.title.clone()),
        })
    };
    Ok(Assignment {
        moves: claims.iter().filter_map(moved).collect(),
        new,
        numbers,
    })
}

pub(crate) fn apply(cx: &Mutation, mut moves: Vec<Move>) -> Result<Vec<Renumbered>> {
    // Numbers only rise, so from the top down each one is free by the time it is needed.
    moves.sort_by_key(|moving| std::cmp::Reverse(moving.to));
    let mut renumbered = Vec::new();
    for Move {
        numbering,
        uid,
        from,
        to,
        newcomer,
    } in moves
    {
        let (from, to) = ((numbering.id)(from), (numbering.id)(to));
        let title = match newcomer {
            Some(title) => title,
            None => (numbering.renumber)(cx, &from, &to)?,
        };
        cx.db
            .insert_if_new(&Alias::new(&from, numbering.entity, uid))?;
        renumbered.push(Renumbered {
            uid,
            title,
            from,
            to,
            entity: numbering.entity,
        });
    }
    renumbered.reverse();
    Ok(renumbered)
}
