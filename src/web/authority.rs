//! Whether this desk may act for a person. That is settled when it starts.

use std::path::PathBuf;

use cleo_core::project::Caller;
use cleo_model::actor::ActorKind;

#[derive(Clone)]
pub enum Authority {
    /// With the reason, as the end of a sentence.
    ReadOnly(String),
    Person {
        key: Option<PathBuf>,
    },
}

impl Authority {
    /// A key does not make up for a terminal: an agent could otherwise start a desk and click.
    pub fn of(caller: &Caller, key: Option<PathBuf>, dry_run: bool) -> Self {
        match caller.agent_marker {
            Some(marker) => Self::ReadOnly(format!("{marker} shows that an agent started it")),
            None if caller.actor.kind != ActorKind::Human => {
                Self::ReadOnly("it was started without a terminal".into())
            }
            None if dry_run => Self::ReadOnly("it was started with --dry-run".into()),
            None => Self::Person { key },
        }
    }

    pub fn key(&self) -> Option<&PathBuf> {
        match self {
            Self::ReadOnly(_) => None,
            Self::Person { key } => key.as_ref(),
        }
    }

    pub fn why_read_only(&self) -> Option<&str> {
        match self {
            Self::ReadOnly(why) => Some(why),
            Self::Person { .. } => None,
        }
    }
}
