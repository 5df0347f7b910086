//! What the project knows.

pub mod amend;
pub mod applying;
pub mod consolidate;
pub mod contradictions;
pub mod export;
pub mod import;
pub mod keeping;
pub mod manifest;
pub(crate) mod precedent;
pub mod read;
pub mod stats;
pub mod store;
pub mod wording;

pub const OPERATIONS: crate::calling::Domain = &[
    manifest::OPERATIONS,
    store::OPERATIONS,
    read::OPERATIONS,
    amend::OPERATIONS,
    stats::OPERATIONS,
    consolidate::OPERATIONS,
    contradictions::OPERATIONS,
    export::OPERATIONS,
    import::OPERATIONS,
];
