//! Sessions and saved context.

use cleo_model::session::{SavedContext, Session};
use cleo_model::{Code, Result, SessionId, Uid};

use crate::column::params;
use crate::filter::{Conditions, Found, Window};
use crate::record::{Keyed, record};
use crate::transaction::Reader;

record!(Session, "sessions", numbered {
    id,
    uid,
    agent,
    epic_id,
    note,
    next_action,
    started_at,
    resumed_at,
    ended_at,
    handoff as "handoff_json",
});
impl Keyed for Session {}

record!(SavedContext, "session_contexts", { name, content, author, session_id, created_at });

impl Reader<'_> {
    pub fn session(&self, id: SessionId) -> Result<Session> {
        self.by_id(id, "cleo session list").map_err(|mut error| {
            if error.code == Code::NotFound {
                error.code = Code::SessionNotFound;
            }
            error
        })
    }

    pub fn session_by_uid(&self, uid: Uid) -> Result<Option<Session>> {
        self.select_one("WHERE uid = ?1", params![uid])
    }

    /// Newest first.
    pub fn sessions(
        &self,
        agent: &Option<String>,
        only_open: bool,
        window: Window,
    ) -> Result<Found<Session>> {
        let conditions = Conditions::default()
            .with("agent = ?", agent)
            .and(only_open.then(|| "ended_at IS NULL".into()));
        self.page(&conditions, "number DESC", window)
    }

    /// The open session that the agent started or resumed last. A namesake in another clone has its own.
    pub fn open_session_of(&self, agent: &str) -> Result<Option<SessionId>> {
        let here = match self.is_shared() {
            true => "AND EXISTS (SELECT 1 FROM audit_logs WHERE session_id = sessions.id)",
            false => "",
        };
        let sql = format!(
            "SELECT id FROM sessions WHERE agent = ?1 AND ended_at IS NULL {here}
             ORDER BY resumed_at DESC, number DESC LIMIT 1"
        );
        self.value(&sql, params![agent.to_owned()])
    }

    pub fn last_ended_session(&self, agent: &Option<String>) -> Result<Option<Session>> {
        let conditions = Conditions::default()
            .with("agent = ?", agent)
            .and(Some("ended_at IS NOT NULL".into()));
        let rest = format!(
            "{} ORDER BY ended_at DESC, number DESC LIMIT 1",
            conditions.sql()
        );
        self.select_one(&rest, &conditions.params)
    }

    /// Newest first: every version under `name`, or the latest under each name.
    pub fn contexts(&self, name: &Option<String>, window: Window) -> Result<Found<SavedContext>> {
        let latest = || "id IN (SELECT MAX(id) FROM session_contexts GROUP BY name)".to_owned();
        let conditions = Conditions::default()
            .with("name = ?", name)
            .and(name.is_none().then(latest));
        self.page(&conditions, "id DESC", window)
    }
}
