//! What a run is made of: plans, prompts, skills and the choice of agents.

pub(crate) const OPERATIONS: &[&[&dyn crate::calling::AnyOperation]] = &[];
