//! What a store remembers of the records that it has exchanged with others.

use cleo_model::merge::{Base, Edits, Hashes};
use cleo_model::{Result, Uid};

use crate::column::{columns, params};
use crate::record::record;
use crate::transaction::{Reader, Writer};

columns!(json: Hashes, Edits);

record!(Base, "merge_bases", { uid, hashes as "hashes_json", edits as "edits_json" });

impl Reader<'_> {
    pub fn merge_base(&self, uid: Uid) -> Result<Option<Base>> {
        self.select_one("WHERE uid = ?1", params![uid])
    }

    /// Whether a ledger entry or an evidence bundle came from a file, and so passes no gate.
    pub fn is_imported_proof(&self, key: &str) -> Result<bool> {
        let sql = "SELECT key FROM imported_proofs WHERE key = ?1";
        Ok(self
            .value::<String>(sql, params![key.to_owned()])?
            .is_some())
    }
}

impl Writer<'_> {
    pub fn put_merge_base(&self, base: &Base) -> Result<()> {
        self.send(
            "INSERT INTO merge_bases (uid, hashes_json, edits_json) VALUES (?1, ?2, ?3)
             ON CONFLICT (uid) DO UPDATE SET
               hashes_json = excluded.hashes_json, edits_json = excluded.edits_json",
            params![base.uid, base.hashes, base.edits],
        )
    }

    pub fn mark_imported_proof(&self, key: &str) -> Result<()> {
        let sql = "INSERT INTO imported_proofs (key) VALUES (?1) ON CONFLICT DO NOTHING";
        self.send(sql, params![key.to_owned()])
    }
}
