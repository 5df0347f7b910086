//! `cleo backup`.
