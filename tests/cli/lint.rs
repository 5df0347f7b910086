//! `cleo lint`.
