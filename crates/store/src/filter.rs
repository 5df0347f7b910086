//! Optional conditions and paging.

use std::fmt::{Display, Write};

use cleo_model::Numbered;

use crate::column::Column;
use crate::engine::Value;

/// With more, it pays to look at a table that is usually small before parsing the list.
pub(crate) const FEW_IDS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub limit: u32,
    pub offset: u32,
}

impl Window {
    pub const ALL: Self = Self::first(u32::MAX);

    pub const fn first(limit: u32) -> Self {
        Self { limit, offset: 0 }
    }

    /// How many items must be known to fill it.
    pub fn end(self) -> usize {
        self.offset.saturating_add(self.limit) as usize
    }

    pub fn of<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items
            .into_iter()
            .skip(self.offset as usize)
            .take(self.limit as usize)
    }
}

/// One window of what matched, and how much matched in all.
#[derive(Clone, Debug)]
pub struct Found<T> {
    pub items: Vec<T>,
    pub total: usize,
}

#[derive(Default)]
pub(crate) struct Conditions<'a> {
    clauses: Vec<String>,
    /// True of a few rows, which are left out.
    exception: Option<String>,
    pub params: Vec<Value<'a>>,
}

impl<'a> Conditions<'a> {
    /// Adds `clause`, in which `?` is the value, unless there is no value.
    pub fn with<T: Column>(self, clause: &str, value: &'a Option<T>) -> Self {
        self.with_value(clause, value.as_ref().map(T::to_value))
    }

    /// The column's JSON list holds this text. Unlike LIKE, `replace` is the same on every engine.
    pub fn listing(self, column: &str, item: &Option<String>) -> Self {
        let json = item
            .as_deref()
            .map(|item| serde_json::Value::from(item).to_string());
        let clause = format!("replace({column}, ?, '') <> {column}");
        self.with_value(&clause, json.map(|json| Value::Text(json.into())))
    }

    pub fn and(mut self, clause: Option<String>) -> Self {
        self.clauses.extend(clause);
        self
    }

    pub fn except(self, exception: Option<String>) -> Self {
        Self { exception, ..self }
    }

    fn with_value(mut self, clause: &str, value: Option<Value<'a>>) -> Self {
        if let Some(value) = value {
            self.params.push(value);
            self.clauses
                .push(clause.replace('?', &format!("?{}", self.params.len())));
        }
        self
    }

    pub fn sql(&self) -> String {
        self.sql_with(self.exception.as_ref().map(|it| format!("NOT ({it})")))
    }

    /// The exceptions are counted apart, since testing every row for them takes far longer.
    pub fn count_in(&self, table: &str) -> String {
        let count = |more| format!("SELECT COUNT(*) FROM {table} {}", self.sql_with(more));
        match self.exception.clone() {
            None => count(None),
            few => format!("SELECT ({}) - ({})", count(None), count(few)),
        }
    }

    fn sql_with(&self, more: Option<String>) -> String {
        let clauses = Vec::from_iter(self.clauses.iter().cloned().chain(more));
        match clauses.is_empty() {
            true => String::new(),
            false => format!("WHERE {}", clauses.join(" AND ")),
        }
    }
}

/// `('T001', 'T002')`. Only for ids and keywords, which hold no quotation mark.
pub(crate) fn among<T: Copy + Display>(values: impl IntoIterator<Item = T>) -> String {
    let mut list = String::new();
    for value in values {
        let _ = write!(list, "{value}','");
    }
    format!("('{}')", list.strip_suffix("','").unwrap_or_default())
}

/// `(1, 2)`, for a table's `number`, by which a row is found sooner than by its id.
pub(crate) fn numbers<Id: Numbered>(ids: &[Id]) -> String {
    let mut list = String::new();
    for id in ids {
        let _ = write!(list, "{},", id.number());
    }
    format!("({})", list.strip_suffix(',').unwrap_or("NULL"))
}
