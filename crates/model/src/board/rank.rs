//! The order in which ready work is offered.

use std::cmp::Reverse;

use super::{Board, Card};
use crate::task::Priority;
use crate::{TaskId, Timestamp};

/// Waiting tasks beyond this many add nothing to a task's rank.
pub const MOST_LEVERAGE: usize = 50;
pub const MOST_FOR_AGE: i64 = 15;

/// A task that no other task holds up.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub card: Card,
    /// The tasks that wait for it, directly or further down.
    pub unblocks: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub id: TaskId,
    pub score: i64,
    pub priority: Priority,
    pub unblocks: usize,
    pub created_at: Timestamp,
    pub age_days: i64,
    pub abandoned: bool,
}

impl Board {
    /// All ready work, best first.
    pub fn ranked(&self) -> Vec<Rank> {
        let ready = self.cards.iter().filter(|card| self.is_ready(card));
        let candidates = ready.map(|&card| Candidate {
            card,
            unblocks: self.waiting_on(card.id, MOST_LEVERAGE).len(),
        });
        let mut ranks = Vec::from_iter(candidates.map(|it| it.rank(self.now)));
        ranks.sort_unstable_by_key(Rank::order);
        ranks
    }
}

impl Candidate {
    /// The part of its score that time does not change.
    pub fn weight(&self) -> i64 {
        let for_priority = match self.card.priority {
            Priority::Critical => 100,
            Priority::High => 75,
            Priority::Medium => 50,
            Priority::Low => 25,
        };
        for_priority + 5 * self.unblocks as i64
    }

    pub fn rank(&self, now: Timestamp) -> Rank {
        let card = &self.card;
        let age_days = now.since(card.created_at).days();
        Rank {
            id: card.id,
            score: self.weight() + (age_days / 2).min(MOST_FOR_AGE),
            priority: card.priority,
            unblocks: self.unblocks,
            created_at: card.created_at,
            age_days,
            abandoned: card.is_abandoned(now),
        }
    }
}

impl Rank {
    /// The best comes first, and of two with one score the older.
    pub fn order(&self) -> (Reverse<i64>, Timestamp, TaskId) {
        (Reverse(self.score), self.created_at, self.id)
    }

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
