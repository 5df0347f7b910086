//! The project itself: its rules, its approvers, its journal and what waits for its people.

pub mod approvers;
pub mod help;
pub mod inbox;
pub mod journal;
pub mod policy;
pub mod restore;
pub mod status;
pub mod store_move;
pub mod verify;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[
    help::OPERATIONS,
    status::OPERATIONS,
    inbox::OPERATIONS,
    journal::OPERATIONS,
    verify::OPERATIONS,
    policy::OPERATIONS,
    approvers::OPERATIONS,
    restore::OPERATIONS,
    store_move::OPERATIONS,
];
