//! Refusing an edge that would leave tasks waiting for each other for ever, or nested too deep.
//!
//! A task has two moments. Its start waits for its dependencies' finish and its parent's start.
//! Its finish waits for its own start and its children's finish.

use std::collections::{HashMap, HashSet, VecDeque};

use super::graph::{self, Edge};
use crate::prelude::*;
use crate::tasks::hierarchy;

/// With more, one pass over the whole graph is quicker than a search for each.
const MOST_SEARCHES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Moment {
    Start(TaskId),
    Finish(TaskId),
}
use Moment::{Finish, Start};

/// Each pair is a moment and one that it waits for.
pub(crate) fn waits_of_dependency((task, on): Edge) -> [(Moment, Moment); 1] {
    [(Start(task), Finish(on))]
}

pub(crate) fn waits_of_parent((child, parent): Edge) -> [(Moment, Moment); 2] {
    [
        (Start(child), Start(parent)),
        (Finish(parent), Finish(child)),
    ]
}

/// For edges that are stored already. The `new` tasks have no others.
pub(super) fn check_edges(
    db: &Reader,
    parents: &[Edge],
    dependencies: &[Edge],
    new: &HashSet<TaskId>,
) -> Result<()> {
    if parents.len() > MOST_SEARCHES {
        graph::sift_parents(db, parents, |_, bar| bar.map_or(Ok(true), Err))?;
    } else {
        for &(child, parent) in parents {
            match new.contains(&child) {
                // A cycle through a new task takes one of its other edges too, or is one of parents.
                true => check_depth(db, parent, 1)?,
                false => check_parent(db, (child, parent))?,
            }
        }
    }

    // Nothing can wait for a new task that no edge leads to.
    let in_families = parents.iter().flat_map(|(child, parent)| [child, parent]);
    let awaited = dependencies.iter().map(|(_, on)| on);
    let reached: HashSet<_> = in_families.chain(awaited).collect();
    let mut doubtful = dependencies.to_vec();
    doubtful.retain(|(task, _)| !new.contains(task) || reached.contains(task));

    if doubtful.len() > MOST_SEARCHES {
        let cycles = graph::cycles_among(db, &doubtful)?;
        return cycles.into_values().next().map_or(Ok(()), Err);
    }
    let mut waits = doubtful.into_iter().flat_map(waits_of_dependency);
    waits.try_for_each(|(waiter, awaited)| check_edge(db, waiter, awaited))
}

/// With the task already saved under its new parent.
pub(crate) fn check_parent(db: &Reader, edge @ (child, parent): Edge) -> Result<()> {
    for (waiter, awaited) in waits_of_parent(edge) {
        check_edge(db, waiter, awaited)?;
    }
    check_depth(db, parent, hierarchy::generations(db, &[child])?.len() + 1)
}

fn check_depth(db: &Reader, parent: TaskId, levels_below: usize) -> Result<()> {
    let levels = hierarchy::lineage(db, &db.task(parent)?)?.len() + levels_below;
    match levels > limits::HIERARCHY_DEPTH {
        true => Err(graph::too_deep(parent)),
        false => Ok(()),
    }
}

/// `waiter` may wait for `awaited` unless that already waits for it. The search goes from both
/// ends in turn and stops when either runs out, so that growing a long chain stays cheap.
fn check_edge(db: &Reader, waiter: Moment, awaited: Moment) -> Result<()> {
    let (mut from_waiter, mut from_awaited) = (Walk::from(waiter), Walk::from(awaited));
    let path = loop {
        if !from_waiter.step(|moment| waiting_for(db, moment))? {
            return Ok(());
        }
        if from_waiter.came_from.contains_key(&awaited) {
            break from_waiter.back_from(awaited);
        }
        if !from_awaited.step(|moment| awaited_by(db, moment))? {
            return Ok(());
        }
        if from_awaited.came_from.contains_key(&waiter) {
            break from_awaited.back_from(waiter).into_iter().rev().collect();
        }
    };

    let moments = std::iter::once(waiter).chain(path);
    let mut ids: Vec<_> = moments
        .map(|(Start(id) | Finish(id))| id.to_string())
        .collect();
    ids.dedup();
    if ids.len() == 1 {
        ids.extend(ids.clone());
    }
    if let Some(hidden) = ids.len().checked_sub(200).filter(|hidden| *hidden > 1) {
        ids.splice(100..100 + hidden, [format!("({hidden} more)")]);
    }
    Err(Code::CircularReference
        .because(format!("that would make a cycle, in which each waits for the next: {}", ids.join(" → ")))
        .fix("take one of those dependencies away; a parent waits for its children, and a child for its parent's dependencies"))
}

pub(crate) fn awaited_by(db: &Reader, moment: Moment) -> Result<Vec<Moment>> {
    Ok(match moment {
        Start(id) => {
            let dependencies = db
                .dependencies_of(&[id])?
                .into_iter()
                .map(|(_, on)| Finish(on));
            dependencies.chain(parent_of(db, id)?.map(Start)).collect()
        }
        Finish(id) => db
            .child_cards(&[id])?
            .iter()
            .map(|child| Finish(child.id))
            .chain([Start(id)])
            .collect(),
    })
}

fn waiting_for(db: &Reader, moment: Moment) -> Result<Vec<Moment>> {
    Ok(match moment {
        Start(id) => db
            .child_cards(&[id])?
            .iter()
            .map(|child| Start(child.id))
            .chain([Finish(id)])
            .collect(),
        Finish(id) => {
            let dependants = db
                .dependencies_on(&[id])?
                .into_iter()
                .map(|(task, _)| Start(task));
            dependants.chain(parent_of(db, id)?.map(Finish)).collect()
        }
    })
}

fn parent_of(db: &Reader, id: TaskId) -> Result<Option<TaskId>> {
    Ok(db.cards(&[id])?.pop().and_then(|card| card.parent))
}

/// A breadth-first search, one moment at a time.
struct Walk {
    came_from: HashMap<Moment, Option<Moment>>,
    queue: VecDeque<Moment>,
}

impl Walk {
    fn from(origin: Moment) -> Self {
        Self {
            came_from: HashMap::from([(origin, None)]),
            queue: VecDeque::from([origin]),
        }
    }

    /// False when there is nowhere left to go.
    fn step(&mut self, neighbours: impl Fn(Moment) -> Result<Vec<Moment>>) -> Result<bool> {
        let Some(moment) = self.queue.pop_front() else {
            return Ok(false);
        };
        for next in neighbours(moment)? {
            self.came_from.entry(next).or_insert_with(|| {
                self.queue.push_back(next);
                Some(moment)
            });
        }
        Ok(true)
    }

    fn back_from(&self, end: Moment) -> Vec<Moment> {
        std::iter::successors(Some(end), |moment| {
            self.came_from.get(moment).copied().flatten()
        })
        .collect()
    }
}
