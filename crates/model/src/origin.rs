//! Where a record came from, and what it was called there.

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::journal::Entity;
use crate::{Timestamp, Uid, keyword};

/// The field of an [`Original`] that holds the links that could not be made.
pub const UNLINKED: &str = "unlinked";

keyword! {
    Source, "format" {
        Cleo = "cleo",
        Beads = "beads",
        Loom = "loom",
        Backlog = "backlog" | "backlog.md",
        Taskmaster = "taskmaster" | "task-master",
        Legacy = "legacy",
    }
}

impl Source {
    /// The same in every clone that imports the record, and ordered by age like any other uid.
    pub fn uid_of(self, identity: &str, created: Timestamp) -> Uid {
        let hash: [u8; 32] = Sha256::digest(format!("{self}:{identity}")).into();
        let random = std::array::from_fn(|place| hash[place]);
        uuid::Builder::from_unix_timestamp_millis(created.millis().max(0) as u64, &random)
            .into_uuid()
    }
}

/// Another tool's fields, as it wrote them.
pub type Fields = serde_json::Map<String, serde_json::Value>;

/// What stands beside a record that another tool wrote.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Original {
    /// The record's uid; for a row that has none, one made by [`Source::uid_of`].
    #[serde(skip)]
    pub uid: Uid,
    pub source: Source,
    pub old_id: Option<String>,
    /// Of the record as it was last read, to tell whether a later file changes it.
    #[serde(skip)]
    pub digest: String,
    /// Those that cleo has no place for, and the values that it had to map to others.
    pub fields: Fields,
}

/// An earlier id of a record: another tool's, or one that it lost in a clash.
#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    /// In lower case.
    pub alias: String,
    pub uid: Uid,
    pub entity: Entity,
}

impl Alias {
    pub fn new(old_id: &str, entity: Entity, uid: Uid) -> Self {
        Self {
            alias: old_id.trim().to_lowercase(),
            uid,
            entity,
        }
    }
}
