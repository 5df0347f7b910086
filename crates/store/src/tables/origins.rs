//! What records were, and were called, before they came here.

use cleo_model::origin::{Alias, Fields, Original, Source};
use cleo_model::{Result, Uid};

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

    /// The records that were once called so.
    pub fn aliases_named(&self, old_id: &str) -> Result<Vec<Alias>> {
        let alias = old_id.trim().to_lowercase();
        self.select("WHERE alias = ?1 ORDER BY uid", params![alias])
    }
}
