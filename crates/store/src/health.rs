//! What can be wrong with a store itself.
