//! The one meaning of "ready".

mod card;
mod edges;
mod hold;
mod rank;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

pub use card::{Card, TaskHeading};
use edges::{Edges, place};
pub use hold::Hold;
pub use rank::{Candidate, MOST_FOR_AGE, MOST_LEVERAGE, Rank};

use crate::task::{TaskStatus, TaskType};
use crate::{DecisionId, TaskId, Timestamp};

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

impl Restraints {
    /// Finished work that a supersession has flagged is nothing to build on.
    fn is_unsettled(&self, card: &Card) -> bool {
        !card.status.meets_dependency() || self.paused.contains_key(&card.id)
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
        dependencies
            .retain(|(_, on)| find(&cards, *on).is_some_and(|card| restraints.is_unsettled(card)));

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

    /// Those that keep what depends on them waiting.
    pub fn unsettled_cards(&self) -> impl Iterator<Item = &Card> {
        self.cards()
            .filter(|card| self.restraints.is_unsettled(card))
    }

    /// The card, its parent, and so on up.
    fn lineage<'a>(&'a self, card: &'a Card) -> impl Iterator<Item = &'a Card> {
        let lineage = std::iter::successors(Some(card), |card| self.card(card.parent?));
        lineage.take(crate::limits::HIERARCHY_DEPTH + 1)
    }

    /// Calls `each` for every hold on the card, until it breaks.
    fn each_hold(
        &self,
        card: &Card,
        mut each: impl FnMut(Hold) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Restraints {
            paused,
            suspended,
            gated,
            elsewhere,
        } = &self.restraints;
        let own_pause = paused.get(&card.id).copied();
        if let Some(decision) = own_pause {
            each(Hold::Paused { decision })?;
        }

        for above in self.lineage(card) {
            let through = Some(above.id).filter(|id| *id != card.id);
            for on in self.waits_for.from(&self.cards, above.id) {
                let is_finished = || self.card(on).is_some_and(|on| on.status.meets_dependency());
                let flagged_by = paused.get(&on).copied().filter(|_| is_finished());
                each(Hold::Waits {
                    on,
                    through,
                    flagged_by,
                })?;
            }
            if let Some(&decision) = suspended.get(&above.id)
                && own_pause != Some(decision)
            {
                each(Hold::Paused { decision })?;
            }
            if let Some(date) = above.not_before.filter(|date| date.0 > self.now) {
                each(Hold::NotBefore { date, through })?;
            }
            if let Some(ancestor) = through {
                if above.status == TaskStatus::Blocked {
                    each(Hold::AncestorBlocked { ancestor })?;
                }
                if card.kind != TaskType::Discovery && gated.contains(&ancestor) {
                    each(Hold::Gated { epic: ancestor })?;
                }
            }
            if let Some(holds) = elsewhere.get(&above.id) {
                holds.iter().cloned().try_for_each(&mut each)?;
            }
        }
        ControlFlow::Continue(())
    }

    pub fn holds(&self, id: TaskId) -> Vec<Hold> {
        let mut holds = Vec::new();
        if let Some(card) = self.card(id) {
            let _ = self.each_hold(card, |hold| {
                // A task and its ancestor may both be linked to one record of another project.
                if matches!(hold, Hold::Waits { .. }) || !holds.contains(&hold) {
                    holds.push(hold);
                }
                ControlFlow::Continue(())
            });
        }
        holds
    }

    /// By a link of its own to another project.
    pub fn is_held_elsewhere(&self, id: TaskId) -> bool {
        self.restraints.elsewhere.contains_key(&id)
    }

    pub fn is_abandoned(&self, card: &Card) -> bool {
        card.is_abandoned(self.now)
    }

    pub fn is_ready(&self, card: &Card) -> bool {
        card.is_free(self.now)
            && self
                .each_hold(card, |_| ControlFlow::Break(()))
                .is_continue()
    }

    /// When the last date that holds it up has come. None if more than dates and leases hold it up.
    pub fn held_until(&self, card: &Card) -> Option<Timestamp> {
        let mut until = self.now;
        let can_pass = |hold| match hold {
            Hold::NotBefore { date, .. } => {
                until = until.max(date.0);
                ControlFlow::Continue(())
            }
            _ => ControlFlow::Break(()),
        };
        let will_pass = card.may_be_offered() && self.each_hold(card, can_pass).is_continue();
        will_pass.then_some(until)
    }

    /// The open tasks that wait for this one, nearest first, up to `most`.
    pub fn waiting_on(&self, id: TaskId, most: usize) -> Vec<TaskId> {
        if self.frees.from(&self.cards, id).next().is_none() {
            return Vec::new();
        }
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
}

fn find(cards: &[Card], id: TaskId) -> Option<&Card> {
    cards.get(place(cards, id)?)
}
