//! Other tools' files as plain records, and back. Nothing here knows the database.

pub mod adr;
mod splice;
pub mod text;
mod yaml;
