//! What waits for what.

use std::collections::{HashMap, HashSet, VecDeque};

use cleo_model::board::{Board, Hold, MOST_LEVERAGE};
use cleo_model::task::TaskStatus;

use super::board;
use super::view::{TaskSummary, summaries_of};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&BLOCKERS, &DEPENDS];

pub const BLOCKERS: Operation<Blockers, Page<Blocker>> =
    Operation::query("tasks.blockers", Tier::Lifecycle, blockers)
        .help("The tasks at the root of all waiting, or of one task's, with their chains")
        .example(r#"{"taskId":"T003"}"#);

pub const DEPENDS: Operation<Depends, Neighbours> =
    Operation::query("tasks.depends", Tier::Lifecycle, depends)
        .help("What a task depends on and what depends on it, nearest first")
        .example(r#"{"taskId":"T003"}"#);

params! {
    pub struct Blockers {
        pub task_id: Option<TaskId>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Depends {
        pub task_id: TaskId,
        /// The most in each direction.
        pub limit: Option<u32>,
    }
}

results! {
    pub struct Blocker {
        #[serde(flatten)]
        pub task: TaskSummary,
        /// What waits for it, nearest first; for one task's blockers, the way to that task.
        pub chain: Vec<TaskId>,
        /// For one task's blockers: the first step of the wait, as every view words it.
        pub because: Option<String>,
    }

    pub struct Neighbours {
        pub upstream: Vec<Neighbour>,
        pub downstream: Vec<Neighbour>,
        /// The limit cut one of the lists.
        pub truncated: bool,
    }

    pub struct Neighbour {
        #[serde(flatten)]
        pub task: TaskSummary,
        /// 1 for a direct dependency.
        pub distance: usize,
    }
}

fn awaited(hold: &Hold) -> Option<TaskId> {
    match *hold {
        Hold::Waits { on, .. } | Hold::AncestorBlocked { ancestor: on } => Some(on),
        Hold::Paused { .. }
        | Hold::NotBefore { .. }
        | Hold::Gated { .. }
        | Hold::PausedElsewhere { .. }
        | Hold::WaitsElsewhere { .. } => None,
    }
}

fn blockers(cx: &Query, args: Blockers) -> Result<Page<Blocker>> {
    let (board, window) = (board::whole(cx.db)?, window(args.limit, args.offset)?);
    match args.task_id {
        Some(task) => of_task(cx.db, &board, cx.db.task(task)?.id, window),
        None => of_project(cx.db, &board, window),
    }
}

/// Those that hold up the most come first.
pub(super) fn of_project(db: &Reader, board: &Board, window: Window) -> Result<Page<Blocker>> {
    let mut roots = Vec::new();
    for card in board.unsettled_cards() {
        let chain = board.waiting_on(card.id, MOST_LEVERAGE);
        let blocks = !chain.is_empty()
            || card.status == TaskStatus::Blocked
            || board.is_held_elsewhere(card.id);
        if blocks
            && !board
                .holds(card.id)
                .into_iter()
                .any(|hold| awaited(&hold).is_some())
        {
            roots.push((card.id, chain));
        }
    }
    roots.sort_by_key(|(_, chain)| std::cmp::Reverse(chain.len()));

    Page::cut(roots, window).convert(|roots| {
        let (ids, chains): (Vec<_>, Vec<_>) = roots.into_iter().unzip();
        let tasks = summaries_of(db, &ids)?.into_iter().zip(chains);
        Ok(tasks
            .map(|(task, chain)| Blocker {
                task,
                chain,
                because: None,
            })
            .collect())
    })
}

pub fn of_task(db: &Reader, board: &Board, id: TaskId, window: Window) -> Result<Page<Blocker>> {
    // Each awaited task, with the task that waits for it and how.
    let mut reached = HashMap::<TaskId, (TaskId, Hold)>::new();
    let (mut queue, mut roots) = (VecDeque::from([id]), Vec::new());
    while let Some(task) = queue.pop_front() {
        let holds = board.holds(task);
        let waits: Vec<_> = holds
            .iter()
            .filter_map(|hold| Some((awaited(hold)?, hold.clone())))
            .collect();
        let is_blocked = board
            .card(task)
            .is_some_and(|card| card.status == TaskStatus::Blocked);
        if waits.is_empty() && (task != id || is_blocked || !holds.is_empty()) {
            roots.push(task);
        }
        for (on, hold) in waits.into_iter().filter(|(on, _)| *on != id) {
            reached.entry(on).or_insert_with(|| {
                queue.push_back(on);
                (task, hold)
            });
        }
    }

    Page::cut(roots, window).convert(|roots| {
        let blocker = |task: TaskSummary| {
            let steps: Vec<_> =
                std::iter::successors(reached.get(&task.id), |(waiter, _)| reached.get(waiter))
                    .collect();
            let because = steps
                .last()
                .map(|(waiter, hold)| format!("{waiter} {hold}"));
            Blocker {
                task,
                chain: steps.iter().map(|(waiter, _)| *waiter).collect(),
                because,
            }
        };
        Ok(summaries_of(db, &roots)?.into_iter().map(blocker).collect())
    })
}

/// An open task that cannot go ahead before another.
pub struct Waiter {
    pub id: TaskId,
    pub hold: Hold,
    /// 1 if it waits for one of the tasks asked about.
    pub distance: usize,
}

/// All that waits for these tasks, directly or further down, nearest first.
pub fn waiting_for(board: &Board, tasks: &[TaskId]) -> Vec<Waiter> {
    let mut waiters = HashMap::<_, Vec<_>>::new();
    for card in board.open_cards() {
        for hold in board.holds(card.id) {
            if let Hold::Waits { on, .. } = hold {
                waiters.entry(on).or_default().push((card.id, hold));
            }
        }
    }

    let mut seen: HashSet<_> = tasks.iter().copied().collect();
    let mut queue: VecDeque<_> = tasks.iter().map(|task| (*task, 1)).collect();
    let mut found = Vec::new();
    while let Some((task, distance)) = queue.pop_front() {
        for (id, hold) in waiters.remove(&task).unwrap_or_default() {
            if seen.insert(id) {
                found.push(Waiter { id, hold, distance });
                queue.push_back((id, distance + 1));
            }
        }
    }
    found
}

fn depends(cx: &Query, args: Depends) -> Result<Neighbours> {
    let (db, most) = (cx.db, window(args.limit, None)?.limit as usize);
    let id = db.task(args.task_id)?.id;
    let mut truncated = false;

    let mut walk = |step: &dyn Fn(&[TaskId]) -> Result<Vec<TaskId>>| -> Result<Vec<Neighbour>> {
        let (mut seen, mut found, mut ring) = (HashSet::from([id]), Vec::new(), vec![id]);
        for distance in 1.. {
            ring = step(&ring)?;
            ring.retain(|task| seen.insert(*task));
            found.extend(ring.iter().map(|task| (*task, distance)));
            if ring.is_empty() || found.len() > most {
                break;
            }
        }
        truncated |= found.len() > most;
        let (ids, distances): (Vec<_>, Vec<_>) = found.into_iter().take(most).unzip();
        Ok(summaries_of(db, &ids)?
            .into_iter()
            .zip(distances)
            .map(|(task, distance)| Neighbour { task, distance })
            .collect())
    };
    let upstream = walk(&|ring| {
        Ok(db
            .dependencies_of(ring)?
            .into_iter()
            .map(|(_, on)| on)
            .collect())
    })?;
    let downstream = walk(&|ring| {
        Ok(db
            .dependencies_on(ring)?
            .into_iter()
            .map(|(task, _)| task)
            .collect())
    })?;
    Ok(Neighbours {
        upstream,
        downstream,
        truncated,
    })
}
