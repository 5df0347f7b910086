//! The JSON files of the first CLEO.

mod files;

pub use files::{File, Kind, find};
