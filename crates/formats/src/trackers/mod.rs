//! The tasks of other trackers: beads, Backlog.md, Task Master and Loom.
