//! The queries, one file for each group of tables. Rows become typed records here.

mod agents;
mod approvals;
mod cards;
mod catalogue;
pub mod decisions;
mod flags;
pub mod journal;
mod learning;
mod links;
mod lint;
pub mod manifest;
pub mod memories;
mod merging;
mod metrics;
mod origins;
mod pipelines;
mod reasoning;
mod remarks;
pub(crate) mod remote_links;
mod runs;
mod sessions;
mod sharing;
mod specs;
mod task_graph;
pub mod tasks;
mod titles;
mod work_records;

pub(crate) use catalogue::TABLES;
