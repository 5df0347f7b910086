//! Commands that search everything.
