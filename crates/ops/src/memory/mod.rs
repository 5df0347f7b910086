//! What the project knows.

pub mod amend;
pub mod applying;
pub mod consolidate;
pub mod contradictions;
pub mod export;
pub mod extract;
pub mod import;
pub(crate) mod keeping;
pub mod manifest;
pub(crate) mod precedent;
pub mod read;
pub mod stats;
pub mod store;
pub(crate) mod wording;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[
    manifest::OPERATIONS,
    store::OPERATIONS,
    read::OPERATIONS,
    amend::OPERATIONS,
    stats::OPERATIONS,
    consolidate::OPERATIONS,
    contradictions::OPERATIONS,
    extract::OPERATIONS,
    export::OPERATIONS,
    import::OPERATIONS,
];
