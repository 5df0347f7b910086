//! Tasks that rest on other projects.
