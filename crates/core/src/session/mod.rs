//! The working-memory loop: sessions, their handoffs, saved context and the briefing.

pub mod briefing;
pub mod budget;
pub mod context;
pub mod handoff;
pub mod lifecycle;
mod remembered;
mod returned;

pub const OPERATIONS: crate::calling::Domain = &[
    briefing::OPERATIONS,
    lifecycle::OPERATIONS,
    handoff::OPERATIONS,
    context::OPERATIONS,
];
