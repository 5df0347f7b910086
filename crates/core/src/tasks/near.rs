//! Naming, as a task is added, the open or cancelled ones that it seems to repeat.

use cleo_model::task::TaskStatus;
use cleo_model::title::Title;

use super::add::Add;
use crate::prelude::*;

const MOST_WARNINGS: usize = 3;

/// A task is expected to be like the one that it is part of, follows or comes from.
pub(super) fn warn(cx: &Query, new: &Add) -> Result<()> {
    let title = Title::of(&clipped(&new.title, 1_000));
    let is_named = |id| {
        [new.parent, new.spawned_from].contains(&Some(id))
            || new.depends.iter().any(|on| on.here() == Some(id))
    };
    let near = cx.db.titled_near(&title)?.into_iter();
    let mut alike: Vec<_> = near
        .filter(|other| !is_named(other.card.id))
        .filter_map(|other| Some((title.likeness(&Title::of(&other.title))?, other)))
        .collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.card.id.cmp(&a.1.card.id)));

    for (_, other) in alike.into_iter().take(MOST_WARNINGS) {
        let (id, status) = (other.card.id, other.card.status);
        let state = match status {
            TaskStatus::Cancelled => {
                let reason = cx.db.task(id)?.reason.unwrap_or_default();
                format!("was cancelled: {}", clipped(&reason, 200))
            }
            _ => format!("is {status}; if so, cancel the new task"),
        };
        cx.warn(format!(
            "it may repeat {id} \"{}\", which {state}",
            clipped(&other.title, 120)
        ));
    }
    Ok(())
}
