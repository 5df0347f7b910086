//! Links to other projects' records.
