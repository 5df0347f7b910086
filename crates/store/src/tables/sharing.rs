//! What a shared project keeps beside its records.

use cleo_model::sharing::{
    AllowedCommand, CloneId, CloneWrite, NumberBlock, OfferedEntry, RefusedEntry,
};
use cleo_model::task::Task;
use cleo_model::{Result, Timestamp, Uid, digest};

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
record!(CloneWrite, "clone_writes", { created_at, clone_id, account });

impl Reader<'_> {
    /// None unless the project is shared.
    pub fn clone_id(&self) -> Option<CloneId> {
        self.is_shared().then(|| self.clone_id_once_shared())?
    }

    /// It outlasts a move, and a store that is made again from the copy of its log. A copy has another.
    pub fn clone_id_once_shared(&self) -> Option<CloneId> {
        let folder = self.engine.file().and_then(|file| file.parent());
        let inode = format!("{:?}", folder.and_then(crate::engine::sqlite::inode));
        let hash = digest::of_fields([self.origin().ok()?.as_str(), &inode]);
        format!("{hash:.8}").parse().ok()
    }

    /// Whether the task's claim is of another clone than this.
    pub fn is_claimed_elsewhere(&self, task: &Task) -> bool {
        (task.claimed_in).is_some_and(|there| self.clone_id().is_some_and(|here| here != there))
    }

    /// Whether that agent claimed it, and no namesake in another clone. The lease may have run out.
    pub fn is_claimed_by(&self, task: &Task, agent: &str) -> bool {
        task.claimed_by.as_deref() == Some(agent) && !self.is_claimed_elsewhere(task)
    }

    /// Oldest first.
    pub fn clone_writes_since(&self, since: Timestamp) -> Result<Vec<CloneWrite>> {
        self.select("WHERE created_at >= ?1 ORDER BY created_at", params![since])
    }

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
