//! `compliance` and `token_usage`.
