//! Choosing an agent for a task from what its tries have shown.
