//! Commands that learn from recorded failures.
