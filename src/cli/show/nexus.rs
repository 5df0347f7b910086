//! Commands that reach across projects.
