//! The operations: each loads records, applies the model's rules and saves. No SQL, no printing.

pub mod admin;
pub mod agents;
pub mod approval;
pub mod calling;
pub mod decisions;
mod diff;
pub mod guard;
pub mod interchange;
pub mod learning;
pub mod lint;
pub mod memory;
pub mod nexus;
pub mod orchestrate;
pub mod pipeline;
pub mod project;
pub mod reason;
pub mod run;
pub mod search;
pub mod session;
mod system;
pub mod tasks;

/// What nearly every file of operations needs.
mod prelude {
    pub use cleo_model::journal::Event;
    pub use cleo_model::prose::{clipped, counted, joined};
    pub use cleo_model::{
        Code, DecisionId, Error, ItemId, ManifestId, Result, SpecId, TaskId, Timestamp, Uid, limits,
    };
    pub use cleo_store::{Reader, Window};
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::json;

    pub use crate::approval::{Act, Approval};
    pub use crate::calling::{AnyOperation, Mutation, Operation, Page, Query, Tier, window};
    pub(crate) use crate::calling::{params, results};
}
