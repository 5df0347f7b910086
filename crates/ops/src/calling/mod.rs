//! How an operation is declared, called and answered.

mod batch;
mod context;
mod foresee;
mod old_ids;
mod operation;
mod page;
mod parameters;
mod registry;
mod reply;
mod runner;
mod signature;

pub use batch::Applied;
pub(crate) use context::Need;
pub use context::{Mutation, Outside, Query};
pub use operation::{AnyOperation, Declaration, Kind, Operation, Tier};
pub use page::{Page, window};
pub use parameters::{OneOrMany, parse_json};
pub(crate) use parameters::{explain, params, results};
pub use registry::{all_operations, operation};
pub use reply::{Handoff, Reply};
pub use runner::{Call, Cleo};
pub use signature::{Parameter, Shape};
