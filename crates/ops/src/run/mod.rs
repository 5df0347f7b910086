//! Running an epic: tries, their worktrees and their processes.

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[];
