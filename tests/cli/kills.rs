//! Writers that are killed at random moments.
