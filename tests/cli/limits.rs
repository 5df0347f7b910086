//! Input at and past the stated limits.
