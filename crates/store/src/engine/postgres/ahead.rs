//! Rows that were fetched before they were needed, so that many queries share one round trip.

use std::sync::Arc;

use tokio_postgres::Row;

use crate::engine::Value;

#[derive(PartialEq)]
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

/// It holds until the transaction writes or ends.
#[derive(Default)]
pub struct ReadAhead {
    fetched: Vec<(Query, Arc<[Row]>)>,
    /// During a rehearsal, what it has asked for in vain.
    pub wanted: Option<Vec<Query>>,
}

impl ReadAhead {
    /// None if the server must be asked now. A rehearsal finds no rows instead.
    pub fn answer(&mut self, sql: &str, params: &[Value]) -> Option<Arc<[Row]>> {
        let is_this = |query: &Query| query.sql == sql && query.params == params;
        if let Some((_, rows)) = self.fetched.iter().find(|(query, _)| is_this(query)) {
            return Some(rows.clone());
        }
        let wanted = self.wanted.as_mut()?;
        if !wanted.iter().any(is_this) {
            wanted.push(Query::new(sql, params));
        }
        Some(Arc::default())
    }

    pub fn keep(&mut self, query: Query, rows: Vec<Row>) {
        self.fetched.push((query, rows.into()));
    }
}
