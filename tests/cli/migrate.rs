//! `cleo migrate`.
