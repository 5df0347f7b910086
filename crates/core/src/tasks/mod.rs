//! The work engine: tasks, claims, evidence and aborts.

pub mod abort;
pub mod add;
pub mod approve;
pub mod blockers;
pub mod board;
pub mod change;
pub mod change_check;
pub mod checks;
pub mod claim;
pub mod finish;
pub mod ground;
pub mod hand_in;
pub mod hierarchy;
pub mod lanes;
pub mod ledger;
pub mod moves;
mod near;
pub mod next;
pub mod read;
pub(crate) mod ready;
pub mod relate;
pub mod review;
pub mod safeguards;
pub mod send_back;
mod stage_gate;
pub mod unblock;
mod unmerged;
pub mod update;
pub mod verify;
pub mod view;
mod workspace;

pub const OPERATIONS: crate::calling::Domain = &[
    add::OPERATIONS,
    read::OPERATIONS,
    lanes::OPERATIONS,
    next::OPERATIONS,
    claim::OPERATIONS,
    update::OPERATIONS,
    finish::OPERATIONS,
    blockers::OPERATIONS,
    unblock::OPERATIONS,
    hierarchy::OPERATIONS,
    relate::OPERATIONS,
    review::OPERATIONS,
    ground::OPERATIONS,
    verify::OPERATIONS,
    approve::OPERATIONS,
    send_back::OPERATIONS,
    change::OPERATIONS,
    abort::OPERATIONS,
    ledger::OPERATIONS,
];
