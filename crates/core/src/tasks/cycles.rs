//! Refusing an edge that would leave tasks waiting for each other for ever.
//!
//! A task has two moments. Its start waits for its dependencies' finish and its parent's start.
//! Its finish waits for its own start and its children's finish.

use std::collections::{HashMap, VecDeque};

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Moment {
    Start(TaskId),
    Finish(TaskId),
}
use Moment::{Finish, Start};

pub(super) fn check_dependency(db: &Reader, task: TaskId, on: TaskId) -> Result<()> {
    check_edge(db, Start(task), Finish(on))
}

/// With the task already saved under its new parent.
pub(crate) fn check_parent(db: &Reader, task: TaskId, parent: TaskId) -> Result<()> {
    check_edge(db, Start(task), Start(parent))?;
    check_edge(db, Finish(parent), Finish(task))
}

/// `waiter` may wait for `awaited` unless that already waits for it. The search goes from both
/// ends in turn and stops when either runs out, so that growing a long chain stays cheap.
fn check_edge(db: &Reader, waiter: Moment, awaited: Moment) -> Result<()> {
    crate::remote::cycles::check_edge_here(db, waiter, awaited)?;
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
