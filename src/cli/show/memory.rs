//! Commands that keep and tidy memories.
