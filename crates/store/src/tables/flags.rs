//! The cascade's flags.

use cleo_model::cascade::Flag;
use cleo_model::{DecisionId, ItemId, Result};

use crate::column::params;
use crate::filter::{FEW_IDS, among};
use crate::record::{Keyed, record};
use crate::transaction::Reader;

record!(Flag, "review_flags", {
    uid,
    decision_id,
    item_id,
    kind,
    pauses,
    note,
    resolution,
    created_at,
    resolved_at,
});
impl Keyed for Flag {}

impl Reader<'_> {
    /// Open and reconciled ones, specifications first.
    pub fn flags_of(&self, decision: DecisionId) -> Result<Vec<Flag>> {
        let mut flags: Vec<Flag> = self.select("WHERE decision_id = ?1", params![decision])?;
        flags.sort_by_key(|flag| (flag.kind, flag.item_id));
        Ok(flags)
    }

    pub fn open_flags_of(&self, decision: DecisionId) -> Result<Vec<Flag>> {
        let mut flags = self.flags_of(decision)?;
        flags.retain(|flag| flag.resolution.is_none());
        Ok(flags)
    }

    pub fn open_flags_on(&self, items: impl IntoIterator<Item = ItemId>) -> Result<Vec<Flag>> {
        let items = Vec::from_iter(items);
        let any_open = "SELECT 1 FROM review_flags WHERE resolution IS NULL LIMIT 1";
        if items.len() > FEW_IDS && !self.engine.finds_any(any_open, &[])? {
            return Ok(Vec::new());
        }
        self.select(
            &format!("WHERE item_id IN {} AND resolution IS NULL", among(items)),
            &[],
        )
    }

    /// Every item that a supersession has paused.
    pub fn paused_items(&self) -> Result<Vec<(ItemId, DecisionId)>> {
        self.pairs(
            "SELECT item_id, decision_id FROM review_flags WHERE resolution IS NULL AND pauses = 1",
            &[],
        )
    }
}
