//! The JSON files of the first CLEO. Agents appended to them by hand, so every field is read
//! loosely, and whatever is not taken over as it stands is handed on as the record's `rest`.

mod container;
mod files;
pub mod log;
pub mod manifest;
pub mod metrics;
mod object;
pub mod session;
pub mod stages;
pub mod task;

pub use container::{Item, document, each_record};
pub use files::{File, Kind, find};
pub use object::written_at;
