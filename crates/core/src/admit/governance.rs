//! Being governed is inherited: from the policy, from a parent, and from the task that work was
//! split from. Finished work is history and inherits nothing, until it is reopened.

use std::collections::{HashMap, HashSet};

use cleo_model::task::{RelationType, Task, TaskStatus, TaskType};

use super::Part;
use crate::decisions::cascade::with_offspring;
use crate::prelude::*;

/// Whether work of this kind that comes from these tasks must be governed.
pub fn is_due(
    db: &Reader,
    kind: TaskType,
    sources: impl IntoIterator<Item = TaskId>,
) -> Result<bool> {
    let mut is_due = kind == TaskType::Discovery || db.policy()?.governed;
    for source in sources {
        is_due = is_due || hands_down(db, source)?;
    }
    Ok(is_due)
}

/// A finished task that is plain still passes on what its parent hands down.
pub fn hands_down(db: &Reader, mut id: TaskId) -> Result<bool> {
    for _ in 0..limits::HIERARCHY_DEPTH {
        let task = db.task(id)?;
        match task.parent {
            Some(parent) if !task.governed && task.status.is_terminal() => id = parent,
            _ => return Ok(task.governed),
        }
    }
    Ok(false)
}

fn is_plain_work(task: &Task) -> bool {
    !task.governed && !task.status.is_terminal()
}

/// It cannot become governed as it stands, since no baseline was taken when it started.
pub fn is_started_plain(task: &Task) -> bool {
    is_plain_work(task) && task.status != TaskStatus::Ready && task.kind != TaskType::Epic
}

/// It becomes governed with the task above it.
pub fn is_heir(task: &Task) -> bool {
    is_plain_work(task) && !is_started_plain(task)
}

/// The part whose change obliges a task to become governed, though it has not.
pub fn owed(db: &Reader, before: &Task, after: &Task) -> Result<Option<Part>> {
    if !is_plain_work(after) {
        return Ok(None);
    }
    if before.status.is_terminal() {
        let origins = origins(db, &[after.id])?.remove(&after.id);
        let sources = origins.into_iter().flatten().chain(after.parent);
        return Ok(is_due(db, after.kind, sources)?.then_some(Part::Status));
    }
    match after.parent.filter(|_| after.parent != before.parent) {
        Some(parent) => Ok(hands_down(db, parent)?.then_some(Part::Parent)),
        None => Ok(None),
    }
}

/// Whether the work below a task has come under governance by this change of it.
pub fn reaches_below(db: &Reader, before: &Task, after: &Task) -> Result<bool> {
    let has_moved = before.parent != after.parent;
    Ok(after.governed && !before.governed || has_moved && hands_down(db, after.id)?)
}

/// Those of an import's new tasks that are plain, and must not be. What is handed down by a task for
/// which `is_exempt` holds was settled where it came from, and perhaps by a person.
pub fn heirs_among(
    db: &Reader,
    arrivals: &[TaskId],
    is_exempt: impl Fn(TaskId) -> bool,
) -> Result<Vec<TaskId>> {
    let mut origins = origins(db, arrivals)?;
    let governs_all = db.policy()?.governed;
    let (mut roots, mut verdicts) = (Vec::new(), HashMap::new());
    for card in db.cards(arrivals)? {
        let sources = origins.remove(&card.id).into_iter().flatten();
        let mut inherits = governs_all || card.kind == TaskType::Discovery;
        for source in sources.chain(card.parent).filter(|id| !is_exempt(*id)) {
            if !inherits && !verdicts.contains_key(&source) {
                verdicts.insert(source, hands_down(db, source)?);
            }
            inherits = inherits || verdicts[&source];
        }
        roots.extend(inherits.then_some(card.id));
    }

    let arrivals: HashSet<_> = arrivals.iter().collect();
    let mut heirs = with_offspring(db, roots)?;
    heirs.retain(|id| arrivals.contains(id));
    let heirs = db.task_headings_among(&heirs)?.into_iter();
    Ok(heirs
        .filter(|task| !task.governed && !task.card.status.is_terminal())
        .map(|task| task.card.id)
        .collect())
}

/// For a task that a file changes: makes it governed if it must be and can be.
pub fn inherit(db: &Reader, before: &Task, after: &mut Task) -> Result<()> {
    match owed(db, before, after)? {
        Some(Part::Parent) if is_started_plain(after) => {}
        Some(_) => govern(after),
        None => {}
    }
    Ok(())
}

/// Imported open work goes back to be reviewed. Finished work stays plain: nobody here approved it.
pub fn govern(task: &mut Task) {
    if !is_plain_work(task) {
        return;
    }
    task.governed = true;
    match task.status {
        _ if task.kind == TaskType::Epic => {}
        TaskStatus::Blocked => task.blocked_from = Some(TaskStatus::Draft),
        TaskStatus::Aborted => {}
        _ => task.enter(TaskStatus::Draft, None, task.updated_at),
    }
}

/// The tasks that each was split from.
fn origins(db: &Reader, tasks: &[TaskId]) -> Result<HashMap<TaskId, Vec<TaskId>>> {
    let mut origins = HashMap::<_, Vec<_>>::new();
    for edge in db.relations(tasks)? {
        if edge.kind == RelationType::SpawnedFrom {
            origins.entry(edge.task_id).or_default().push(edge.other_id);
        }
    }
    Ok(origins)
}
