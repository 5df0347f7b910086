//! `sessions.json`, in its three shapes: of the shell version, of the TypeScript one, and history.

use cleo_model::Timestamp;
use cleo_model::origin::Fields;

use super::object::Object;

pub struct Session {
    pub id: Option<String>,
    pub agent: Option<String>,
    /// The task at the root of its scope.
    pub scope: Option<String>,
    pub name: Option<String>,
    /// What it left for the next one.
    pub note: Option<String>,
    pub next_action: Option<String>,
    pub started_at: Option<Timestamp>,
    /// Its end or, if it never ended, its last sign of life.
    pub last_at: Option<Timestamp>,
    pub rest: Fields,
}

pub fn session(fields: Fields) -> Session {
    let mut record = Object(fields);
    let mut notes = record.list(&["notes"]);
    notes.extend(record.within("focus", |focus| focus.text(&["sessionNote"])));
    notes.extend(record.text(&["endNote"]));

    Session {
        id: record.text(&["id"]),
        agent: record.text(&["agentId", "agent"]),
        scope: record.within("scope", |scope| scope.peek(&["rootTaskId", "epicId"])),
        name: record.text(&["name"]),
        note: (!notes.is_empty()).then(|| notes.join("\n")),
        next_action: record.within("focus", |focus| focus.text(&["nextAction"])),
        started_at: record.time(&["startedAt"]),
        last_at: record.time(&["endedAt", "lastActivity", "suspendedAt"]),
        rest: record.rest(),
    }
}
