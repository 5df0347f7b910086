//! The JSON files of the first CLEO.
