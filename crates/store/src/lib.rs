//! All SQL: tables, migrations, the log, the journal and the search index. No rule lives here.

mod column;
mod copy;
mod engine;
mod fields;
mod filter;
pub mod health;
mod log;
mod meta;
mod migrations;
mod overlay;
mod ranks;
mod record;
mod registry;
mod renumber;
mod search;
mod sharing;
mod store;
mod table;
mod tables;
mod transaction;
mod vectors;
mod write;

pub use copy::Progress;
pub use engine::postgres::ServerAddress;
pub use filter::{Found, Window};
pub use log::{
    Change, Changed, Changes, Changeset, FOLLOWING, Item, LogEntry, Mark, REBUILD, Replay,
};
pub use meta::Setting;
pub use migrations::SCHEMA_VERSION;
pub use overlay::{Overlay, Sight};
pub use record::{Keyed, Record};
pub use registry::Registry;
pub use search::{
    ByWords, Heading, Hit, Matching, SearchKind, Searchable, Stale, TextDigest, Texts, digest_of,
};
pub use sharing::{Form, Leaving, Newcomer, Ruins, Shared, Unreserved};
pub use store::Store;
pub use tables::decisions::DecisionFilter;
pub use tables::journal::JournalFilter;
pub use tables::manifest::ManifestFilter;
pub use tables::memories::Anchor;
pub use tables::tasks::TaskFilter;
pub use transaction::{Reader, Writer};
pub use vectors::Vectors;
