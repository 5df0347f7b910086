//! Protocols and skills.

use cleo_model::task::{Protocol, Task};

use crate::prelude::*;

pub fn protocol_of(_db: &Reader, task: &Task) -> Result<Protocol> {
    Ok(task.protocol.unwrap_or(Protocol::Implementation))
}

pub(super) fn protocols_of(db: &Reader, tasks: &[&Task]) -> Result<Vec<Protocol>> {
    tasks.iter().map(|task| protocol_of(db, task)).collect()
}
