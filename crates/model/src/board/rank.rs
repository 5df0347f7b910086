//! The order in which ready work is offered.

use super::{Board, Card};
use crate::TaskId;
use crate::task::Priority;

/// Waiting tasks beyond this many add nothing to a task's rank.
pub const MOST_LEVERAGE: usize = 50;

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

impl Board {
    /// All ready work, best first.
    pub fn ranked(&self) -> Vec<Rank> {
        let ready = self.cards.iter().filter(|card| self.is_ready(card));
        // Room that is never written costs nothing, and growing would copy.
        let mut ranks = Vec::with_capacity(self.cards.len());
        ranks.extend(ready.map(|card| self.rank(card)));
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
