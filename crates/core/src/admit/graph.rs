//! Which of many new edges would close a cycle or make the hierarchy too deep, found in one pass.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::prelude::*;

/// A task, and its parent or what it depends on.
pub type Edge = (TaskId, TaskId);

/// How many steps of a cycle are named.
const MOST_NAMED: usize = 20;

/// Offers each task's edge to its parent to `make`, from the top down: by its place in `edges`, and with
/// what bars it. `make` says whether the edge stands. The edges may be stored already, or not.
pub fn sift_parents(
    db: &Reader,
    edges: &[Edge],
    mut make: impl FnMut(usize, Option<Error>) -> Result<bool>,
) -> Result<()> {
    if edges.is_empty() {
        return Ok(());
    }
    let standing = without(db.all_parents()?, edges);
    let mut waiting = Waiting::of(&standing, &db.all_dependencies()?);
    for (edge, place) in edges.iter().zip(0..) {
        waiting.add_parent(*edge, Some(place));
    }
    let mut cycles = waiting.cut_cycles();
    let mut places = Vec::from_iter(0..edges.len());
    places.sort_by_cached_key(|place| waiting.rank(edges[*place].0));
    drop(waiting);

    let mut forest = Forest::new(standing.into_iter());
    for place in places {
        let edge = edges[place];
        let cycle = cycles.remove(&(place as u32)).map(circular);
        let bar = cycle.or_else(|| (!forest.has_room_for(edge)).then(|| too_deep(edge.1)));
        if make(place, bar)? {
            forest.attach(edge);
        }
    }
    Ok(())
}

/// The dependencies that must be left out, by their places. They may be stored already, or not.
pub fn cycles_among(db: &Reader, dependencies: &[Edge]) -> Result<BTreeMap<usize, Error>> {
    if dependencies.is_empty() {
        return Ok(BTreeMap::new());
    }
    let standing = without(db.all_dependencies()?, dependencies);
    let mut waiting = Waiting::of(&db.all_parents()?, &standing);
    for (edge, place) in dependencies.iter().zip(0..) {
        waiting.add_dependency(*edge, Some(place));
    }
    let cycles = waiting.cut_cycles().into_iter();
    Ok(cycles
        .map(|(place, cycle)| (place as usize, circular(cycle)))
        .collect())
}

fn without(mut stored: Vec<Edge>, edges: &[Edge]) -> Vec<Edge> {
    let edges: HashSet<_> = edges.iter().collect();
    stored.retain(|edge| !edges.contains(edge));
    stored
}

fn circular(cycle: String) -> Error {
    Code::CircularReference
        .because(cycle)
        .fix("take one of those edges away")
}

pub(super) fn too_deep(parent: TaskId) -> Error {
    Code::ValidationError
        .because(format!(
            "under {parent} the hierarchy would be more than {} levels deep",
            limits::HIERARCHY_DEPTH
        ))
        .fix("choose a parent further up")
}

/// The waiting between tasks' starts and finishes, as `cycles.rs` defines it.
/// Checking each edge by itself, as that does, would take the square of the time in a tangled file.
#[derive(Default)]
pub struct Waiting {
    /// Where each task's start is among the moments. Its finish follows.
    starts: HashMap<TaskId, u32>,
    moments: Vec<Moment>,
}

struct Moment {
    task: TaskId,
    /// What it waits for and has not been searched yet.
    waits: Vec<Wait>,
    visit: Visit,
}

#[derive(Clone, Copy)]
struct Wait {
    on: u32,
    /// The place of its edge among the new ones. Only those can be left out.
    new: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Due,
    OnPathAt(u32),
    /// It leads to no cycle, and was found so as the nth.
    Cleared(u32),
}

impl Waiting {
    fn of(parents: &[Edge], dependencies: &[Edge]) -> Self {
        let mut waiting = Self::default();
        for edge in parents {
            waiting.add_parent(*edge, None);
        }
        for edge in dependencies {
            waiting.add_dependency(*edge, None);
        }
        waiting
    }

    fn start_of(&mut self, task: TaskId) -> u32 {
        *self.starts.entry(task).or_insert_with(|| {
            let (start, visit) = (self.moments.len() as u32, Visit::Due);
            let waits = [
                Vec::new(),
                vec![Wait {
                    on: start,
                    new: None,
                }],
            ];
            self.moments
                .extend(waits.map(|waits| Moment { task, waits, visit }));
            start
        })
    }

    pub fn add_parent(&mut self, (child, parent): Edge, new: Option<u32>) {
        let (child, parent) = (self.start_of(child), self.start_of(parent));
        self.at(child).waits.push(Wait { on: parent, new });
        self.at(parent + 1).waits.push(Wait { on: child + 1, new });
    }

    pub fn add_dependency(&mut self, (task, on): Edge, new: Option<u32>) {
        let (task, on) = (self.start_of(task), self.start_of(on) + 1);
        self.at(task).waits.push(Wait { on, new });
    }

    fn at(&mut self, moment: u32) -> &mut Moment {
        &mut self.moments[moment as usize]
    }

    /// Searches depth first, and cuts each cycle at its last new edge. Gives those edges, with their cycles.
    pub fn cut_cycles(&mut self) -> HashMap<u32, String> {
        let (mut cut, mut cleared) = (HashMap::new(), 0);
        // Each moment of the path waits for the next, by the last of its waits.
        let mut path = Vec::new();
        for root in 0..self.moments.len() as u32 {
            if self.at(root).visit == Visit::Due {
                self.enter(root, &mut path);
            }
            while let Some(&here) = path.last() {
                let Some(&wait) = self.at(here).waits.last() else {
                    cleared += 1;
                    self.at(here).visit = Visit::Cleared(cleared);
                    path.pop();
                    continue;
                };
                let is_cut = wait.new.is_some_and(|edge| cut.contains_key(&edge));
                match self.at(wait.on).visit {
                    Visit::Due if !is_cut => self.enter(wait.on, &mut path),
                    Visit::OnPathAt(first) if !is_cut => {
                        cut.extend(self.cut(first as usize, &mut path))
                    }
                    _ => drop(self.at(here).waits.pop()),
                }
            }
        }
        cut
    }

    fn enter(&mut self, moment: u32, path: &mut Vec<u32>) {
        self.at(moment).visit = Visit::OnPathAt(path.len() as u32);
        path.push(moment);
    }

    /// The path from `first` on is a cycle. It is taken back to the edge that is cut.
    fn cut(&mut self, first: usize, path: &mut Vec<u32>) -> Option<(u32, String)> {
        let edge_at =
            |place: usize| Some((place, self.moments[path[place] as usize].waits.last()?.new?));
        let Some((place, edge)) = (first..path.len()).rev().find_map(edge_at) else {
            // The store had this cycle already.
            self.at(*path.last()?).waits.pop();
            return None;
        };

        let round = path[place..].iter().chain(&path[first..=place]);
        let tasks = round.map(|moment| self.moments[*moment as usize].task.to_string());
        let mut named: Vec<_> = tasks.take(MOST_NAMED).collect();
        named.dedup();
        named.extend((path.len() - first >= MOST_NAMED).then(|| "…".into()));

        for moment in path.drain(place + 1..) {
            self.at(moment).visit = Visit::Due;
        }
        Some((
            edge,
            format!("that would make a cycle: {}", named.join(" → ")),
        ))
    }

    /// Once the cycles are cut, a parent ranks before its children.
    fn rank(&self, task: TaskId) -> u32 {
        match self
            .starts
            .get(&task)
            .map(|start| self.moments[*start as usize].visit)
        {
            Some(Visit::Cleared(rank)) => rank,
            _ => 0,
        }
    }
}

#[derive(Default)]
struct Forest {
    parents: HashMap<TaskId, TaskId>,
    /// The levels of each task with all below it, where that is more than one.
    heights: HashMap<TaskId, usize>,
}

impl Forest {
    fn new(edges: impl Iterator<Item = Edge>) -> Self {
        let mut forest = Self::default();
        edges.for_each(|edge| forest.attach(edge));
        forest
    }

    /// The task, its parent, and so on up.
    fn lineage(&self, id: TaskId) -> impl Iterator<Item = TaskId> {
        std::iter::successors(Some(id), |id| self.parents.get(id).copied())
            .take(limits::HIERARCHY_DEPTH)
    }

    fn height(&self, id: TaskId) -> usize {
        self.heights.get(&id).copied().unwrap_or(1)
    }

    fn has_room_for(&self, (child, parent): Edge) -> bool {
        self.lineage(parent).count() + self.height(child) <= limits::HIERARCHY_DEPTH
    }

    fn attach(&mut self, (child, parent): Edge) {
        self.parents.insert(child, parent);
        let above: Vec<_> = self.lineage(parent).collect();
        for (id, height) in above.into_iter().zip(self.height(child) + 1..) {
            self.heights.insert(id, self.height(id).max(height));
        }
    }
}
