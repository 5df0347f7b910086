//! `cleo sync`.
