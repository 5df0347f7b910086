//! An epic's open work as a graph: waves, the critical path and bottlenecks.
//!
//! Each task is two nodes. Its gate opens after its dependencies' work and its parent's gate.
//! Its work follows its gate and its children's work. So what a parent waits for costs one edge.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::TaskId;
use crate::paths::{Governed, fixed_start, normalised};
use crate::task::{EPHEMERAL, Size, Task, TaskType};

const MOST_BOTTLENECKS: usize = 5;

/// Points, not time. An epic or an ephemeral step is never handed out, and weighs nothing.
pub fn weight(task: &Task) -> u32 {
    if task.kind == TaskType::Epic || task.labels.iter().any(|label| label == EPHEMERAL) {
        return 0;
    }
    match task.size {
        Some(Size::Small) => 1,
        Some(Size::Medium) | None => 2,
        Some(Size::Large) => 4,
        Some(Size::ExtraLarge) => 8,
    }
}

pub fn files_overlap(some: &[String], others: &[String]) -> bool {
    let overlaps = |patterns: &[String], named: &[String]| {
        let covered = Governed::new(patterns);
        named.iter().any(|one| covered.overlaps(&normalised(one)))
    };
    overlaps(some, others) || overlaps(others, some)
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bottleneck {
    pub task_id: TaskId,
    /// The tasks that wait for it, directly or further down.
    pub waiting: usize,
}

/// Tasks that name the same path, and that no dependency keeps apart.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Overlap {
    pub path: String,
    pub tasks: Vec<TaskId>,
}

#[derive(Clone, Default)]
struct Node {
    weight: u32,
    next: Vec<usize>,
    /// How many tasks stand on the longest chain before it.
    wave: usize,
    /// The weight of the heaviest chain that begins with it.
    remaining: u32,
    /// The edges that lead from it to tasks, through weightless nodes.
    fan: usize,
}

pub struct Schedule<'a> {
    tasks: &'a [Task],
    work_of: HashMap<TaskId, usize>,
    /// For each task its gate, then its work.
    nodes: Vec<Node>,
}

impl<'a> Schedule<'a> {
    /// Each dependency is a task and one that it waits for. Those that leave `tasks` do not count.
    pub fn new(tasks: &'a [Task], dependencies: &[(TaskId, TaskId)]) -> Self {
        let ids = tasks.iter().map(|task| task.id);
        let work_of: HashMap<_, _> = ids.zip((1..).step_by(2)).collect();
        let gate = |work: usize| work - 1;

        let mut nodes = vec![Node::default(); 2 * tasks.len()];
        for task in tasks {
            let work = work_of[&task.id];
            nodes[work].weight = weight(task);
            nodes[gate(work)].next.push(work);
            if let Some(&parent) = task.parent.and_then(|id| work_of.get(&id)) {
                nodes[gate(parent)].next.push(gate(work));
                nodes[work].next.push(parent);
            }
        }
        for (task, on) in dependencies {
            if let (Some(&task), Some(&on)) = (work_of.get(task), work_of.get(on)) {
                nodes[on].next.push(gate(task));
            }
        }
        measure(&mut nodes);

        Self {
            tasks,
            work_of,
            nodes,
        }
    }

    /// The weight of the heaviest chain that begins with the task.
    pub fn remaining(&self, id: TaskId) -> u32 {
        let work = self.work_of.get(&id);
        work.map_or(0, |work| self.nodes[*work].remaining)
    }

    /// The tasks of a wave wait only for those of earlier waves.
    pub fn waves(&self) -> Vec<Vec<&'a Task>> {
        let mut waves = BTreeMap::<_, Vec<_>>::new();
        for work in self.all_work() {
            let wave = waves.entry(self.nodes[work].wave).or_default();
            wave.push(self.task(work));
        }
        waves.into_values().collect()
    }

    /// The heaviest chain, first task first.
    pub fn critical_path(&self) -> Vec<&'a Task> {
        let rank = |node: &usize| (Reverse(self.nodes[*node].remaining), *node);
        let heaviest_after = |node: &usize| {
            let next = self.nodes[*node].next.iter().copied();
            next.min_by_key(rank)
        };
        std::iter::successors(self.all_work().min_by_key(rank), heaviest_after)
            .take(self.nodes.len())
            .filter(|node| self.nodes[*node].weight > 0)
            .map(|work| self.task(work))
            .collect()
    }

    /// The tasks that most others wait for directly, if two or more do.
    pub fn bottlenecks(&self) -> Vec<Bottleneck> {
        let mut forks: Vec<_> = self.all_work().collect();
        forks.retain(|work| self.nodes[*work].fan >= 2);
        forks.sort_by_key(|work| Reverse(self.nodes[*work].fan));

        let describe = |work: &usize| {
            let later = self.after(*work, usize::MAX).into_iter();
            Bottleneck {
                task_id: self.task(*work).id,
                waiting: later.filter(|node| self.nodes[*node].weight > 0).count(),
            }
        };
        let mut found: Vec<_> = forks.iter().take(MOST_BOTTLENECKS).map(describe).collect();
        found.retain(|bottleneck| bottleneck.waiting >= 2);
        found.sort_by_key(|bottleneck| Reverse(bottleneck.waiting));
        found
    }

    pub fn overlaps(&self) -> Vec<Overlap> {
        let mut named = BTreeMap::<String, Vec<usize>>::new();
        for work in self.all_work() {
            for path in &self.task(work).files {
                named.entry(normalised(path)).or_default().push(work);
            }
        }

        let overlap_on = |path: &String| {
            let covered = Governed::new(std::slice::from_ref(path));
            let literal = fixed_start(path);
            let sharing: BTreeSet<_> = named
                .range(literal.to_owned()..)
                .take_while(|(other, _)| other.starts_with(literal))
                .filter(|(other, _)| covered.overlaps(other))
                .flat_map(|(_, work)| work.iter().copied())
                .collect();
            (!self.is_chain(&sharing)).then(|| Overlap {
                path: path.clone(),
                tasks: sharing.iter().map(|work| self.task(*work).id).collect(),
            })
        };
        named.keys().filter_map(overlap_on).collect()
    }

    /// Whether no two of them can run at once.
    fn is_chain(&self, work: &BTreeSet<usize>) -> bool {
        let mut by_wave: Vec<_> = work.iter().map(|at| (self.nodes[*at].wave, *at)).collect();
        by_wave.sort_unstable();
        by_wave
            .array_windows()
            .all(|[(_, first), (wave, second)]| self.after(*first, *wave).contains(second))
    }

    /// The nodes that wait for this one, up to a wave.
    fn after(&self, node: usize, last_wave: usize) -> HashSet<usize> {
        let (mut found, mut unvisited) = (HashSet::new(), vec![node]);
        while let Some(node) = unvisited.pop() {
            let next = self.nodes[node].next.iter().copied();
            unvisited
                .extend(next.filter(|at| self.nodes[*at].wave <= last_wave && found.insert(*at)));
        }
        found
    }

    fn all_work(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|node| self.nodes[*node].weight > 0)
    }

    fn task(&self, node: usize) -> &'a Task {
        &self.tasks[node / 2]
    }
}

/// Fills in the waves going forward, then what remains going back.
fn measure(nodes: &mut [Node]) {
    let mut awaited = vec![0; nodes.len()];
    for next in nodes.iter().flat_map(|node| &node.next) {
        awaited[*next] += 1;
    }

    let mut free: Vec<_> = (0..nodes.len()).filter(|at| awaited[*at] == 0).collect();
    let mut order = Vec::new();
    while let Some(at) = free.pop() {
        order.push(at);
        let wave = nodes[at].wave + usize::from(nodes[at].weight > 0);
        for next in nodes[at].next.clone() {
            nodes[next].wave = nodes[next].wave.max(wave);
            awaited[next] -= 1;
            if awaited[next] == 0 {
                free.push(next);
            }
        }
    }

    for at in order.into_iter().rev() {
        let next = || nodes[at].next.iter().map(|next| &nodes[*next]);
        let heaviest = next().map(|node| node.remaining).max().unwrap_or(0);
        let fan = next()
            .map(|node| if node.weight > 0 { 1 } else { node.fan })
            .fold(0, usize::saturating_add);
        (nodes[at].remaining, nodes[at].fan) = (nodes[at].weight + heaviest, fan);
    }
}

#[cfg(test)]
mod tests;
