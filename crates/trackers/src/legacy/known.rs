//! What the ids in legacy files stand for in this store.

use std::collections::{HashMap, HashSet};

use cleo_core::prelude::*;
use cleo_model::SessionId;
use cleo_model::origin::{Original, Source};
use cleo_model::session::Session;
use cleo_model::task::Task;

#[derive(Default)]
pub(super) struct Known {
    /// By the id that each had.
    migrated_tasks: HashMap<TaskId, TaskId>,
    all_tasks: HashSet<TaskId>,
    pub sessions: HashMap<String, SessionId>,
}

impl Known {
    pub fn load(db: &Reader) -> Result<Self> {
        let mut old_ids = HashMap::new();
        db.each(|original: Original| {
            let old_id = original
                .old_id
                .filter(|_| original.source == Source::Legacy);
            old_ids.extend(old_id.map(|old_id| (original.uid, old_id)));
            Ok(())
        })?;

        let mut known = Self::default();
        db.each(|task: Task| {
            known.all_tasks.insert(task.id);
            if let Some(old_id) = old_ids.get(&task.uid).and_then(|old_id| task_id(old_id)) {
                // Where a later file gave the id again, later lines mean the later task.
                let latest = known.migrated_tasks.entry(old_id).or_insert(task.id);
                *latest = task.id.max(*latest);
            }
            Ok(())
        })?;
        db.each(|session: Session| {
            let old_id = old_ids.remove(&session.uid);
            known.sessions.extend(old_id.map(|old| (old, session.id)));
            Ok(())
        })?;
        Ok(known)
    }

    /// Where no task came from a legacy file, the ids can only mean the store's own tasks.
    pub fn task(&self, old_id: &str) -> Option<TaskId> {
        let old_id = task_id(old_id)?;
        match self.migrated_tasks.is_empty() {
            true => self.all_tasks.get(&old_id).copied(),
            false => self.migrated_tasks.get(&old_id).copied(),
        }
    }

    /// For a field of text. A task that is gone keeps its id, marked if another task has that now.
    pub fn task_label(&self, old_id: &str) -> String {
        match (self.task(old_id), task_id(old_id)) {
            (Some(task), _) => task.to_string(),
            (None, Some(gone)) if self.all_tasks.contains(&gone) => format!("legacy:{gone}"),
            (None, Some(gone)) => gone.to_string(),
            (None, None) => old_id.to_owned(),
        }
    }

    pub fn session_label(&self, old_id: &str) -> String {
        let session = self.sessions.get(old_id);
        session.map_or_else(|| old_id.to_owned(), SessionId::to_string)
    }
}

/// A bare number is no task here: agents' ids stand in the same fields.
pub(super) fn task_id(text: &str) -> Option<TaskId> {
    text.parse().ok().filter(|_| text.starts_with(['T', 't']))
}
