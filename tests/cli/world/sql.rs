//! Going behind cleo's back, straight to its database.

use rusqlite::types::Value;
use tokio_postgres::{NoTls, SimpleQueryMessage};

use super::World;

impl World {
    /// Each row as its values, joined by `|`. NULL is empty.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        self.try_sql(statement)
            .unwrap_or_else(|error| panic!("{statement}: {error}"))
    }

    pub fn try_sql(&self, statement: &str) -> Result<Vec<String>, String> {
        match &self.server {
            Some(url) => on_server(
                url,
                &format!("SET search_path = {}; {statement}", self.schema()),
            ),
            None => self.sqlite(statement).map_err(|error| error.to_string()),
        }
    }

    /// The project's schema on a server.
    pub fn schema(&self) -> String {
        let config = self.read(".cleo/config.toml");
        let line = config.lines().find(|line| line.starts_with("project_id"));
        let id = line.unwrap().split('"').nth(1).unwrap();
        format!("cleo_{}", id.replace('-', ""))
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

/// Rows as [`World::sql`] gives them.
pub fn on_server(url: &str, statements: &str) -> Result<Vec<String>, String> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let messages = runtime.unwrap().block_on(async {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(connection);
        client.simple_query(statements).await
    });
    let messages = messages.map_err(|error| format!("{error:?}"))?;
    let rows = messages.iter().filter_map(|message| match message {
        SimpleQueryMessage::Row(row) => {
            let values = (0..row.len()).map(|column| row.get(column).unwrap_or_default());
            Some(values.collect::<Vec<_>>().join("|"))
        }
        _ => None,
    });
    Ok(rows.collect())
}
