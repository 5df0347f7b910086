//! The one meaning of "ready", and the order in which ready work is offered.

use std::collections::{HashMap, HashSet};
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::nexus::Remote;
use crate::task::{EPHEMERAL, Priority, Task, TaskStatus, TaskType};
use crate::{DecisionId, Numbered, TaskId, Timestamp, Uid};

/// Waiting tasks beyond this many add nothing to a task's rank.
pub const MOST_LEVERAGE: usize = 50;

/// As much of a task as readiness and rank depend on.
#[derive(Clone, Copy, Debug)]
pub struct Card {
    pub id: TaskId,
    pub parent: Option<TaskId>,
    pub kind: TaskType,
    pub status: TaskStatus,
    pub priority: Priority,
    pub ephemeral: bool,
    pub created_at: Timestamp,
    pub lease_expires_at: Option<Timestamp>,
}

impl From<&Task> for Card {
    fn from(task: &Task) -> Self {
        Self {
            id: task.id,
            parent: task.parent,
            kind: task.kind,
            status: task.status,
            priority: task.priority,
            ephemeral: task.labels.iter().any(|label| label == EPHEMERAL),
            created_at: task.created_at,
            lease_expires_at: task.lease_expires_at,
        }
    }
}

/// As much of a task as a list shows.
#[derive(Clone, Debug)]
pub struct TaskHeading {
    pub card: Card,
    pub uid: Uid,
    pub title: String,
    pub labels: Vec<String>,
    pub governed: bool,
    pub claimed_by: Option<String>,
}

impl From<Task> for TaskHeading {
    fn from(task: Task) -> Self {
        Self {
            card: Card::from(&task),
            uid: task.uid,
            title: task.title,
            labels: task.labels,
            governed: task.governed,
            claimed_by: task.claimed_by,
        }
    }
}

/// Something outside a task that keeps it from starting.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    Paused {
        decision: DecisionId,
    },
    Waits {
        on: TaskId,
        through: Option<TaskId>,
    },
    AncestorBlocked {
        ancestor: TaskId,
    },
    Gated {
        epic: TaskId,
    },
    /// `fate` follows "which". Unless `has_ended`, it could not be seen to hold.
    PausedElsewhere {
        decision: Remote<DecisionId>,
        title: String,
        fate: String,
        has_ended: bool,
    },
    WaitsElsewhere {
        on: Remote<TaskId>,
        fate: String,
    },
}

impl Hold {
    /// A decision is behind it, here or in another project.
    pub fn is_pause(&self) -> bool {
        matches!(self, Self::Paused { .. } | Self::PausedElsewhere { .. })
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused { decision } => write!(f, "is paused until {decision} is reconciled"),
            Self::Waits { on, through: None } => write!(f, "waits for {on}"),
            Self::Waits {
                on,
                through: Some(ancestor),
            } => write!(f, "waits for {on}, through {ancestor}"),
            Self::AncestorBlocked { ancestor } => {
                write!(f, "is part of {ancestor}, which is blocked")
            }
            Self::Gated { epic } => write!(f, "waits until {epic} reaches implementation"),
            Self::PausedElsewhere {
                decision,
                title,
                fate,
                ..
            } => {
                write!(f, "rests on {decision} \"{title}\", which {fate}")
            }
            Self::WaitsElsewhere { on, fate } => write!(f, "waits for {on}, which {fate}"),
        }
    }
}

/// What decisions and pipelines do to the tasks on a board.
#[derive(Debug, Default)]
pub struct Restraints {
    pub paused: HashMap<TaskId, DecisionId>,
    /// Epics whose pipeline is suspended: all below them is paused too.
    pub suspended: HashMap<TaskId, DecisionId>,
    /// Epics whose implementation gate is shut.
    pub gated: HashSet<TaskId>,
    /// What other projects put on a task, and so on all below it.
    pub elsewhere: HashMap<TaskId, Vec<Hold>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub id: TaskId,
    pub score: i64,
    pub priority: Priority,
    /// The tasks that wait for it, directly or further down.
    pub unblocks: usize,
    pub age_days: i64,
    pub abandoned: bool,
}

/// For each card, by its place on the board, the tasks that its edges lead to.
struct Edges {
    starts: Vec<u32>,
    targets: Vec<TaskId>,
}

impl Edges {
    /// An edge from a task without a card is left out.
    fn new(cards: &[Card], pairs: impl Iterator<Item = (TaskId, TaskId)>) -> Self {
        let mut placed: Vec<_> = pairs
            .filter_map(|(from, to)| Some((place(cards, from)? as u32, to)))
            .collect();
        placed.sort_unstable_by_key(|(from, to)| u64::from(*from) << 32 | u64::from(to.number()));

        let mut starts = Vec::with_capacity(cards.len() + 1);
        for (edge, (from, _)) in (0..).zip(&placed) {
            starts.resize(starts.len().max(*from as usize + 1), edge);
        }
        starts.resize(cards.len() + 1, placed.len() as u32);
        Self {
            starts,
            targets: placed.into_iter().map(|(_, to)| to).collect(),
        }
    }

    fn from(&self, cards: &[Card], id: TaskId) -> impl Iterator<Item = TaskId> {
        let range = place(cards, id).map_or(0..0, |at| {
            self.starts[at] as usize..self.starts[at + 1] as usize
        });
        self.targets[range].iter().copied()
    }
}

/// Tasks with their ancestors and dependencies: all of a project's, or those around a few.
pub struct Board {
    cards: Vec<Card>,
    waits_for: Edges,
    frees: Edges,
    children: Edges,
    restraints: Restraints,
    now: Timestamp,
}

impl Board {
    /// A dependency that has no card counts as met.
    pub fn new(
        mut cards: Vec<Card>,
        mut dependencies: Vec<(TaskId, TaskId)>,
        restraints: Restraints,
        now: Timestamp,
    ) -> Self {
        cards.sort_unstable_by_key(|card| card.id);
        cards.dedup_by_key(|card| card.id);
        dependencies.retain(|(_, on)| {
            find(&cards, *on).is_some_and(|card| !card.status.meets_dependency())
        });

        let open = cards.iter().filter(|card| !card.status.is_terminal());
        Self {
            waits_for: Edges::new(&cards, dependencies.iter().copied()),
            frees: Edges::new(&cards, dependencies.iter().map(|(task, on)| (*on, *task))),
            children: Edges::new(
                &cards,
                open.filter_map(|card| Some((card.parent?, card.id))),
            ),
            cards,
            restraints,
            now,
        }
    }

    pub fn card(&self, id: TaskId) -> Option<&Card> {
        find(&self.cards, id)
    }

    pub fn cards(&self) -> impl Iterator<Item = &Card> {
        self.cards.iter()
    }

    pub fn open_cards(&self) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(|card| !card.status.is_terminal())
    }

    /// The card, its parent, and so on up.
    fn lineage<'a>(&'a self, card: &'a Card) -> impl Iterator<Item = &'a Card> {
        let lineage = std::iter::successors(Some(card), |card| self.card(card.parent?));
        lineage.take(crate::limits::HIERARCHY_DEPTH + 1)
    }

    pub fn is_within(&self, id: TaskId, ancestor: TaskId) -> bool {
        let card = self.card(id);
        card.is_some_and(|card| self.lineage(card).any(|above| above.id == ancestor))
    }

    fn holds_on<'a>(&'a self, card: &'a Card) -> impl Iterator<Item = Hold> {
        let restraints = &self.restraints;
        let paused = restraints
            .paused
            .get(&card.id)
            .map(|id| Hold::Paused { decision: *id });

        let own_pause = paused.clone();
        let inherited = self.lineage(card).flat_map(move |above| {
            let ancestor = Some(above.id).filter(|id| *id != card.id);
            let suspended = restraints
                .suspended
                .get(&above.id)
                .map(|id| Hold::Paused { decision: *id });
            let blocked = ancestor.filter(|_| above.status == TaskStatus::Blocked);
            let gated = ancestor
                .filter(|id| card.kind != TaskType::Discovery && restraints.gated.contains(id));

            let waits = self
                .waits_for
                .from(&self.cards, above.id)
                .map(move |on| Hold::Waits {
                    on,
                    through: ancestor,
                });
            waits
                .chain(suspended.filter(|hold| Some(hold) != own_pause.as_ref()))
                .chain(blocked.map(|ancestor| Hold::AncestorBlocked { ancestor }))
                .chain(gated.map(|epic| Hold::Gated { epic }))
                .chain(
                    restraints
                        .elsewhere
                        .get(&above.id)
                        .into_iter()
                        .flatten()
                        .cloned(),
                )
        });
        paused.into_iter().chain(inherited)
    }

    pub fn holds(&self, id: TaskId) -> Vec<Hold> {
        let mut holds = Vec::new();
        for hold in self
            .card(id)
            .into_iter()
            .flat_map(|card| self.holds_on(card))
        {
            // A task and its ancestor may both be linked to one record of another project.
            if matches!(hold, Hold::Waits { .. }) || !holds.contains(&hold) {
                holds.push(hold);
            }
        }
        holds
    }

    /// By a link of its own to another project.
    pub fn is_held_elsewhere(&self, id: TaskId) -> bool {
        self.restraints.elsewhere.contains_key(&id)
    }

    /// Its holder has been silent for the whole lease.
    pub fn is_abandoned(&self, card: &Card) -> bool {
        card.status.is_leased() && card.lease_expires_at.is_none_or(|end| end <= self.now)
    }

    pub fn is_ready(&self, card: &Card) -> bool {
        card.kind != TaskType::Epic
            && !card.ephemeral
            && (card.status == TaskStatus::Ready || self.is_abandoned(card))
            // Most tasks that are held wait for a dependency of their own, which is quick to see.
            && self.waits_for.from(&self.cards, card.id).next().is_none()
            && self.holds_on(card).next().is_none()
    }

    /// The open tasks that wait for this one, nearest first, up to `most`.
    pub fn waiting_on(&self, id: TaskId, most: usize) -> Vec<TaskId> {
        let is_open = |id: &TaskId| {
            self.card(*id)
                .is_some_and(|card| !card.status.is_terminal())
        };
        let mut found: Vec<_> = self
            .frees
            .from(&self.cards, id)
            .filter(is_open)
            .take(most)
            .collect();

        let mut next = 0;
        while let Some(&waiting) = found.get(next) {
            for further in self
                .frees
                .from(&self.cards, waiting)
                .filter(is_open)
                .chain(self.children.from(&self.cards, waiting))
            {
                if found.len() >= most {
                    return found;
                }
                if !found.contains(&further) {
                    found.push(further);
                }
            }
            next += 1;
        }
        found
    }

    /// All ready work, best first.
    pub fn ranked(&self) -> Vec<Rank> {
        let ready = self.cards.iter().filter(|card| self.is_ready(card));
        let mut ranks: Vec<_> = ready.map(|card| self.rank(card)).collect();
        ranks.sort_by_key(|rank| -rank.score);
        ranks
    }

    fn rank(&self, card: &Card) -> Rank {
        let unblocks = self.waiting_on(card.id, MOST_LEVERAGE).len();
        let age_days = self.now.since(card.created_at).days();
        let for_priority = match card.priority {
            Priority::Critical => 100,
            Priority::High => 75,
            Priority::Medium => 50,
            Priority::Low => 25,
        };
        Rank {
            id: card.id,
            score: for_priority + 5 * unblocks as i64 + (age_days / 2).min(15),
            priority: card.priority,
            unblocks,
            age_days,
            abandoned: self.is_abandoned(card),
        }
    }
}

fn place(cards: &[Card], id: TaskId) -> Option<usize> {
    // Where no id is missing before it, a card's place follows from its id.
    let guess = id.number().checked_sub(cards.first()?.id.number())? as usize;
    match cards.get(guess) {
        Some(card) if card.id == id => Some(guess),
        _ => cards.binary_search_by_key(&id, |card| card.id).ok(),
    }
}

fn find(cards: &[Card], id: TaskId) -> Option<&Card> {
    cards.get(place(cards, id)?)
}

impl Rank {
    pub fn reasons(&self) -> Vec<String> {
        let mut reasons = vec![format!("{} priority", self.priority)];
        match self.unblocks {
            0 => {}
            MOST_LEVERAGE => reasons.push(format!("unblocks {MOST_LEVERAGE} or more")),
            count => reasons.push(format!("unblocks {count}")),
        }
        if self.age_days >= 2 {
            reasons.push(format!("{} days old", self.age_days));
        }
        if self.abandoned {
            reasons.push("its claim has run out".into());
        }
        reasons
    }
}
