//! `cleo import`.
