//! What a shared project keeps beside its records.

use cleo_model::sharing::{AllowedCommand, NumberBlock, OfferedEntry, RefusedEntry};
use cleo_model::{Result, Uid};

use crate::column::params;
use crate::record::record;
use crate::transaction::Reader;

record!(NumberBlock, "number_blocks", {
    kind,
    first as "first_number",
    last as "last_number",
    holder,
});
record!(RefusedEntry, "refused_entries", { uid, agent, summary, reason, content, created_at });
record!(OfferedEntry, "offered_entries", { uid });
record!(AllowedCommand, "allowed_commands", { digest });

impl Reader<'_> {
    /// Oldest first.
    pub fn refused_entries(&self) -> Result<Vec<RefusedEntry>> {
        self.select("ORDER BY created_at, uid", &[])
    }

    pub fn was_offered(&self, entry: Uid) -> Result<bool> {
        let sql = "SELECT 1 FROM offered_entries WHERE uid = ?1";
        self.engine.finds_any(sql, params![entry])
    }

    pub fn is_allowed(&self, command: &AllowedCommand) -> Result<bool> {
        let sql = "SELECT 1 FROM allowed_commands WHERE digest = ?1";
        self.engine.finds_any(sql, params![command.digest])
    }
}
