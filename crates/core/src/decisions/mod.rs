//! Architecture decisions: proposing, a person's rulings, the cascade, and their markdown.

pub mod accept;
pub mod adopt;
pub mod amend;
pub(crate) mod carried;
pub mod cascade;
pub mod chains;
pub(crate) mod differences;
mod disagreement;
pub mod dossier;
pub mod draft;
pub mod end;
pub mod filed;
pub mod govern;
pub mod governing;
pub mod intake;
pub(crate) mod late_flags;
pub(crate) mod merged;
mod mirror;
mod named_files;
pub mod pictures;
mod preview;
pub mod projection;
pub mod proofs;
pub mod propose;
pub mod read;
pub mod reconcile;
mod renamed;
pub mod renumber;
mod replacing;
pub(crate) mod resolve;
pub(crate) mod restored;
pub mod review;
pub(crate) mod ruling;
pub mod settle;
pub mod sync;
pub mod text;
pub mod ungovern;
pub mod view;
pub mod waive;

pub const OPERATIONS: crate::calling::Domain = &[
    read::OPERATIONS,
    dossier::OPERATIONS,
    propose::OPERATIONS,
    draft::OPERATIONS,
    review::OPERATIONS,
    accept::OPERATIONS,
    settle::OPERATIONS,
    amend::OPERATIONS,
    end::OPERATIONS,
    govern::OPERATIONS,
    ungovern::OPERATIONS,
    waive::OPERATIONS,
    reconcile::OPERATIONS,
    pictures::OPERATIONS,
    chains::OPERATIONS,
    sync::OPERATIONS,
    renumber::OPERATIONS,
];
