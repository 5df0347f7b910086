//! Why a task cannot start.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::nexus::Remote;
use crate::{Date, DecisionId, TaskId};

/// Something outside a task that keeps it from starting.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    Paused {
        decision: DecisionId,
    },
    Waits {
        on: TaskId,
        through: Option<TaskId>,
        /// The task is finished, but rests on this superseded decision.
        #[serde(skip_serializing_if = "Option::is_none")]
        flagged_by: Option<DecisionId>,
    },
    AncestorBlocked {
        ancestor: TaskId,
    },
    NotBefore {
        date: Date,
        through: Option<TaskId>,
    },
    Gated {
        epic: TaskId,
    },
    /// `fate` follows "which". Unless `has_ended`, it could not be seen to hold.
    PausedElsewhere {
        decision: Remote<DecisionId>,
        title: String,
        fate: String,
        has_ended: bool,
    },
    WaitsElsewhere {
        on: Remote<TaskId>,
        fate: String,
    },
}

impl Hold {
    /// A decision is behind it, here or in another project.
    pub fn is_pause(&self) -> bool {
        matches!(self, Self::Paused { .. } | Self::PausedElsewhere { .. })
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused { decision } => write!(f, "is paused until {decision} is reconciled"),
            Self::Waits {
                on,
                through,
                flagged_by,
            } => {
                write!(f, "waits for {on}")?;
                if let Some(decision) = flagged_by {
                    write!(f, " to be reconciled with the end of {decision}")?;
                }
                through.map_or(Ok(()), |ancestor| write!(f, ", through {ancestor}"))
            }
            Self::AncestorBlocked { ancestor } => {
                write!(f, "is part of {ancestor}, which is blocked")
            }
            Self::NotBefore { date, through } => {
                write!(f, "waits until {date}")?;
                through.map_or(Ok(()), |ancestor| write!(f, ", through {ancestor}"))
            }
            Self::Gated { epic } => write!(
                f,
                "waits until the gate to the implementation of {epic} opens"
            ),
            Self::PausedElsewhere {
                decision,
                title,
                fate,
                ..
            } => {
                write!(f, "rests on {decision} \"{title}\", which {fate}")
            }
            Self::WaitsElsewhere { on, fate } => write!(f, "waits for {on}, which {fate}"),
        }
    }
}
