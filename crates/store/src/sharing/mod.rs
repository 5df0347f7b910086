//! What may leave a clone, by whatever route, and in what form.

mod arriving;
mod clearing;
mod leaving;
mod list;
mod numbers;

use cleo_model::origin::Fields;
use cleo_model::{digest, report};
use serde_json::Value;

pub use self::arriving::Ruins;
pub use self::leaving::{Form, Leaving};
pub use self::numbers::{Newcomer, Unreserved};
use crate::fields::name_of;
use crate::table::Table;

const RETRACTED_AT: &str = "retractedAt";
const FORGOTTEN: &str = "[forgotten]";
const HASH_PREFIX: &str = "sha256:";

/// A table whose rows may leave. Columns are listed as words, and each is in exactly one list.
pub struct Shared {
    table: &'static str,
    /// Those that leave, and that every release knows.
    pub released: &'static str,
    /// Those that leave too, but that cleo 0.1.0 would drop.
    pub added: &'static str,
    /// Those that mean something only in this clone.
    local: &'static str,
    /// Those of them that the shared log carries all the same, since its clones work as one.
    logged: &'static str,
    /// Approvals hold a hash of its text, so that leaves as it is or not at all.
    is_verbatim: bool,
    treated: &'static [(&'static str, Treatment)],
}

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    /// Text in which cleo may quote a program, or name a folder of this machine.
    Report,
    /// The same, and the output of each run leaves only as its hash.
    Runs,
    /// A worktree, which leaves without its path.
    Folder,
    /// What a memory says. Once it is forgotten, a placeholder leaves instead.
    Wording,
    /// More of what a memory says. Once it is forgotten, nothing leaves.
    Detail,
}

fn lists(words: &str, column: &str) -> bool {
    words.split_whitespace().any(|word| word == column)
}

impl Shared {
    /// None for a table that stays in the clone.
    pub fn of(table: &str) -> Option<&'static Self> {
        list::SHARED.iter().find(|shared| shared.table == table)
    }

    fn treatment(&self, column: &str) -> Option<Treatment> {
        let found = self.treated.iter().find(|(own, _)| *own == column);
        found.map(|(_, treatment)| *treatment)
    }

    pub fn local_fields(&self) -> Vec<String> {
        self.local.split_whitespace().map(name_of).collect()
    }

    /// Those that cleo 0.1.0 does not know.
    pub fn newer_fields(&self) -> Vec<String> {
        let columns = Table::named(self.table).map_or(&[][..], |table| table.columns);
        let is_newer = |column: &&&str| !lists(self.released, column) && !lists(self.local, column);
        let newer = columns.iter().filter(is_newer);
        newer.map(|column| name_of(column)).collect()
    }

    /// Takes out of a row what may not leave, and gives the names of the fields that it changed.
    pub fn withhold(&self, row: &mut Fields) -> Vec<String> {
        self.withhold_as(row, row.contains_key(RETRACTED_AT))
    }

    /// Whether a row that has left holds more than it may, given the stored one.
    pub fn reveals(&self, left: &Fields, stored: &Fields) -> bool {
        let is_forgotten = left.contains_key(RETRACTED_AT) || stored.contains_key(RETRACTED_AT);
        !self.treated.is_empty() && !self.withhold_as(&mut left.clone(), is_forgotten).is_empty()
    }

    /// Gives a row that comes back what was withheld from it, so that the gap passes for no edit.
    pub fn restore(&self, left: &mut Fields, stored: &Fields) {
        let mut shown = stored.clone();
        for name in self.withhold_as(&mut shown, left.contains_key(RETRACTED_AT)) {
            if let Some(whole) = (stored.get(&name)).filter(|_| left.get(&name) == shown.get(&name))
            {
                left.insert(name, whole.clone());
            }
        }
    }

    /// Whether nothing of this field of the row may leave, not even the history of its members.
    pub fn hides(&self, row: &Fields, field: &str) -> bool {
        let is_detail = |(column, treatment): &(&str, Treatment)| {
            *treatment == Treatment::Detail && name_of(column) == field
        };
        row.contains_key(RETRACTED_AT) && self.treated.iter().any(is_detail)
    }

    fn withhold_as(&self, row: &mut Fields, is_forgotten: bool) -> Vec<String> {
        let mut changed = self.local_fields();
        changed.retain(|name| row.shift_remove(name).is_some());
        for (column, treatment) in self.treated {
            let name = name_of(column);
            let Some(value) = row.get_mut(&name) else {
                continue;
            };
            let before = value.clone();
            match treatment {
                Treatment::Report => scrub(value, false),
                Treatment::Runs => scrub(value, true),
                Treatment::Wording if is_forgotten => *value = FORGOTTEN.into(),
                Treatment::Detail if is_forgotten => drop(row.shift_remove(&name)),
                Treatment::Wording | Treatment::Detail | Treatment::Folder => {}
            }
            if row.get(&name) != Some(&before) {
                changed.push(name);
            }
        }
        changed
    }
}

fn scrub(value: &mut Value, hashes_output: bool) {
    match value {
        Value::String(text) => *text = report::without_local_detail(text),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, hashes_output)),
        Value::Object(fields) => {
            for (name, value) in fields {
                match value {
                    Value::String(output) if hashes_output && name == "output" => hash(output),
                    _ => scrub(value, hashes_output),
                }
            }
        }
        _ => {}
    }
}

fn hash(output: &mut String) {
    let is_hash = |hex: &str| hex.len() == 64 && hex.bytes().all(|digit| digit.is_ascii_hexdigit());
    if !output.is_empty() && !output.strip_prefix(HASH_PREFIX).is_some_and(is_hash) {
        *output = format!("{HASH_PREFIX}{}", digest::of_bytes(output.as_bytes()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_of_a_shared_table_is_listed_as_leaving_or_staying() {
        for shared in list::SHARED {
            let lists = [shared.released, shared.added, shared.local];
            let mut listed = Vec::from_iter(lists.iter().flat_map(|list| list.split_whitespace()));
            let mut columns = Table::named(shared.table).unwrap().columns.to_vec();
            listed.sort_unstable();
            columns.sort_unstable();
            let table = shared.table;
            assert_eq!(listed, columns, "{table}: list it as `added` or `local`");
            assert!((shared.treated.iter()).all(|(column, _)| columns.contains(column)));
        }
    }
}
