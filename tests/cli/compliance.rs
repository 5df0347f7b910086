//! Compliance scores.
