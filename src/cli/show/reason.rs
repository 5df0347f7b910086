//! Commands that reason over the record.
