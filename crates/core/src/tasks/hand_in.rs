//! While a task has a live try, only that try's runner can make it done.

use cleo_model::run::Try;
use cleo_model::task::Task;

use crate::prelude::*;

/// The task's try, if a runner is still behind it.
pub fn live_try(db: &Reader, task: TaskId) -> Result<Option<Try>> {
    Ok(db.open_try_of(task)?.filter(|open| !open.is_dead(db.now())))
}

/// Takes the place of completing, for the agent of a live try. Says whether it did.
pub(super) fn hand_in(cx: &Mutation, task: &Task) -> Result<bool> {
    let Some(open) = live_try(cx.db, task.id)?.filter(|open| open.agent == cx.caller.actor.name)
    else {
        return Ok(false);
    };
    cx.db.update(&Try {
        handed_in: true,
        ..open
    })?;
    Ok(true)
}
