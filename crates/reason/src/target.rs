//! What a question is about.

use std::fmt;
use std::str::FromStr;

use cleo_core::prelude::*;
use cleo_core::project::locate;

#[derive(Clone, Copy, Debug)]
pub enum RecordId {
    Task(TaskId),
    Spec(SpecId),
    Decision(DecisionId),
}

impl FromStr for RecordId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = text.parse().map(Self::Task);
        id.or_else(|_| text.parse().map(Self::Spec))
            .or_else(|_| text.parse().map(Self::Decision))
            .map_err(|_| {
                Code::InvalidInput
                    .because(format!(
                        "\"{text:.60}\" is not the id of a task, a specification or a decision"
                    ))
                    .fix("write it like T001, SPEC-001 or ADR-001")
            })
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task(id) => id.fmt(f),
            Self::Spec(id) => id.fmt(f),
            Self::Decision(id) => id.fmt(f),
        }
    }
}

impl From<ItemId> for RecordId {
    fn from(id: ItemId) -> Self {
        match id {
            ItemId::Task(id) => Self::Task(id),
            ItemId::Spec(id) => Self::Spec(id),
        }
    }
}

cleo_model::json_as_text!(RecordId, { "type": "string", "examples": ["T001", "ADR-001"] });

/// The path as tasks and decisions spell it.
pub(super) fn from_root(cx: &Query, path: &str) -> String {
    locate::as_stored(cx.project, path)
}
