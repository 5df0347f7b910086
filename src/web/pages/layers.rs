//! Places a small directed graph in columns, left to right. No edge passes behind a node.

use std::collections::{BTreeMap, HashMap};

pub const NODE_WIDTH: i32 = 192;
pub const NODE_HEIGHT: i32 = 72;
const COLUMN_GAP: i32 = 44;
const ROW_GAP: i32 = 10;

/// Nodes are numbered from 0.
pub type Edge = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

pub struct Layout {
    pub width: i32,
    pub height: i32,
    /// Each node's top left corner.
    pub nodes: Vec<Point>,
    /// For each edge, where it leaves and enters columns. Empty if it does not point rightwards.
    pub routes: Vec<Vec<Point>>,
}

/// A node in its own column, or in a later one the lane that its long edges share.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Slot {
    column: usize,
    node: usize,
}

pub fn left_of(column: usize) -> i32 {
    column as i32 * (NODE_WIDTH + COLUMN_GAP)
}

/// Each node one column after the last that points to it. A cycle is cut where it is met.
pub fn columns_by_depth(nodes: usize, edges: &[Edge]) -> Vec<usize> {
    let mut columns: Vec<Option<usize>> = vec![None; nodes];
    let sources = |node: usize| edges.iter().filter(move |edge| edge.1 == node);
    loop {
        let open = || (0..nodes).filter(|node| columns[*node].is_none());
        let is_free = |node: &usize| sources(*node).all(|edge| columns[edge.0].is_some());
        let Some(node) = open().find(is_free).or(open().next()) else {
            return columns.into_iter().flatten().collect();
        };
        let last = sources(node).filter_map(|edge| columns[edge.0]).max();
        columns[node] = Some(last.map_or(0, |last| last + 1));
    }
}

/// `columns` holds each node's column.
pub fn lay_out(columns: &[usize], edges: &[Edge]) -> Layout {
    let own = |node: usize| Slot {
        column: columns[node],
        node,
    };
    let path = |&(from, to): &Edge| -> Vec<Slot> {
        let lanes = (columns[from]..columns[to]).map(|column| Slot { column, node: from });
        let arrival = (columns[from] < columns[to]).then(|| own(to));
        lanes.chain(arrival).collect()
    };
    let paths: Vec<_> = edges.iter().map(path).collect();

    let mut sources: BTreeMap<_, _> = (0..columns.len()).map(|at| (own(at), vec![])).collect();
    for step in paths.iter().flat_map(|path| path.windows(2)) {
        sources.entry(step[1]).or_default().push(step[0]);
    }
    let height_of = |slot: Slot| NODE_HEIGHT * i32::from(slot == own(slot.node));
    let middles = stack(&sources, height_of);

    let at = |slot: Slot, right: i32, down: i32| Point {
        x: left_of(slot.column) + right,
        y: middles[&slot] + down,
    };
    let route = |path: &Vec<Slot>| {
        let gap = |step: &[Slot]| [at(step[0], NODE_WIDTH, 0), at(step[1], 0, 0)];
        path.windows(2).flat_map(gap).collect()
    };
    let bottom = |(slot, middle): (&Slot, &i32)| middle + height_of(*slot) / 2;
    Layout {
        width: left_of(columns.iter().copied().max().unwrap_or(0)) + NODE_WIDTH,
        height: middles.iter().map(bottom).max().unwrap_or(0),
        nodes: (0..columns.len())
            .map(|node| at(own(node), 0, -NODE_HEIGHT / 2))
            .collect(),
        routes: paths.iter().map(route).collect(),
    }
}

/// The height of each slot's middle: level with its highest source, or as near below as is free.
fn stack(
    sources: &BTreeMap<Slot, Vec<Slot>>,
    height_of: impl Fn(Slot) -> i32,
) -> HashMap<Slot, i32> {
    let mut middles = HashMap::<Slot, i32>::new();
    let slots: Vec<_> = sources.keys().copied().collect();
    for column in slots.chunk_by(|a, b| a.column == b.column) {
        let wish = |slot: &Slot| sources[slot].iter().map(|from| middles[from]).min();
        let mut wishes: Vec<(Option<i32>, _)> = column.iter().map(|it| (wish(it), *it)).collect();
        wishes.sort_by_key(|(wish, slot)| (wish.unwrap_or(i32::MAX), height_of(*slot) == 0));

        let mut free = 0;
        for (wish, slot) in wishes {
            let half = height_of(slot) / 2;
            let middle = wish.unwrap_or(0).max(free + half);
            middles.insert(slot, middle);
            free = middle + half + ROW_GAP;
        }
    }
    middles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_never_overlap_and_no_edge_passes_behind_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let count = random.usize(1..15);
            let mut edge = || (random.usize(..count), random.usize(..count));
            let edges: Vec<_> = (0..count).map(|_| edge()).collect();
            let layout = lay_out(&columns_by_depth(count, &edges), &edges);

            let covering = |point: Point| {
                let rows = |node: &Point| node.y..=node.y + NODE_HEIGHT;
                let covers = |node: &&Point| node.x == point.x && rows(node).contains(&point.y);
                layout.nodes.iter().filter(covers).count()
            };
            for node in &layout.nodes {
                assert_eq!(covering(*node), 1, "{edges:?}");
                assert!(node.y >= 0 && node.y + NODE_HEIGHT <= layout.height);
            }
            for (_, lanes) in layout.routes.iter().filter_map(|route| route.split_last()) {
                assert!(lanes.iter().all(|at| covering(*at) == 0), "{edges:?}");
            }
        }
    }

    #[test]
    fn a_node_stands_after_all_that_point_to_it() {
        assert_eq!(columns_by_depth(3, &[(2, 1), (1, 0), (2, 0)]), [2, 1, 0]);
    }
}
