//! What an import or an export did.

use std::collections::BTreeMap;

use cleo_model::merge::Conflict;
use cleo_model::origin::Source;

use crate::numbering::Renumbered;
use crate::prelude::*;

/// How many remarks of one list a report spells out. Its counts cover them all.
pub const MOST_REMARKS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Counts {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Malformed, deleted at the source, older than the stored record, or barred by a gate.
    pub skipped: usize,
    /// Links whose other end is neither in the file nor in the store.
    pub dangling: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Imported {
    pub from: Source,
    /// Of the tasks, but `skipped` and `dangling` count every kind.
    #[serde(flatten)]
    pub counts: Counts,
    /// By kind of record: `tasks`, `dependencies`, `notes` and so on.
    pub kinds: BTreeMap<String, Counts>,
    pub renumbered: Vec<Renumbered>,
    /// Fields that two stores edited without knowing of each other.
    pub conflicts: Vec<Conflicted>,
}

impl Imported {
    pub fn of(from: Source, kinds: BTreeMap<String, Counts>) -> Self {
        let counts = Counts {
            skipped: kinds.values().map(|counts| counts.skipped).sum(),
            dangling: kinds.values().map(|counts| counts.dangling).sum(),
            ..kinds.get("tasks").copied().unwrap_or_default()
        };
        Self {
            from,
            counts,
            kinds,
            renumbered: Vec::new(),
            conflicts: Vec::new(),
        }
    }

    /// Adds what an earlier reading took in, which this one found unchanged.
    pub(super) fn include(&mut self, earlier: &Self) {
        for (kind, before) in &earlier.kinds {
            let taken = before.added + before.updated;
            if taken > 0 {
                let counts = self.kinds.entry(kind.clone()).or_default();
                counts.added += before.added;
                counts.updated += before.updated;
                counts.unchanged = counts.unchanged.saturating_sub(taken);
            }
        }
        self.counts = Self::of(self.from, self.kinds.clone()).counts;
        self.renumbered
            .splice(..0, earlier.renumbered.iter().cloned());
        self.conflicts
            .splice(..0, earlier.conflicts.iter().cloned());
    }

    pub fn changes_something(&self) -> bool {
        let changes = |counts: &Counts| counts.added + counts.updated > 0;
        self.kinds.values().any(changes) || !self.conflicts.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Conflicted {
    pub id: String,
    #[serde(flatten)]
    pub conflict: Conflict,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Exported {
    pub to: Source,
    pub path: std::path::PathBuf,
    pub records: usize,
    /// By kind of record.
    pub kinds: BTreeMap<String, usize>,
}
