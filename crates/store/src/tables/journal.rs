//! The journal: `audit_logs`, append-only and hash-chained.

use std::collections::HashMap;

use cleo_model::journal::{Entity, Entry, Event, Head};
use cleo_model::{Result, SessionId, Timestamp};

use crate::column::{get, params};
use crate::engine::{Row, Value};
use crate::filter::{Conditions, Found, Window, among};
use crate::record::record;
use crate::transaction::{Reader, Writer};

record!(Entry, "audit_logs", {
    origin,
    seq,
    event_type,
    entity_type,
    entity_id,
    entity_key,
    state,
    session_id,
    agent,
    details as "details_json",
    created_at,
    hash,
}, derived "is_setback" = setback_flag);

fn setback_flag(entry: &Entry) -> Option<bool> {
    entry.setback().map(|_| true)
}

pub(super) fn follow(db: &Writer, _: Option<&[Value]>, after: Option<&[Value]>) -> Result<()> {
    match after {
        Some(_) => Ok(()),
        None => db.find_journal_head(),
    }
}

#[derive(Debug, Default)]
pub struct JournalFilter {
    pub event_type: Option<String>,
    pub entity_type: Option<String>,
    pub entity_id: Option<String>,
    pub agent: Option<String>,
    pub session_id: Option<SessionId>,
    pub since: Option<Timestamp>,
}

impl Reader<'_> {
    /// Newest first.
    pub fn journal(&self, filter: &JournalFilter, window: Window) -> Result<Found<Entry>> {
        use cleo_model::Keyword;
        // Naming every kind lets a search by id alone use the index on kind and id.
        let any_kind = format!("entity_type IN {}", among(Entity::ALL.iter().copied()));
        let conditions = Conditions::default()
            .with("event_type = ?", &filter.event_type)
            .with("entity_type = ?", &filter.entity_type)
            .and((filter.entity_id.is_some() && filter.entity_type.is_none()).then_some(any_kind))
            .with("entity_id = ?", &filter.entity_id)
            .with("agent = ?", &filter.agent)
            .with("session_id = ?", &filter.session_id)
            .with("created_at >= ?", &filter.since);
        self.page(&conditions, "id DESC", window)
    }

    /// The last entry of each store's chain, by its origin.
    pub fn chain_heads(&self) -> Result<HashMap<String, Head>> {
        let sql = "SELECT origin, seq, hash FROM audit_logs
                   WHERE id IN (SELECT MAX(id) FROM audit_logs GROUP BY origin)";
        let head = |row: &dyn Row| {
            let (seq, hash) = (get(row, 1)?, get(row, 2)?);
            Ok((get(row, 0)?, Head { seq, hash }))
        };
        Ok(self.rows(sql, &[], head)?.into_iter().collect())
    }

    /// Whether the journal leads through this head, of this store or of an earlier copy.
    pub fn has_passed(&self, head: &Head) -> Result<bool> {
        let sql = "SELECT seq FROM audit_logs WHERE seq = ?1 AND hash = ?2";
        Ok(self
            .value::<i64>(sql, params![head.seq, head.hash])?
            .is_some())
    }

    /// The ids of the records that met one of these events in a session, oldest first.
    pub fn touched_in(&self, session: SessionId, events: &[Event]) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT entity_id FROM audit_logs
             WHERE session_id = ?1 AND origin = ?2 AND event_type IN {}
             GROUP BY entity_id ORDER BY MIN(id)",
            among(events.iter().copied())
        );
        self.column(&sql, params![session, self.origin()?])
    }

    pub fn last_active(&self, session: SessionId) -> Result<Option<Timestamp>> {
        let sql =
            "SELECT created_at FROM audit_logs WHERE session_id = ?1 ORDER BY id DESC LIMIT 1";
        self.value(sql, params![session])
    }
}

impl Writer<'_> {
    /// For when entries have come or gone otherwise than by [`Self::append`].
    pub(crate) fn find_journal_head(&self) -> Result<()> {
        let sql = "SELECT seq, hash FROM audit_logs WHERE origin = ?1 ORDER BY id DESC LIMIT 1";
        let (seq, hash) = (self.pairs(sql, params![self.origin()?])?.pop()).unwrap_or_default();
        self.set_head(&Head { seq, hash });
        Ok(())
    }

    /// Gives the entry its place in this store's chain: `origin`, `seq` and `hash` are set here.
    pub fn append(&self, mut entry: Entry) -> Result<()> {
        let head = self.head()?;
        entry.origin = self.origin()?;
        entry.seq = head.seq + 1;
        entry.hash = entry.hash_after(&head.hash);
        self.insert(&entry)?;
        self.set_head(&Head {
            seq: entry.seq,
            hash: entry.hash,
        });
        Ok(())
    }
}
