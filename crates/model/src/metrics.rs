//! Compliance scores and token counts.
