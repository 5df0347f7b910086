//! The desk's pictures, lists and pages of records.
