//! Architecture decisions: proposing, a person's rulings, the cascade, and their markdown.

pub mod accept;
pub(crate) mod adopt;
pub(crate) mod cascade;
pub mod chains;
mod disagreement;
pub mod dossier;
pub mod draft;
pub mod end;
pub(crate) mod governing;
pub(crate) mod intake;
pub mod pictures;
mod preview;
pub(crate) mod projection;
pub(crate) mod proofs;
pub mod propose;
pub mod read;
pub mod reconcile;
pub(crate) mod resolve;
pub(crate) mod ruling;
pub mod sync;
pub(crate) mod text;
pub mod view;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[
    read::OPERATIONS,
    dossier::OPERATIONS,
    propose::OPERATIONS,
    draft::OPERATIONS,
    accept::OPERATIONS,
    end::OPERATIONS,
    reconcile::OPERATIONS,
    pictures::OPERATIONS,
    chains::OPERATIONS,
    sync::OPERATIONS,
];
