//! Short ids in a shared project: each clone gives out only numbers that it has reserved.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use cleo_model::sharing::{FIRST_OFFLINE_NUMBER, NumberBlock};
use cleo_model::{Result, Uid, digest};

use super::leaving::MEMORIES;
use crate::column::params;
use crate::engine::Value;
use crate::log::Changeset;
use crate::table::Table;
use crate::tables::TABLES;
use crate::transaction::Reader;

/// The kinds for which this transaction has asked for a number.
#[derive(Default)]
struct Asked(RefCell<BTreeSet<&'static str>>);

/// A record that comes with a number.
#[derive(Clone, Copy, Debug)]
pub struct Newcomer {
    pub kind: &'static str,
    pub number: u32,
    pub is_private: bool,
}

/// An entry's new records of one kind, of which some have a number that this clone does not hold.
#[derive(Clone, Debug)]
pub struct Unreserved {
    pub kind: &'static str,
    pub count: u32,
    pub lowest: u32,
    /// cleo chose the numbers. Otherwise they came with the records.
    pub is_chosen: bool,
}

impl Reader<'_> {
    /// Differs in a store that was copied or restored, which so drops its reservations.
    pub fn number_holder(&self) -> Result<String> {
        let file = self.engine.file().and_then(|file| file.metadata().ok());
        let born = file.as_ref().and_then(|file| file.created().ok());
        let inode = self.engine.file().and_then(crate::engine::sqlite::inode);
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let file = format!("{} {inode:?} {born:?} {host}", self.address());
        let holder = digest::of_fields([file.as_str(), &self.origin()?, &self.number_salt()?]);
        Ok(format!("{holder:.16}"))
    }

    /// The record that each short id names.
    pub fn meanings(&self) -> Result<HashMap<String, Uid>> {
        let mut meanings = HashMap::new();
        for table in TABLES.iter().filter(|table| table.is_numbered) {
            meanings.extend(
                self.pairs::<String, Uid>(&format!("SELECT id, uid FROM {}", table.name), &[])?,
            );
        }
        Ok(meanings)
    }

    /// Lowest first.
    pub fn own_blocks(&self, kind: &str) -> Result<Vec<NumberBlock>> {
        self.select(
            "WHERE kind = ?1 AND holder = ?2 ORDER BY first_number",
            params![kind.to_owned(), self.number_holder()?],
        )
    }

    /// The holder of a block that has any of these numbers.
    pub fn holder_of(&self, kind: &str, first: u32, last: u32) -> Result<Option<String>> {
        self.value(
            "SELECT holder FROM number_blocks
             WHERE kind = ?1 AND first_number <= ?3 AND last_number >= ?2 LIMIT 1",
            params![kind.to_owned(), first, last],
        )
    }

    /// Whether no holder but `own` may have given out its number. `has_old_id` says that people know
    /// it from an earlier epoch: a block's holder will then see it, and count on from there.
    pub fn can_number(&self, newcomer: Newcomer, own: &str, has_old_id: bool) -> Result<bool> {
        let Newcomer { kind, number, .. } = newcomer;
        Ok(match self.holder_of(kind, number, number)? {
            None => true,
            Some(holder) if holder == NumberBlock::NOBODY => newcomer.is_private,
            // The holder may have given a memory's number to a private one, which nobody sees.
            Some(_) if has_old_id && !MEMORIES.contains(&kind) => true,
            Some(holder) => holder == own,
        })
    }

    /// The number after the last that is in use in the block. It is beyond a block that is used up.
    pub fn next_in(&self, block: &NumberBlock) -> Result<u32> {
        let table = Table::named(&block.kind)?.name;
        let sql = format!("SELECT MAX(number) FROM {table} WHERE number BETWEEN ?1 AND ?2");
        let used: Option<Option<u32>> = self.value(&sql, params![block.first, block.last])?;
        Ok(used.flatten().map_or(block.first, |used| used + 1))
    }

    /// The highest that is in use or reserved, apart from those that were taken offline.
    pub fn highest_number(&self, kind: &str) -> Result<u32> {
        let table = Table::named(kind)?.name;
        let sql = format!(
            "SELECT MAX(number) FROM {table} WHERE number < ?2 UNION ALL
             SELECT MAX(last_number) FROM number_blocks WHERE kind = ?1 AND first_number < ?2"
        );
        let highest: Vec<Option<u32>> =
            self.column(&sql, params![kind.to_owned(), FIRST_OFFLINE_NUMBER])?;
        Ok(highest.into_iter().flatten().max().unwrap_or(0))
    }

    /// With none left it is one that is not reserved, and the runner then reserves and starts again.
    pub(crate) fn next_shared_number(&self, kind: &'static str) -> Result<u32> {
        self.memo::<Asked>().0.borrow_mut().insert(kind);
        for block in self.own_blocks(kind)? {
            let next = self.next_in(&block)?;
            if block.has(next) {
                return Ok(next);
            }
        }
        Ok(self.highest_number(kind)? + 1)
    }

    pub fn unreserved_in(&self, set: &Changeset) -> Result<Vec<Unreserved>> {
        let mut unreserved = Vec::new();
        for (kind, numbers) in set.new_numbers() {
            let own = self.own_blocks(kind)?;
            let is_foreign = |number: &&u32| !own.iter().any(|block| block.has(**number));
            unreserved.extend(
                numbers
                    .iter()
                    .filter(is_foreign)
                    .min()
                    .map(|lowest| Unreserved {
                        kind,
                        count: numbers.len() as u32,
                        lowest: *lowest,
                        is_chosen: self.memo::<Asked>().0.borrow().contains(kind),
                    }),
            );
        }
        Ok(unreserved)
    }
}

impl Changeset {
    /// Those of the records that it inserts, by their table.
    pub fn new_numbers(&self) -> BTreeMap<&'static str, Vec<u32>> {
        let mut numbers = BTreeMap::<_, Vec<_>>::new();
        for Newcomer { kind, number, .. } in self.newcomers() {
            numbers.entry(kind).or_default().push(number);
        }
        numbers
    }

    pub fn newcomers(&self) -> impl Iterator<Item = Newcomer> {
        let numbered = self.changes().filter(|change| change.table.is_numbered);
        numbered.filter_map(|change| {
            let (table, row) = (change.table, change.inserted_row()?);
            Some(Newcomer {
                kind: table.name,
                number: table.number_in(&row)?,
                is_private: (table.place_of("private")).is_some_and(|at| row[at] != Value::Null),
            })
        })
    }
}
