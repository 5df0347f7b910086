//! Which of many new edges could close a cycle or make the hierarchy too deep, found in one pass.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use crate::prelude::*;

/// A task, and its parent or what it depends on.
pub(super) type Edge = (TaskId, TaskId);

/// The waiting between tasks' starts and finishes, as `tasks/cycles.rs` defines it.
pub(super) struct Tangles {
    /// Each task's start and finish.
    moments: HashMap<TaskId, [NodeIndex; 2]>,
    tangle_of: Vec<u32>,
    depth_of: Vec<u32>,
}

impl Tangles {
    pub fn new(
        parents: impl Iterator<Item = Edge>,
        dependencies: impl Iterator<Item = Edge>,
    ) -> Self {
        let mut waits = DiGraph::<(), ()>::new();
        let mut moments = HashMap::new();
        let mut of = |waits: &mut DiGraph<(), ()>, id| {
            *moments.entry(id).or_insert_with(|| {
                let (start, finish) = (waits.add_node(()), waits.add_node(()));
                waits.add_edge(finish, start, ());
                [start, finish]
            })
        };
        for (child, parent) in parents {
            let (child, parent) = (of(&mut waits, child), of(&mut waits, parent));
            waits.extend_with_edges([(child[0], parent[0]), (parent[1], child[1])]);
        }
        for (task, on) in dependencies {
            let ([start, _], [_, finish]) = (of(&mut waits, task), of(&mut waits, on));
            waits.add_edge(start, finish, ());
        }

        let mut tangle_of = vec![0; waits.node_count()];
        for (tangle, nodes) in (0..).zip(kosaraju_scc(&waits)) {
            nodes
                .iter()
                .for_each(|node| tangle_of[node.index()] = tangle);
        }
        let (mut depth_of, mut depth) = (vec![0; waits.node_count()], 0);
        let mut walk = DfsPostOrder::empty(&waits);
        for node in waits.node_indices().rev() {
            walk.move_to(node);
            while let Some(left) = walk.next(&waits) {
                depth += 1;
                depth_of[left.index()] = depth;
            }
        }
        Self {
            moments,
            tangle_of,
            depth_of,
        }
    }

    fn tangles(&self, id: TaskId) -> Option<[u32; 2]> {
        Some(
            self.moments
                .get(&id)?
                .map(|node| self.tangle_of[node.index()]),
        )
    }

    /// Only an edge within a tangle can be part of a cycle.
    pub fn may_loop(&self, (task, other): Edge) -> bool {
        let both = self.tangles(task).zip(self.tangles(other));
        both.is_some_and(|(ours, theirs)| ours.iter().any(|tangle| theirs.contains(tangle)))
    }

    /// In this order little waits for a task yet when its edges are checked, so each check is short.
    pub fn rank(&self, id: TaskId) -> u32 {
        let start = self.moments.get(&id).map(|[start, _]| start.index());
        start.map_or(0, |start| self.depth_of[start])
    }
}

#[derive(Default)]
pub(super) struct Forest {
    parents: HashMap<TaskId, TaskId>,
    /// The levels of each task with all below it, where that is more than one.
    heights: HashMap<TaskId, usize>,
}

impl Forest {
    pub fn new(edges: impl Iterator<Item = Edge>) -> Self {
        let mut forest = Self::default();
        edges.for_each(|edge| forest.attach(edge));
        forest
    }

    /// The task, its parent, and so on up.
    pub fn lineage(&self, id: TaskId) -> impl Iterator<Item = TaskId> {
        std::iter::successors(Some(id), |id| self.parents.get(id).copied())
            .take(limits::HIERARCHY_DEPTH)
    }

    fn height(&self, id: TaskId) -> usize {
        self.heights.get(&id).copied().unwrap_or(1)
    }

    pub fn has_room_for(&self, (child, parent): Edge) -> bool {
        self.lineage(parent).count() + self.height(child) <= limits::HIERARCHY_DEPTH
    }

    pub fn attach(&mut self, (child, parent): Edge) {
        self.parents.insert(child, parent);
        let above: Vec<_> = self.lineage(parent).collect();
        for (id, height) in above.into_iter().zip(self.height(child) + 1..) {
            self.heights.insert(id, self.height(id).max(height));
        }
    }
}
