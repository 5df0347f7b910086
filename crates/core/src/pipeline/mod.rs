//! An epic's way from research to release.

pub mod consensus;
pub mod control;
pub mod decompose;
pub mod read;
pub mod spec;
pub mod stages;
pub mod stats;

pub const OPERATIONS: crate::calling::Domain = &[
    consensus::OPERATIONS,
    spec::OPERATIONS,
    decompose::OPERATIONS,
    read::OPERATIONS,
    control::OPERATIONS,
    stats::OPERATIONS,
];
