//! Behaviour tests. Each drives the real binary in a scratch git repository.
#![allow(clippy::unwrap_used)]

mod adr_logs;
mod approvals;
mod audit;
mod calling;
mod cascade;
mod decisions;
mod random_lifecycle;
mod schema;
mod stages;
mod store;
mod aborts;
mod governed;
mod racing;
mod random_moves;
mod sessions;
mod tasks;
mod world;
