//! Other projects, and links to their records.
