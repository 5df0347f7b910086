//! The working-memory loop: sessions, their handoffs, saved context and the briefing.

pub mod briefing;
pub(crate) mod budget;
pub mod context;
pub mod handoff;
pub mod lifecycle;
mod remembered;

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[
    briefing::OPERATIONS,
    lifecycle::OPERATIONS,
    handoff::OPERATIONS,
    context::OPERATIONS,
];
