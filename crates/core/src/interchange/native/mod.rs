//! cleo's own format: JSONL that another store can merge.
//!
//! A line is one record: its kind under `record`, then its fields. Records name each other by uid, since two
//! clones may give one short id to different records. `kinds/` says, for each kind, how it leaves
//! the store and on what terms it enters.

mod arrival;
mod file;
mod ids;
mod kinds;
mod merging;
mod spool;
mod write;

pub(super) use arrival::{Carried, take_in, take_in_as};
pub(super) use file::is_export;
pub(super) use kinds::Scope;
pub(super) use write::write;
