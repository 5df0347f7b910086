//! Failures, and what was made of suggestions.
