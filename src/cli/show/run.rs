//! `cleo run`.
