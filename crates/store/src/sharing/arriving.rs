//! Writing a change that was made on other tables than these: another clone's, or one's own in a rebase.

use std::collections::HashSet;

use cleo_model::{Code, Error, Result, limits};

use super::{Shared, lists};
use crate::column::params;
use crate::engine::Value;
use crate::log::{Cells, Change, Changeset, is_time};
use crate::meta::Setting;
use crate::record::Record;
use crate::table::{Table, Values, record_of};
use crate::transaction::{Reader, Writer};

/// Gates read these, and cleo itself deletes none of their rows.
const NEVER_DELETED: &str = "schema_meta tasks decisions approvers approvals approval_subjects imported_proofs ledger_entries";

/// Nor does it change these, beside a row's key.
const NEVER_CHANGED: &[(&str, &str)] = &[
    ("review_flags", "item_id"),
    ("review_flags", "decision_id"),
    ("ledger_entries", "task_id"),
    ("ledger_entries", "body_json"),
];

/// Of two rows with one key, the later stands. Nothing is lost, since both say the same thing.
const REPLACEABLE: &str = "schema_meta task_dependencies task_relations task_decisions
    brain_memory_links approval_requests aliases originals imported_proofs suggestion_answers
    refused_entries clone_writes";

/// Lists whose members are added and removed one by one.
const SETS: &str = "labels_json files_json paths_json repeats_json examples_json artifacts_json";

/// They count up, so two clones' steps add.
const COUNTERS: &[(&str, &str)] = &[("tasks", "version"), ("brain_patterns", "frequency")];

/// Two clones that make the same change to these have both taken or ended one thing.
const EXCLUSIVE: &[(&str, &str)] = &[
    ("tasks", "status"),
    ("tasks", "claimed_by"),
    ("tasks", "claimed_in"),
];

/// The references that the engine checks only at the commit, when it is too late to leave one entry out.
const DEFERRED: &[(&str, &str)] = &[
    ("tasks", "parent_id"),
    ("decisions", "supersedes_id"),
    ("decisions", "superseded_by_id"),
];

fn malformed(cause: String) -> Error {
    Code::InvalidInput.because(cause)
}

fn conflict(cause: String) -> Error {
    Code::ConcurrentModification.because(cause)
}

impl Writer<'_> {
    /// A change from the shared log, which was admitted on just these rows.
    pub fn receive(&self, change: &Change) -> Result<()> {
        if !change.is_shared() {
            return Err(malformed(format!("{} is not shared", change.name())));
        }
        self.write_change(change, |stored| Ok(change.laid_over(stored.clone())))
    }

    /// A change that was made before the rows became what they now are. It fails on a conflict.
    pub fn redo(&self, change: &Change) -> Result<()> {
        if change.is_shared() {
            return self.write_change(change, |stored| self.merged(change, stored));
        }
        let outcome = change.outcome(self)?;
        match self.write_row(
            change.table,
            outcome.before.as_deref(),
            outcome.after.as_deref(),
        ) {
            // It belonged to a record that is not there any more, and concerns no other clone.
            Err(error) if error.code == Code::ValidationError => Ok(()),
            written => written,
        }
    }

    /// The part of an entry of this store that the shared log, which has the rest, does not bring back.
    pub fn redo_what_stayed(&self, set: &Changeset) -> Result<()> {
        let mut local = set.changes().filter(|change| !change.is_shared());
        local.try_for_each(|change| self.redo(change))
    }

    fn write_change(
        &self,
        change: &Change,
        updated: impl FnOnce(&Values) -> Result<Values>,
    ) -> Result<()> {
        let (table, inserted) = (change.table, change.inserted_row());
        let stored = match inserted.is_some() && table.key.is_empty() {
            true => None,
            false => self.stored_row(table, &change.key_row())?,
        };
        let after = match (inserted, &stored, &change.after) {
            (Some(_), Some(_), _) if !lists(REPLACEABLE, table.name) => {
                return Err(conflict(format!("{} is there already", change.name())));
            }
            (Some(row), ..) => Some(row),
            (None, _, None) if lists(NEVER_DELETED, table.name) => {
                return Err(malformed(format!("{} cannot be deleted", change.name())));
            }
            (None, _, None) => None,
            (None, None, Some(_)) => {
                return Err(conflict(format!("{} is not there", change.name())));
            }
            (None, Some(stored), Some(_)) => Some(as_in_every_clone(table, updated(stored)?)),
        };
        if let Some(after) = &after {
            check_row(table, stored.as_ref(), after)?;
        }
        let written = self.write_row(table, stored.as_deref(), after.as_deref());
        // The engine's own words name this clone's file, and a refusal goes to every clone.
        written.map_err(|error| match error.code {
            Code::ValidationError => conflict(format!(
                "{} is there already under another id, or names a record that is not",
                change.name()
            )),
            _ => error,
        })
    }
}

/// Approvals hold the hash of a governed task's text. So once another clone has made a task governed,
/// the one that wrote it gives up a credential that it had held back.
fn as_in_every_clone(table: &Table, mut row: Values) -> Values {
    let is_governed = |place: usize| row[place] == Value::Integer(1);
    if let Some(terms) =
        Shared::of(table.name).filter(|_| table.place_of("governed").is_some_and(is_governed))
    {
        for column in ["title", "description", "acceptance_json"] {
            if let Some(place) = table.place_of(column)
                && let Some((hidden, true)) = terms.leaving_value(column, &row[place], false)
            {
                row[place] = hidden;
            }
        }
    }
    row
}

/// A row that cannot be read would fail every command that meets it.
fn check_row(table: &Table, before: Option<&Values>, after: &Values) -> Result<()> {
    let name = table.describe(after);
    let unreadable = |_| malformed(format!("{name} has a value that cannot be read"));
    let as_cleo_writes = (table.rewritten)(after).map_err(unreadable)?;
    if table.name == Setting::TABLE {
        record_of::<Setting>(after)?.policy().map_err(unreadable)?;
    }
    let identity = table.key.iter().chain(&["uid"]);
    let is_sound = |place: usize| {
        as_cleo_writes[place] == after[place] && before.is_none_or(|row| row[place] == after[place])
    };
    let fixed = NEVER_CHANGED.iter().filter(|it| it.0 == table.name);
    let is_changed = |place: usize| before.is_some_and(|row| row[place] != after[place]);
    if fixed.filter_map(|it| table.place_of(it.1)).any(is_changed) {
        return Err(malformed(format!("{name} cannot be changed so")));
    }
    let number = table.number_in(after);
    let is_in_range = number.is_none_or(|number| (1..=limits::HIGHEST_NUMBER).contains(&number));
    match identity.filter_map(|it| table.place_of(it)).all(is_sound) && is_in_range {
        true => Ok(()),
        false => Err(malformed(format!("{name} cannot have that id"))),
    }
}

impl Reader<'_> {
    fn merged(&self, change: &Change, stored: &Values) -> Result<Values> {
        let (table, none) = (change.table, Cells::new());
        let (old, new) = (change.before.as_ref(), change.after.as_ref());
        let (old, new) = (old.unwrap_or(&none), new.unwrap_or(&none));
        let moves = ["status", "claimed_by", "claimed_in"]
            .iter()
            .any(|it| change.sets(it));
        // Whoever took over a claim that had run out did not know that it had been renewed.
        let takes_over = (change.text("claimed_by").is_some() || change.sets("claimed_in"))
            && !change.sets("status");

        let mut row = stored.clone();
        for (&place, ours) in new {
            let (column, theirs) = (table.columns[place], &stored[place]);
            let base = old.get(&place).unwrap_or(&Value::Null);
            let as_it_left = || Shared::of(table.name)?.leaving_value(column, theirs, false);
            let is_among = |columns: &[(&str, &str)]| columns.contains(&(table.name, column));
            row[place] = match (base, ours, theirs) {
                _ if base == theirs || as_it_left().is_some_and(|(it, _)| it == *base) => {
                    ours.clone()
                }
                (Value::Integer(base), Value::Integer(ours), Value::Integer(theirs))
                    if is_among(COUNTERS) =>
                {
                    Value::Integer(theirs.saturating_add(ours.saturating_sub(*base)))
                }
                _ if takes_over && column == "lease_expires_at" => {
                    let cause = format!("the claim on {} has been renewed", change.name());
                    return Err(Code::TaskClaimed.because(cause));
                }
                _ if moves && is_time(column) || column == "workspace_json" => ours.clone(),
                (_, Value::Text(one), Value::Text(other)) if is_time(column) => {
                    Value::Text(one.max(other).clone())
                }
                _ if is_time(column) => theirs.clone(),
                _ if lists(SETS, column) => merged_set(base, ours, theirs),
                _ if ours == theirs && !is_among(EXCLUSIVE) => ours.clone(),
                _ => {
                    let (name, field) = (change.name(), column.trim_end_matches("_json"));
                    return Err(conflict(format!(
                        "another clone changed the {field} of {name} first, to \"{theirs}\""
                    )));
                }
            };
        }
        Ok(row)
    }

    pub fn check_references(&self, set: &Changeset) -> Result<()> {
        for change in set.changes() {
            let columns = DEFERRED.iter().filter(|it| it.0 == change.table.name);
            for id in columns.filter_map(|(_, column)| change.text_after(column)) {
                let sql = format!("SELECT 1 FROM {} WHERE id = ?1", change.table.name);
                if !self.engine.finds_any(&sql, params![id.to_owned()])? {
                    let name = change.name();
                    return Err(conflict(format!(
                        "{name} names {id:.40}, which is not there"
                    )));
                }
            }
        }
        Ok(())
    }
}

fn merged_set(base: &Value, ours: &Value, theirs: &Value) -> Value<'static> {
    let members = |list: &Value| match list {
        Value::Text(json) => serde_json::from_str(json).unwrap_or_default(),
        _ => Vec::<serde_json::Value>::new(),
    };
    let (base, ours, mut merged) = (members(base), members(ours), members(theirs));
    merged.retain(|member| ours.contains(member) || !base.contains(member));
    for added in ours.into_iter().filter(|member| !base.contains(member)) {
        if !merged.contains(&added) {
            merged.push(added);
        }
    }
    crate::column::to_json(&merged)
}

/// What the entries that were refused in one rebase had made. Later ones may have built on it.
#[derive(Default)]
pub struct Ruins {
    /// Short ids that name nothing now, or something else.
    ids: HashSet<String>,
    /// A row's name, and a column's place.
    cells: HashSet<(String, usize)>,
}

impl Ruins {
    /// Says whether the entry had given out a short id.
    pub fn add(&mut self, db: &Reader, refused: &Changeset) -> Result<bool> {
        let known = self.ids.len();
        for change in refused.changes().filter(|change| change.is_shared()) {
            let table = change.table;
            if let Some(row) = change
                .inserted_row()
                .filter(|row| table.number_in(row).is_some())
            {
                let uid = |row: &Values| table.place_of("uid").map(|place| row[place].clone());
                if db
                    .stored_row(table, &row)?
                    .is_none_or(|it| uid(&it) != uid(&row))
                {
                    self.ids.extend(change.text("id").map(str::to_owned));
                }
            }
            self.cells.extend(exclusive_cells(change));
        }
        Ok(self.ids.len() > known)
    }

    pub fn add_id(&mut self, id: &str) {
        self.ids.insert(id.to_owned());
    }

    pub fn check(&self, set: &Changeset) -> Result<()> {
        let builds_on = |what: &str| {
            conflict(format!(
                "it builds on {what}, which the shared log does not have"
            ))
        };
        for change in set.changes().filter(|change| change.is_shared()) {
            if let Some(id) = change.texts().find(|text| self.ids.contains(*text)) {
                return Err(builds_on(&format!("this clone's {id}")));
            }
            if exclusive_cells(change).any(|cell| self.cells.contains(&cell)) {
                return Err(builds_on(&format!("an earlier move of {}", change.name())));
            }
        }
        Ok(())
    }
}

/// Only these need remembering: for any other column, building on a refused value is a conflict.
fn exclusive_cells(change: &Change) -> impl Iterator<Item = (String, usize)> {
    let is_set = |(table, column): &&(&str, &str)| {
        *table == change.table.name && change.before.is_some() && change.sets(column)
    };
    let places = EXCLUSIVE.iter().filter(is_set);
    places.filter_map(|(_, column)| Some((change.name(), change.table.place_of(column)?)))
}
