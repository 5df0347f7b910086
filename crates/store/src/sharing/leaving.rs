//! An entry, or all the tables, in the form in which they go into the shared log.

use std::collections::HashSet;

use cleo_model::approval::{Action, Request};
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::sharing::Step;
use cleo_model::{Keyword, Result, Timestamp, Uid, credentials};
use serde_json::Value as Json;

use super::{FORGOTTEN, Shared, Treatment, lists, scrub};
use crate::column::params;
use crate::engine::Value;
use crate::log::{Cells, Change, Changeset, Item};
use crate::meta::{POLICY, Setting};
use crate::record::Record;
use crate::table::Table;
use crate::tables::TABLES;
use crate::transaction::Reader;

/// These name a file, a server or a command of this machine.
const LOCAL_REQUESTS: [Action; 4] = [
    Action::RestoreStore,
    Action::MoveStore,
    Action::Share,
    Action::AllowCommand,
];

pub(super) const MEMORIES: [&str; 3] = [SmallDecision::TABLE, Pattern::TABLE, Learning::TABLE];

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// For those who only apply it.
    Result,
    /// With the old values too, for whoever has yet to admit it.
    Offer,
}

pub struct Leaving {
    pub set: Changeset,
    /// The records in which something looked like a credential.
    pub held_back: Vec<String>,
}

impl Change {
    /// Whether the row is one of those that every clone has.
    pub(crate) fn is_shared(&self) -> bool {
        let is_local = |action: &Action| self.text("action") == Some(action.as_str());
        match self.table.name {
            Setting::TABLE => self.text("key") == Some(POLICY),
            Request::TABLE => !LOCAL_REQUESTS.iter().any(is_local),
            table => Shared::of(table).is_some(),
        }
    }
}

impl Shared {
    /// None for a column that stays. Also says whether a credential was held back.
    pub(super) fn leaving_value(
        &self,
        column: &str,
        value: &Value<'static>,
        is_forgotten: bool,
    ) -> Option<(Value<'static>, bool)> {
        if lists(self.local, column) && !lists(self.logged, column) {
            return None;
        }
        let is_json = column.ends_with("_json") || self.table == Setting::TABLE;
        let mut json = match value {
            Value::Text(text) if self.is_verbatim || text.len() <= 2 && !is_forgotten => None,
            Value::Text(text) if is_json => serde_json::from_str(text).ok(),
            Value::Text(text) => Some(Json::from(text.as_ref())),
            _ => None,
        };
        let Some(json) = &mut json else {
            return Some((value.clone(), false));
        };
        match self.treatment(column) {
            Some(Treatment::Report) => scrub(json, false),
            Some(Treatment::Runs) => scrub(json, true),
            Some(Treatment::Folder) => {
                if let Some(path) = json.get_mut("path") {
                    *path = "".into();
                }
            }
            Some(Treatment::Wording) if is_forgotten => *json = FORGOTTEN.into(),
            Some(Treatment::Detail) if is_forgotten && is_json => *json = Json::Array(Vec::new()),
            Some(Treatment::Detail) if is_forgotten => return Some((Value::Null, false)),
            _ => {}
        }
        let mut is_held_back = false;
        each_text(json, &mut |text| {
            if let Some(hidden) = credentials::hidden_in(text) {
                (*text, is_held_back) = (hidden, true);
            }
        });
        let text = match json {
            Json::String(text) if !is_json => std::mem::take(text),
            json => json.to_string(),
        };
        Some((Value::Text(text.into()), is_held_back))
    }
}

pub(super) fn each_text(json: &mut Json, edit: &mut dyn FnMut(&mut String)) {
    match json {
        Json::String(text) => edit(text),
        Json::Array(items) => items.iter_mut().for_each(|item| each_text(item, edit)),
        Json::Object(fields) => fields.values_mut().for_each(|item| each_text(item, edit)),
        _ => {}
    }
}

impl Reader<'_> {
    /// A memory counts as it stands now, so that what was forgotten meanwhile never leaves.
    pub fn leaving(&self, own: &Changeset, form: Form) -> Result<Leaving> {
        let (mut items, mut held_back) = (Vec::new(), Vec::new());
        for item in &own.items {
            match item {
                Item::Step(Step::Admit) if !matches!(items.last(), Some(Item::Change(_))) => {}
                Item::Step(step) => items.push(Item::Step(*step)),
                Item::Change(change) => {
                    let leaving = self.leaving_change(change, form, &mut held_back)?;
                    items.extend(leaving.map(Item::Change));
                }
            }
        }
        let set = Changeset {
            items,
            agent: own.agent.clone(),
            operation: own.operation.clone(),
            ..*own
        };
        Ok(Leaving { set, held_back })
    }

    /// All that is shared, as one entry of inserts.
    pub fn snapshot(&self) -> Result<Leaving> {
        let mut leaving = Leaving {
            // The same tables give the same bytes, which a person's approval covers.
            set: Changeset {
                uid: Uid::nil(),
                ..Changeset::new(Timestamp::from_millis(0), "snapshot")
            },
            held_back: Vec::new(),
        };
        for table in TABLES.iter().filter(|it| Shared::of(it.name).is_some()) {
            for row in self.rows_where(table, table.logged, &[])? {
                let change = Change::between(table, None, Some(row));
                let change = self.leaving_change(&change, Form::Result, &mut leaving.held_back)?;
                leaving.set.items.extend(change.map(Item::Change));
            }
        }
        Ok(leaving)
    }

    fn leaving_change(
        &self,
        change: &Change,
        form: Form,
        held_back: &mut Vec<String>,
    ) -> Result<Option<Change>> {
        let table = change.table;
        let Some(terms) = Shared::of(table.name).filter(|_| change.is_shared()) else {
            return Ok(None);
        };
        if self.is_of_private_memory(change)? {
            return Ok(None);
        }
        let is_forgotten = self.is_set(change, "retracted_at")?;
        let mut is_held_back = false;
        let mut leaving = |cells: &Cells, only_key: bool| -> Cells {
            let cell = |(place, value): (&usize, &Value<'static>)| {
                let column = Some(table.columns[*place]);
                let column = column.filter(|column| !only_key || table.finds_by(column))?;
                let (value, is_hidden) = terms.leaving_value(column, value, is_forgotten)?;
                is_held_back |= is_hidden;
                Some((*place, value))
            };
            cells.iter().filter_map(cell).collect()
        };
        let before = (change.before.as_ref()).map(|cells| leaving(cells, form == Form::Result));
        let after = change.after.as_ref().map(|cells| leaving(cells, false));

        let name = change.name();
        if is_held_back && held_back.last() != Some(&name) {
            held_back.push(name);
        }
        let changes_something = after.as_ref().is_none_or(|cells| !cells.is_empty());
        Ok(changes_something.then_some(Change {
            table,
            before,
            after,
        }))
    }

    /// Their ids.
    pub fn private_memories(&self) -> Result<HashSet<String>> {
        let of = |table| format!("SELECT id FROM {table} WHERE private IS NOT NULL");
        let sql = MEMORIES.map(of).join(" UNION ALL ");
        Ok(self.column(&sql, &[])?.into_iter().collect())
    }

    /// Their numbers, for any kind of record.
    pub fn private_numbers(&self, kind: &str) -> Result<Vec<u32>> {
        let sql = format!("SELECT number FROM {kind} WHERE private IS NOT NULL ORDER BY number");
        match MEMORIES.contains(&kind) {
            true => self.column(&sql, &[]),
            false => Ok(Vec::new()),
        }
    }

    fn is_of_private_memory(&self, change: &Change) -> Result<bool> {
        let Some(id) = change.text("memory_id") else {
            return self.is_set(change, "private");
        };
        let of = |table| format!("SELECT 1 FROM {table} WHERE id = ?1 AND private IS NOT NULL");
        let sql = MEMORIES.map(of).join(" UNION ALL ");
        self.engine.finds_any(&sql, params![id.to_owned()])
    }

    /// Whether the stored row has a value in this column, if its table has the column.
    fn is_set(&self, change: &Change, column: &str) -> Result<bool> {
        let table: &Table = change.table;
        let Some(place) = table.place_of(column) else {
            return Ok(false);
        };
        let stored = self.stored_row(table, &change.key_row())?;
        Ok(stored.is_some_and(|row| row[place] != Value::Null))
    }
}
