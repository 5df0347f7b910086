//! Typed ids, records, state machines and gates. Pure: no I/O and no clock.

pub mod actor;
pub mod approval;
pub mod board;
pub mod boundary;
pub mod cascade;
pub mod check;
pub mod citation;
pub mod consensus;
pub mod credentials;
pub mod decision;
pub mod digest;
mod error;
pub mod evidence;
pub mod gate;
mod id;
pub mod journal;
mod keyword;
pub mod knowledge;
pub mod ledger;
pub mod likeness;
pub mod limits;
pub mod lint;
pub mod manifest;
pub mod memory;
pub mod merge;
pub mod metrics;
pub mod moves;
pub mod nexus;
pub mod origin;
pub mod paths;
pub mod pipeline;
pub mod policy;
pub mod prose;
pub mod remark;
pub mod report;
pub mod risk;
pub mod routing;
pub mod rule;
pub mod run;
#[cfg(test)]
mod samples;
pub mod schedule;
pub mod search;
pub mod session;
pub mod sharing;
pub mod spec;
pub mod task;
pub mod terms;
mod time;
pub mod title;

pub use error::{Code, Error, Result, nearest};
pub use id::{
    DecisionId, ItemId, LearningId, ManifestId, MemoryId, Numbered, PatternId, SessionId,
    SmallDecisionId, SpecId, TaskId, Uid,
};
pub use keyword::Keyword;
pub use time::{Date, Span, Timestamp};
