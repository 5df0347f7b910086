//! How an operation is declared, called and answered.

mod batch;
mod context;
mod foresee;
mod gate;
mod observer;
mod old_ids;
mod operation;
mod page;
mod parameters;
mod registry;
mod reply;
mod runner;
mod signature;
mod transacting;
mod two_meanings;

pub use batch::Applied;
pub(crate) use context::{Effects, Need, Prepared, ReadWarnings};
pub use context::{Mutation, Outside, Query};
pub use observer::Observer;
pub(crate) use observer::{OBSERVERS, notify};
pub use old_ids::current_id;
pub use operation::{AnyOperation, Declaration, Kind, Operation, Tier};
pub use page::{Page, window};
pub use parameters::{Nothing, OneOrMany, parse_json};
pub(crate) use registry::DOMAINS;
pub use registry::{Domain, all_operations, operation};
pub use reply::{Handoff, Reply};
pub use runner::{Call, Cleo};
pub use signature::{Parameter, Shape};
pub(crate) use two_meanings::uid_of;
