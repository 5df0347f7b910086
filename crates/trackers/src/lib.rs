//! Other trackers' tasks, in and out, and the files of the first CLEO.

mod foreign;
pub mod legacy;

pub use foreign::Trackers;

pub const OPERATIONS: cleo_core::calling::Domain = &[legacy::OPERATIONS];
