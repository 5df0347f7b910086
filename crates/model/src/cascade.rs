//! The flags that a superseded or deprecated decision puts on what rests on it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::approval::Role;
use crate::journal::{Audited, Entity};
use crate::{DecisionId, ItemId, TaskId, Timestamp, Uid, keyword};

keyword! {
    ItemKind, "kind of item" {
        Specification = "specification",
        Decomposition = "decomposition",
        Task = "task",
    }
}

keyword! {
    Resolution, "resolution" {
        Keep = "keep",
        Rework = "rework",
        Drop = "drop",
    }
}

impl Resolution {
    pub fn role(self) -> Role {
        match self {
            Self::Keep => Role::Kept,
            Self::Rework => Role::Reworked,
            Self::Drop => Role::Dropped,
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Flag {
    #[serde(skip)]
    pub uid: Uid,
    pub decision_id: DecisionId,
    pub item_id: ItemId,
    pub kind: ItemKind,
    /// A supersession pauses the item; a deprecation only flags it.
    pub pauses: bool,
    pub note: String,
    pub resolution: Option<Resolution>,
    pub created_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
}

/// A task that implements a decision, or did until it was reconciled.
#[derive(Clone, Debug)]
pub struct DecisionLink {
    pub task_id: TaskId,
    pub decision_id: DecisionId,
    pub created_at: Timestamp,
    pub retired_at: Option<Timestamp>,
}

impl Audited for Flag {
    const ENTITY: Entity = Entity::Flag;

    fn label(&self) -> String {
        self.item_id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let standing = match self.resolution {
            Some(resolution) => resolution.role().to_string(),
            None if self.pauses => "paused".into(),
            None => "flagged".into(),
        };
        format!("{standing} {} under {}", self.item_id, self.decision_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::at;

    #[test]
    fn the_journal_tells_a_pause_from_a_flag_and_from_each_resolution() {
        for (pauses, resolution, standing) in [
            (true, None, "paused"),
            (false, None, "flagged"),
            (true, Some(Resolution::Keep), "kept"),
            (true, Some(Resolution::Rework), "reworked"),
            (false, Some(Resolution::Drop), "dropped"),
        ] {
            let flag = Flag {
                uid: Uid::nil(),
                decision_id: "ADR-001".parse().unwrap(),
                item_id: "T004".parse().unwrap(),
                kind: ItemKind::Task,
                pauses,
                note: String::new(),
                resolution,
                created_at: at(0),
                resolved_at: None,
            };
            assert_eq!(flag.state(), format!("{standing} T004 under ADR-001"));
        }
    }
}
