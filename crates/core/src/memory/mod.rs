//! What the project knows.

pub mod amend;
pub mod applying;
pub mod checking;
pub mod consolidate;
pub mod contradictions;
pub mod export;
mod figures;
mod giving_up;
pub mod import;
pub mod keeping;
pub mod manifest;
mod near;
pub(crate) mod precedent;
pub mod read;
mod resemblance;
pub mod stats;
pub mod store;
pub mod wording;

pub const OPERATIONS: crate::calling::Domain = &[
    manifest::OPERATIONS,
    store::OPERATIONS,
    read::OPERATIONS,
    amend::OPERATIONS,
    checking::OPERATIONS,
    stats::OPERATIONS,
    consolidate::OPERATIONS,
    contradictions::OPERATIONS,
    export::OPERATIONS,
    import::OPERATIONS,
];
