//! Checks of records and of the whole graph, and compliance.

mod decisions;
mod documents;
mod files;
mod graph;
pub mod protocol;
pub mod repair;
pub mod report;
pub mod schema;
pub mod scoring;
mod stages;
pub mod summary;
mod tasks;
pub mod test_run;
mod work;

pub const OPERATIONS: cleo_core::calling::Domain = &[
    report::OPERATIONS,
    schema::OPERATIONS,
    protocol::OPERATIONS,
    repair::OPERATIONS,
    test_run::OPERATIONS,
    scoring::OPERATIONS,
    summary::OPERATIONS,
];
