//! Other tools' files as plain records, and back. Nothing here knows the database.

pub mod adr;
pub mod agents;
mod splice;
pub mod text;
mod yaml;
