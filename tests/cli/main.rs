//! Behaviour tests. Each drives the real binary in a scratch git repository.
#![allow(clippy::unwrap_used)]

mod world;
