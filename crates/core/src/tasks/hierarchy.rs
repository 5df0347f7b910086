//! Parents and children.

use std::collections::HashMap;

use cleo_model::board::Card;
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::view::{TaskSummary, summaries_of};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&TREE];

pub const TREE: Operation<Tree, Page<Branch>> =
    Operation::query("tasks.tree", Tier::Lifecycle, tree)
        .help("The hierarchy, depth first")
        .example(r#"{"taskId":"T001"}"#);

params! {
    pub struct Tree {
        /// Without it, every open task without a parent.
        pub task_id: Option<TaskId>,
        /// Also finished tasks without a parent.
        #[serde(default)]
        pub all: bool,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Branch {
        #[serde(flatten)]
        pub task: TaskSummary,
        pub depth: usize,
    }

    /// The work below a task, without epics and without what was given up.
    pub struct Progress {
        pub done: usize,
        pub total: usize,
    }
}

/// The task, its parent, and so on up.
pub fn lineage(db: &Reader, task: impl Into<Card>) -> Result<Vec<Card>> {
    let mut lineage = vec![task.into()];
    while let Some(parent) = lineage.last().and_then(|card| card.parent) {
        match db.cards(&[parent])?.pop() {
            Some(card) if lineage.len() <= limits::HIERARCHY_DEPTH => lineage.push(card),
            _ => break,
        }
    }
    Ok(lineage)
}

pub fn epic(db: &Reader, id: TaskId) -> Result<Task> {
    let task = db.task(id)?;
    if task.kind == TaskType::Epic {
        return Ok(task);
    }
    Err(Code::ValidationError
        .because(format!("{} is a {}, not an epic", task.name(), task.kind))
        .fix("name an epic, or make one with `cleo add --type epic TITLE`"))
}

/// The parent that a task is to get.
pub(super) fn parent(db: &Reader, id: TaskId) -> Result<Task> {
    db.task(id).map_err(|mut error| {
        if error.code == Code::NotFound {
            (error.code, error.message) =
                (Code::ParentNotFound, format!("there is no parent {id}"));
        }
        error
    })
}

/// All the tasks below it, the nearest first.
pub(crate) fn descendants(db: &Reader, id: TaskId) -> Result<Vec<Task>> {
    let cards = generations(db, &[id])?.into_iter().flatten();
    db.tasks_among(&Vec::from_iter(cards.map(|card| card.id)))
}

/// The children, the grandchildren, and so on.
pub fn generations(db: &Reader, roots: &[TaskId]) -> Result<Vec<Vec<Card>>> {
    let mut generations = Vec::new();
    let mut next = db.child_cards(roots)?;
    while !next.is_empty() && generations.len() < limits::HIERARCHY_DEPTH {
        let below = db.child_cards(&next.iter().map(|card| card.id).collect::<Vec<_>>())?;
        generations.push(std::mem::replace(&mut next, below));
    }
    Ok(generations)
}

pub fn progress(db: &Reader, id: TaskId) -> Result<Progress> {
    let below = generations(db, &[id])?.into_iter().flatten();
    let counts = |card: &Card| {
        card.kind != TaskType::Epic
            && (card.status == TaskStatus::Done || !card.status.is_terminal())
    };
    let work: Vec<_> = below.filter(counts).collect();
    Ok(Progress {
        done: work
            .iter()
            .filter(|card| card.status == TaskStatus::Done)
            .count(),
        total: work.len(),
    })
}

fn tree(cx: &Query, args: Tree) -> Result<Page<Branch>> {
    let roots: Vec<_> = match args.task_id {
        Some(id) => vec![cx.db.task(id)?.id],
        None => {
            let roots = cx.db.root_cards()?.into_iter();
            roots
                .filter(|card| args.all || !card.status.is_terminal())
                .map(|card| card.id)
                .collect()
        }
    };
    let mut children = HashMap::<_, Vec<_>>::new();
    for card in generations(cx.db, &roots)?.into_iter().flatten() {
        children.entry(card.parent).or_default().push(card.id);
    }

    let mut order = Vec::new();
    let mut stack: Vec<_> = roots.into_iter().rev().map(|id| (id, 0)).collect();
    while let Some((id, depth)) = stack.pop() {
        order.push((id, depth));
        stack.extend(
            children
                .remove(&Some(id))
                .into_iter()
                .flatten()
                .rev()
                .map(|child| (child, depth + 1)),
        );
    }

    Page::cut(order, window(args.limit, args.offset)?).convert(|shown| {
        let (ids, depths): (Vec<_>, Vec<_>) = shown.into_iter().unzip();
        let tasks = summaries_of(cx.db, &ids)?.into_iter().zip(depths);
        Ok(tasks.map(|(task, depth)| Branch { task, depth }).collect())
    })
}
