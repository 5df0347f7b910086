//! The registry, and knowledge across projects.
