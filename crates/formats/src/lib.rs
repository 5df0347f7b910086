//! Other tools' files as plain records, and back. Nothing here knows the database.

pub mod adr;
pub mod agents;
pub mod jsonl;
pub mod legacy;
pub mod plain;
pub mod skill;
mod splice;
pub mod text;
pub mod trackers;
mod yaml;
