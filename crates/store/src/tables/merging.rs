//! What a store remembers of the records that it has exchanged with others.

use cleo_model::merge::{Base, Edits, Hashes};
use cleo_model::{Result, Uid};

use crate::column::{columns, params};
use crate::record::record;
use crate::transaction::{Reader, Writer};

columns!(json: Hashes, Edits);

record!(Base, "merge_bases", { uid, hashes as "hashes_json", edits as "edits_json" });

pub(super) struct ImportedProof {
    key: String,
}

record!(ImportedProof, "imported_proofs", { key });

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
    pub fn mark_imported_proof(&self, key: &str) -> Result<()> {
        self.put(&ImportedProof { key: key.into() })
    }
}
