//! The vectors of one model, in a SQLite file of their own that can always be made again.
//!
//! They are kept under the digest of their text, so no edit or renumbering can leave a wrong one,
//! and writing them takes no lock on the store.

use std::path::Path;
use std::time::Duration;

use cleo_model::{Code, Error, Result};
use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::TextDigest;

const LOCK_PATIENCE: Duration = Duration::from_secs(30);

const SCHEMA: &str = "
    PRAGMA page_size = 16384;
    CREATE TABLE IF NOT EXISTS vectors (digest INTEGER PRIMARY KEY, passages BLOB NOT NULL)";

pub struct Vectors(Connection);

impl Vectors {
    /// Makes the file if there is none.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path).map_err(unusable)?;
        connection.busy_timeout(LOCK_PATIENCE).map_err(unusable)?;
        connection.execute_batch(SCHEMA).map_err(unusable)?;
        Ok(Self(connection))
    }

    pub fn each(&self, mut each: impl FnMut(TextDigest, &[u8])) -> Result<()> {
        let mut read = || {
            let mut statement = self.0.prepare("SELECT digest, passages FROM vectors")?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                each(row.get(0)?, row.get_ref(1)?.as_blob()?);
            }
            Ok(())
        };
        read().map_err(unusable)
    }

    pub fn put(&self, vectors: &[(TextDigest, Vec<u8>)]) -> Result<()> {
        self.write(|db| {
            let mut insert = db.prepare("INSERT OR REPLACE INTO vectors VALUES (?1, ?2)")?;
            let mut vectors = vectors.iter();
            vectors.try_for_each(|(digest, passages)| insert.execute((digest, passages)).map(drop))
        })
    }

    pub fn remove(&self, digests: &[TextDigest]) -> Result<()> {
        self.write(|db| {
            let mut delete = db.prepare("DELETE FROM vectors WHERE digest = ?1")?;
            (digests.iter()).try_for_each(|digest| delete.execute([digest]).map(drop))
        })
    }

    fn write(&self, write: impl FnOnce(&Transaction) -> rusqlite::Result<()>) -> Result<()> {
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate);
        db.and_then(|db| write(&db).and_then(|()| db.commit()))
            .map_err(unusable)
    }
}

fn unusable(cause: rusqlite::Error) -> Error {
    Code::FileError
        .because(format!("the file of vectors cannot be used: {cause}"))
        .fix("`cleo semantic enable` makes it again")
}
