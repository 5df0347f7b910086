//! Merging two versions of a record, part by part, so that all stores arrive at the same one.
//!
//! A part is a field, a group of fields that change together, or one member of a set. Each carries
//! a stamp: for every store that has edited it, when that store last did. A stamp that includes
//! another has seen all its edits, and wins. Where neither includes the other, there is a conflict.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::origin::Fields;
use crate::{Timestamp, Uid, digest};

pub type Stamp = BTreeMap<String, Timestamp>;
/// By part. [`REST`] stands for those that have no stamp of their own.
pub type Edits = BTreeMap<String, Stamp>;
pub type Hashes = BTreeMap<String, String>;

const REST: &str = "*";
const UPDATED_AT: &str = "updatedAt";

/// How one kind of record falls into parts.
pub struct Layout {
    /// Each is named after its first field.
    pub groups: &'static [&'static [&'static str]],
    pub sets: &'static [&'static str],
    /// In a conflict, a value for which this holds wins over a later one for which it does not.
    pub is_final: fn(&Value) -> bool,
}

/// How a record stood when it last left or entered the store. It tells what was edited since.
#[derive(Clone, Debug, PartialEq)]
pub struct Base {
    pub uid: Uid,
    pub hashes: Hashes,
    pub edits: Edits,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Version {
    pub fields: Fields,
    pub edits: Edits,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Conflict {
    pub field: String,
    pub kept: Value,
    pub dropped: Value,
}

impl Layout {
    fn parts(&self, fields: &Fields) -> BTreeMap<String, Value> {
        let mut parts = BTreeMap::new();
        for (name, value) in fields {
            let name = name.as_str();
            if let Some(group) = self.groups.iter().find(|group| group.contains(&name)) {
                parts.entry(group[0].to_owned()).or_insert(Value::Null)[name] = value.clone();
            } else if self.sets.contains(&name) {
                let part = |member: &str| (format!("{name}/{member}"), Value::Bool(true));
                parts.extend(members(fields, name).into_iter().map(part));
            } else if !matches!(name, "uid" | "id" | UPDATED_AT) && !value.is_null() {
                parts.insert(name.to_owned(), value.clone());
            }
        }
        parts
    }

    fn hashes(&self, fields: &Fields) -> Hashes {
        let hash = |(part, value): (String, Value)| (part, digest::of_json(&value)[..10].into());
        self.parts(fields).into_iter().map(hash).collect()
    }

    /// The parts in which two versions differ.
    pub fn differences(&self, one: &Fields, other: &Fields) -> Vec<String> {
        differing(&self.parts(one), &self.parts(other))
    }

    pub fn base_of(&self, uid: Uid, version: &Version) -> Base {
        Base {
            uid,
            hashes: self.hashes(&version.fields),
            edits: version.edits.clone(),
        }
    }

    /// The stored record, with a new stamp on each part that `store` has edited since the base.
    pub fn stamped(&self, fields: Fields, base: Option<&Base>, store: &str) -> Version {
        let edits = base.map(|base| base.edits.clone()).unwrap_or_default();
        let edited = match base {
            Some(base) => differing(&base.hashes, &self.hashes(&fields)),
            None if fields.get(UPDATED_AT) == fields.get("createdAt") => Vec::new(),
            None => vec![REST.to_owned()],
        };
        let mut version = Version { fields, edits };
        edited.iter().for_each(|part| version.restamp(part, store));
        version
    }

    /// Where stamps are the same and values are not, `theirs` was edited by hand. That counts as
    /// an edit made in `store`.
    pub fn merge(&self, ours: &Version, theirs: &Version, store: &str) -> (Version, Vec<Conflict>) {
        let mut merged = Version {
            fields: ours.fields.clone(),
            edits: joined_edits(ours, theirs),
        };
        if theirs.updated_at() > ours.updated_at() {
            copy_field(&mut merged.fields, &theirs.fields, UPDATED_AT);
        }

        let (our_parts, their_parts) = (self.parts(&ours.fields), self.parts(&theirs.fields));
        let mut conflicts = Vec::new();
        for part in differing(&our_parts, &their_parts) {
            let value = |parts: &BTreeMap<_, Value>| parts.get(&part).cloned().unwrap_or_default();
            let (our_stamp, their_stamp) = (ours.stamp(&part), theirs.stamp(&part));
            let takes_theirs = match (
                includes(our_stamp, their_stamp),
                includes(their_stamp, our_stamp),
            ) {
                (true, false) => false,
                (false, true) => true,
                (true, true) => {
                    merged.restamp(&part, store);
                    true
                }
                (false, false) => {
                    let (ours, theirs) = (value(&our_parts), value(&their_parts));
                    let wins = self.weight(&theirs, their_stamp) > self.weight(&ours, our_stamp);
                    let (kept, dropped) = if wins { (theirs, ours) } else { (ours, theirs) };
                    conflicts.extend(self.conflict(&part, kept, dropped));
                    wins
                }
            };
            if takes_theirs {
                self.copy_part(&mut merged.fields, &theirs.fields, &part);
            }
        }

        for set in self.sets {
            settle_order(&mut merged.fields, [&ours.fields, &theirs.fields], set);
        }
        (merged, conflicts)
    }

    /// Takes one part of a merge back, so that it stands as in `ours`.
    pub fn hold_back(&self, merged: &mut Version, ours: &Version, part: &str) {
        self.copy_part(&mut merged.fields, &ours.fields, part);
        merged
            .edits
            .insert(part.to_owned(), ours.stamp(part).clone());
    }

    fn weight(&self, value: &Value, stamp: &Stamp) -> impl Ord {
        let latest = stamp.values().max().copied();
        ((self.is_final)(value), latest, value.to_string())
    }

    /// None where nothing is lost: for a member of a set, or a group that differs only in its times.
    fn conflict(&self, part: &str, mut kept: Value, mut dropped: Value) -> Option<Conflict> {
        if self.groups.iter().any(|group| group[0] == part) {
            for group in [&mut kept, &mut dropped]
                .into_iter()
                .filter_map(Value::as_object_mut)
            {
                group.retain(|name, _| !name.ends_with("At"));
            }
        }
        (self.member(part).is_none() && kept != dropped).then(|| Conflict {
            field: part.to_owned(),
            kept,
            dropped,
        })
    }

    fn member<'a>(&self, part: &'a str) -> Option<(&'a str, &'a str)> {
        part.split_once('/')
            .filter(|(set, _)| self.sets.contains(set))
    }

    fn copy_part(&self, into: &mut Fields, from: &Fields, part: &str) {
        if let Some((set, member)) = self.member(part) {
            let mut list = members(into, set);
            list.retain(|other| *other != member);
            list.extend(
                members(from, set)
                    .into_iter()
                    .find(|other| *other == member),
            );
            let list = list.into();
            into.insert(set.to_owned(), list);
        } else if let Some(group) = self.groups.iter().find(|group| group[0] == part) {
            group.iter().for_each(|name| copy_field(into, from, name));
        } else {
            copy_field(into, from, part);
        }
    }
}

impl Version {
    fn stamp(&self, part: &str) -> &Stamp {
        static UNEDITED: Stamp = Stamp::new();
        let own = self.edits.get(part);
        own.or(self.edits.get(REST)).unwrap_or(&UNEDITED)
    }

    fn updated_at(&self) -> Option<Timestamp> {
        self.fields.get(UPDATED_AT)?.as_str()?.parse().ok()
    }

    /// The new stamp is later than all that it has seen, whatever the clocks say.
    fn restamp(&mut self, part: &str, store: &str) {
        let mut stamp = self.stamp(part).clone();
        let after_seen = stamp
            .values()
            .max()
            .map(|seen| Timestamp::from_millis(seen.millis() + 1));
        let at = self.updated_at().max(after_seen);
        stamp.insert(store.to_owned(), at.unwrap_or(Timestamp::from_millis(0)));
        self.edits.insert(part.to_owned(), stamp);
    }
}

fn includes(stamp: &Stamp, other: &Stamp) -> bool {
    other.iter().all(|(store, at)| stamp.get(store) >= Some(at))
}

fn joined_edits(ours: &Version, theirs: &Version) -> Edits {
    let join = |part: &String| {
        let mut stamp = ours.stamp(part).clone();
        for (store, at) in theirs.stamp(part) {
            let known = stamp.entry(store.clone()).or_insert(*at);
            *known = *at.max(known);
        }
        (part.clone(), stamp)
    };
    let mut edits: Edits = ours
        .edits
        .keys()
        .chain(theirs.edits.keys())
        .map(join)
        .collect();
    let rest = edits.get(REST).cloned().unwrap_or_default();
    edits.retain(|part, stamp| part == REST || *stamp != rest);
    edits
}

fn differing<T: PartialEq>(one: &BTreeMap<String, T>, other: &BTreeMap<String, T>) -> Vec<String> {
    let names: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    let differs = |name: &&String| one.get(*name) != other.get(*name);
    names.into_iter().filter(differs).cloned().collect()
}

pub fn members<'a>(fields: &'a Fields, set: &str) -> Vec<&'a str> {
    let list = fields.get(set).and_then(Value::as_array);
    list.into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

fn copy_field(into: &mut Fields, from: &Fields, name: &str) {
    match from.get(name) {
        Some(value) => into.insert(name.to_owned(), value.clone()),
        None => into.shift_remove(name),
    };
}

/// The order of a side that has the same members, else the alphabet's.
fn settle_order(merged: &mut Fields, sides: [&Fields; 2], set: &str) {
    let wanted: BTreeSet<_> = members(merged, set).into_iter().collect();
    let lists = sides.map(|side| members(side, set)).into_iter();
    let same = lists.filter(|list| list.iter().copied().collect::<BTreeSet<_>>() == wanted);
    let list = same
        .min()
        .unwrap_or_else(|| wanted.iter().copied().collect());
    match Value::from(list) {
        Value::Array(list) if list.is_empty() => merged.shift_remove(set),
        list => merged.insert(set.to_owned(), list),
    };
}

/// The number of each record after a merge. A record that was renumbered elsewhere keeps the higher
/// number, and in a clash the older uid stays; so numbers only rise, and stores come to agree.
pub fn numbers(claims: impl IntoIterator<Item = (Uid, u32)>) -> BTreeMap<Uid, u32> {
    let mut numbers = BTreeMap::<Uid, u32>::new();
    for (uid, number) in claims {
        let known = numbers.entry(uid).or_insert(number);
        *known = number.max(*known);
    }
    let mut highest = numbers.values().copied().max().unwrap_or(0);
    let mut taken = BTreeSet::new();
    for number in numbers
        .values_mut()
        .filter(|number| !taken.insert(**number))
    {
        highest = highest.saturating_add(1);
        *number = highest;
    }
    numbers
}

#[cfg(test)]
mod tests;
