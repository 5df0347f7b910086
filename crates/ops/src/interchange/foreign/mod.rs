//! Other trackers' tasks, in and out.
