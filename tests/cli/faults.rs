//! A machine that fails: its disk, its pipes, its clock.
