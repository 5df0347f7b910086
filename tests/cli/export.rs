//! `cleo export`.
