//! Rows that were fetched before they were needed, so that many queries share one round trip.

use std::collections::HashMap;
use std::sync::Arc;

use tokio_postgres::Row;

use crate::engine::Value;

pub struct Query {
    pub sql: String,
    pub params: Vec<Value<'static>>,
}

impl Query {
    pub fn new(sql: &str, params: &[Value]) -> Self {
        Self {
            sql: sql.to_owned(),
            params: params.iter().cloned().map(Value::into_owned).collect(),
        }
    }
}

/// It holds until the transaction writes, ends or rehearses again.
#[derive(Default)]
pub struct ReadAhead {
    fetched: HashMap<String, Arc<[Row]>>,
    /// During a rehearsal, what it has asked for in vain.
    pub wanted: Option<Vec<Query>>,
}

fn key(sql: &str, params: &[Value]) -> String {
    format!("{sql} {params:?}")
}

impl ReadAhead {
    /// None if the server must be asked now. A rehearsal finds no rows instead.
    pub fn answer(&mut self, sql: &str, params: &[Value]) -> Option<Arc<[Row]>> {
        if self.fetched.is_empty() && self.wanted.is_none() {
            return None;
        }
        let key = key(sql, params);
        if !self.fetched.contains_key(&key) {
            self.wanted.as_mut()?.push(Query::new(sql, params));
        }
        Some(self.fetched.entry(key).or_default().clone())
    }

    pub fn keep(&mut self, query: &Query, rows: Vec<Row>) {
        self.fetched
            .insert(key(&query.sql, &query.params), rows.into());
    }
}
