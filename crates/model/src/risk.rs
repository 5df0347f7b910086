//! How likely a task is to go wrong, from those that did.
