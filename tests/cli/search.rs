//! The one search.
