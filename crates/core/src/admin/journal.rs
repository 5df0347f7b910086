//! Reading the journal.

use cleo_model::SessionId;
use cleo_model::journal::Entry;
use cleo_store::JournalFilter;
use serde_json::Value;

use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LIST];

pub const LIST: Operation<List, Page<EntryView>> =
    Operation::query("admin.audit.list", Tier::Rare, list)
        .help("The journal, newest first")
        .example(r#"{"entityId":"ADR-001"}"#);

params! {
    pub struct List {
        pub event_type: Option<String>,
        pub entity_type: Option<String>,
        pub entity_id: Option<String>,
        pub agent: Option<String>,
        pub session_id: Option<SessionId>,
        pub since: Option<Timestamp>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct EntryView {
        pub seq: i64,
        pub event_type: String,
        pub entity_type: String,
        pub entity_id: String,
        /// The record's state after the event.
        pub state: Option<String>,
        pub agent: Option<String>,
        pub session_id: Option<String>,
        pub details: Value,
        pub created_at: Timestamp,
        pub origin: String,
        pub hash: String,
    }
}

/// `t1` as `T001`, and likewise for the other ids. Any other text stays as it is.
pub(super) fn canonical(label: &str) -> String {
    fn spelled<Id: std::str::FromStr + ToString>(label: &str) -> Option<String> {
        label.parse::<Id>().ok().map(|id| id.to_string())
    }
    let spellings = [
        spelled::<ItemId>,
        spelled::<DecisionId>,
        spelled::<ManifestId>,
        spelled::<SessionId>,
    ];
    spellings
        .iter()
        .find_map(|spelled| spelled(label))
        .unwrap_or_else(|| label.to_owned())
}

fn list(cx: &Query, args: List) -> Result<Page<EntryView>> {
    let window = window(args.limit, args.offset)?;
    let filter = JournalFilter {
        event_type: args.event_type,
        entity_type: args.entity_type,
        entity_id: args.entity_id.as_deref().map(canonical),
        agent: args.agent,
        session_id: args.session_id,
        since: args.since,
    };
    let view = |entry: Entry| EntryView {
        details: serde_json::from_str(&entry.details).unwrap_or(Value::String(entry.details)),
        seq: entry.seq,
        event_type: entry.event_type,
        entity_type: entry.entity_type,
        entity_id: entry.entity_id,
        state: entry.state,
        agent: entry.agent,
        session_id: entry.session_id,
        created_at: entry.created_at,
        origin: entry.origin,
        hash: entry.hash,
    };
    Page::found(cx.db.journal(&filter, window)?, window)
        .convert(|entries| Ok(entries.into_iter().map(view).collect()))
}
