//! Every operation, by name.

use std::sync::OnceLock;

use cleo_model::{Code, Result, nearest};

use super::AnyOperation;

/// The operations of a folder or a crate, file by file.
pub type Domain = &'static [&'static [&'static dyn AnyOperation]];

pub(crate) static DOMAINS: OnceLock<&[Domain]> = OnceLock::new();

pub fn all_operations() -> impl Iterator<Item = &'static dyn AnyOperation> {
    let domains = DOMAINS.get().copied().unwrap_or_default();
    domains
        .iter()
        .copied()
        .flatten()
        .copied()
        .flatten()
        .copied()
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
