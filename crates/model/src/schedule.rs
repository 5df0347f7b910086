//! An epic's open work as a graph: waves, the critical path and bottlenecks.
