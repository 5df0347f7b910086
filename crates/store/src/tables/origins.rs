//! What records were, and were called, before they came here.

use cleo_model::origin::{Alias, Fields, Original, Source};
use cleo_model::{Result, Timestamp, Uid};

use crate::column::{columns, params};
use crate::record::{Keyed, record};
use crate::transaction::Reader;

columns!(keywords: Source);
columns!(json: Fields);

record!(Original, "originals", { uid, source, old_id, digest, fields as "fields_json" });
impl Keyed for Original {}

record!(Alias, "aliases", { alias, uid, entity });

impl Reader<'_> {
    pub fn original(&self, uid: Uid) -> Result<Option<Original>> {
        self.select_one("WHERE uid = ?1", params![uid])
    }

    /// The records that had this short id in this store and lost it, each with the time, oldest first.
    pub fn renumbered_from(&self, id: &str) -> Result<Vec<(Uid, Timestamp)>> {
        let sql = "SELECT entity_key, created_at FROM audit_logs
                   WHERE event_type = 'record_renumbered' AND origin = ?1 AND details_json = ?2
                   ORDER BY id";
        let details = serde_json::json!({"from": id}).to_string();
        self.pairs(sql, params![self.origin()?, details])
    }

    /// The records that were once called so.
    pub fn aliases_named(&self, old_id: &str) -> Result<Vec<Alias>> {
        let alias = old_id.trim().to_lowercase();
        self.select("WHERE alias = ?1 ORDER BY uid", params![alias])
    }
}
