//! Behaviour tests. Each drives the real binary in a scratch git repository.
#![allow(clippy::unwrap_used)]

mod aborts;
mod adr_logs;
mod approvals;
mod audit;
mod calling;
mod cascade;
mod check;
mod context;
mod decisions;
mod governed;
mod hooks;
mod mcp_clients;
mod mcp_dialogs;
mod mcp_resources;
mod mcp_tools;
mod mcp_wire;
mod postgres;
mod postgres_connecting;
mod postgres_move;
mod racing;
mod random_lifecycle;
mod random_moves;
mod schema;
mod sessions;
mod setup;
mod setup_git_hook;
mod stages;
mod store;
mod tasks;
mod why;
mod world;
