//! The machine: files, git, child processes and SSH signatures.

mod capture;
pub mod contents;
pub mod default_branch;
pub mod files;
pub mod git;
pub mod history;
pub mod origin;
pub mod passwords;
pub mod platform;
pub mod process;
pub mod renames;
pub mod sealed;
pub mod signing;
