//! Going behind cleo's back, straight to its database.

use rusqlite::types::Value;

use super::World;

impl World {
    /// Each row as its values, joined by `|`. NULL is empty.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        self.try_sql(statement)
            .unwrap_or_else(|error| panic!("{statement}: {error}"))
    }

    pub fn try_sql(&self, statement: &str) -> Result<Vec<String>, String> {
        self.sqlite(statement).map_err(|error| error.to_string())
    }

    fn sqlite(&self, statement: &str) -> rusqlite::Result<Vec<String>> {
        let connection = rusqlite::Connection::open(self.root.join(".cleo/cleo.db"))?;
        connection.pragma_update(None, "foreign_keys", true)?;
        let mut statement = connection.prepare(statement)?;
        let width = statement.column_count();
        let text = |value| match value {
            Value::Text(text) => text,
            Value::Integer(integer) => integer.to_string(),
            Value::Real(real) => real.to_string(),
            Value::Null | Value::Blob(_) => String::new(),
        };
        let rows = statement.query_map([], |row| {
            (0..width)
                .map(|column| row.get(column).map(text))
                .collect::<Result<Vec<_>, _>>()
        })?;
        rows.map(|row| row.map(|values| values.join("|"))).collect()
    }
}
