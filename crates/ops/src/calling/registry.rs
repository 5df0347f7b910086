//! Every operation, by name.

use cleo_model::{Code, Result, nearest};

use super::AnyOperation;
use crate::{admin, agents, decisions, memory, pipeline, session, tasks};

pub fn all_operations() -> impl Iterator<Item = &'static dyn AnyOperation> {
    let domains = [
        tasks::OPERATIONS,
        session::OPERATIONS,
        decisions::OPERATIONS,
        pipeline::OPERATIONS,
        memory::OPERATIONS,
        crate::guard::OPERATIONS,
        crate::reason::OPERATIONS,
        admin::OPERATIONS,
        crate::interchange::OPERATIONS,
        crate::search::OPERATIONS,
        crate::run::OPERATIONS,
        crate::orchestrate::OPERATIONS,
        crate::lint::OPERATIONS,
        crate::learning::OPERATIONS,
        crate::nexus::OPERATIONS,
        agents::OPERATIONS,
    ];
    domains.into_iter().flatten().copied().flatten().copied()
}

pub fn operation(name: &str) -> Result<&'static dyn AnyOperation> {
    let found = all_operations().find(|operation| operation.declaration().name == name);
    found.ok_or_else(|| {
        let names = all_operations().map(|operation| operation.declaration().name);
        let guess = nearest(name, names).map(|meant| format!("did you mean {meant}? "));
        Code::InvalidInput
            .because(format!("there is no operation \"{name:.80}\""))
            .fix(format!(
                "{}`cleo operations` lists them all",
                guess.unwrap_or_default()
            ))
    })
}
