//! The core's operations: each loads records, applies the model's rules and saves. No SQL, no printing.
//!
//! Extension crates build on this one. What it needs of them, it is given as [`Extensions`].

pub mod admin;
pub mod admit;
pub mod approval;
pub mod calling;
pub mod checkout;
pub mod citations;
pub mod code;
pub mod complaint;
pub mod decisions;
mod diff;
mod extensions;
pub mod interchange;
pub mod knowledge;
pub mod memory;
pub mod numbering;
pub mod pipeline;
pub mod project;
mod remarks;
pub mod remote;
pub mod search;
pub mod session;
pub mod sharing;
pub mod system;
pub mod tasks;

pub use extensions::Extensions;

/// What nearly every file of operations needs.
pub mod prelude {
    pub use cleo_model::journal::Event;
    pub use cleo_model::prose::{clipped, counted, joined};
    pub use cleo_model::{
        Code, Date, DecisionId, Error, ItemId, ManifestId, Result, SpecId, TaskId, Timestamp, Uid,
        limits,
    };
    pub use cleo_store::{Reader, Sight, Window};
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::json;

    pub use crate::approval::{Act, Approval};
    pub use crate::calling::{AnyOperation, Mutation, Operation, Page, Query, Tier, window};
    pub use crate::{params, results};
}
