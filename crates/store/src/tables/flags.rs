//! The cascade's flags.

use cleo_model::cascade::Flag;
use cleo_model::{DecisionId, ItemId, Result};

use crate::column::params;
use crate::filter::{FEW_IDS, among};
use crate::overlay::Sight;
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
        flags.extend(self.overlaid_flags(Sight::Whole, |flag| flag.decision_id == decision));
        flags.sort_by_key(|flag| (flag.kind, flag.item_id));
        Ok(flags)
    }

    /// The resolved ones too.
    pub fn flags_on(&self, item: ItemId) -> Result<Vec<Flag>> {
        self.select(&format!("WHERE item_id IN {}", among([item])), &[])
    }

    pub fn open_flags_of(&self, decision: DecisionId) -> Result<Vec<Flag>> {
        let mut flags = self.flags_of(decision)?;
        flags.retain(|flag| flag.resolution.is_none());
        Ok(flags)
    }

    pub fn open_flags_on(&self, items: impl IntoIterator<Item = ItemId>) -> Result<Vec<Flag>> {
        let items = std::collections::BTreeSet::from_iter(items);
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let mut flags = self.overlaid_flags(Sight::Pauses, |flag| items.contains(&flag.item_id));
        let any_open = "SELECT 1 FROM review_flags WHERE resolution IS NULL LIMIT 1";
        if items.len() > FEW_IDS && !self.engine.finds_any(any_open, &[])? {
            return Ok(flags);
        }
        let rest = format!("WHERE item_id IN {} AND resolution IS NULL", among(items));
        flags.extend(self.select::<Flag>(&rest, &[])?);
        Ok(flags)
    }

    /// Every item that a supersession has paused.
    pub fn paused_items(&self) -> Result<Vec<(ItemId, DecisionId)>> {
        let mut paused = self.pairs(
            "SELECT item_id, decision_id FROM review_flags WHERE resolution IS NULL AND pauses = 1",
            &[],
        )?;
        let by_files = self.overlaid_flags(Sight::Pauses, |_| true).into_iter();
        paused.extend(by_files.map(|flag| (flag.item_id, flag.decision_id)));
        Ok(paused)
    }
}
