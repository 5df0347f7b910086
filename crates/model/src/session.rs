//! Sessions, and what one leaves for the next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::journal::{Audited, Entity};
use crate::{SessionId, Span, TaskId, Timestamp, Uid, keyword};

/// An open session that has been silent for this long is orphaned.
const ORPHANED_AFTER: Span = Span::hours(24);

keyword! {
    SessionStatus, "session status" {
        Active = "active",
        Orphaned = "orphaned",
        Ended = "ended",
    }
}

/// A record, named in a line.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Mention {
    pub id: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handoff {
    pub note: Option<String>,
    pub completed: Vec<Mention>,
    pub in_progress: Vec<Mention>,
    pub decisions: Vec<Mention>,
    pub blockers: Vec<Mention>,
    pub next_actions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: SessionId,
    pub uid: Uid,
    pub agent: String,
    /// Its scope; none is the whole project.
    pub epic_id: Option<TaskId>,
    pub note: Option<String>,
    pub next_action: Option<String>,
    pub started_at: Timestamp,
    /// When it was last started or resumed.
    pub resumed_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub handoff: Option<Handoff>,
}

impl Session {
    pub fn status(&self, last_active: Timestamp, now: Timestamp) -> SessionStatus {
        match self.ended_at {
            Some(_) => SessionStatus::Ended,
            None if now.since(last_active) >= ORPHANED_AFTER => SessionStatus::Orphaned,
            None => SessionStatus::Active,
        }
    }
}

impl Audited for Session {
    const ENTITY: Entity = Entity::Session;

    fn label(&self) -> String {
        self.id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        if self.ended_at.is_some() {
            "ended"
        } else {
            "open"
        }
        .into()
    }
}

/// Working notes under a name. Saving again adds a version; none is overwritten.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SavedContext {
    pub name: String,
    pub content: String,
    pub author: String,
    pub session_id: Option<SessionId>,
    pub created_at: Timestamp,
}
