//! Links between the cards of a board, which are sorted by id.

use super::Card;
use crate::{Numbered, TaskId};

/// For each card, by its place on the board, the tasks that its edges lead to.
pub struct Edges {
    starts: Vec<u32>,
    targets: Vec<TaskId>,
}

impl Edges {
    /// An edge from a task without a card is left out.
    pub fn new(cards: &[Card], pairs: impl Iterator<Item = (TaskId, TaskId)> + Clone) -> Self {
        let placed = pairs.filter_map(|(from, to)| Some((place(cards, from)?, to)));

        // A counting sort: each card's count becomes its end, and then its start.
        let mut starts = vec![0_u32; cards.len() + 1];
        placed.clone().for_each(|(from, _)| starts[from] += 1);
        let mut edges = 0;
        for start in &mut starts {
            edges += *start;
            *start = edges;
        }
        let mut targets = vec![TaskId::from_number(0); edges as usize];
        for (from, to) in placed {
            starts[from] -= 1;
            targets[starts[from] as usize] = to;
        }
        for own in starts.windows(2).filter(|own| own[1] - own[0] > 1) {
            targets[own[0] as usize..own[1] as usize].sort_unstable();
        }
        Self { starts, targets }
    }

    pub fn from(&self, cards: &[Card], id: TaskId) -> impl Iterator<Item = TaskId> {
        let range = place(cards, id).map_or(0..0, |at| {
            self.starts[at] as usize..self.starts[at + 1] as usize
        });
        self.targets[range].iter().copied()
    }
}

pub fn place(cards: &[Card], id: TaskId) -> Option<usize> {
    // Where no id is missing before it, a card's place follows from its id.
    let guess = id.number().checked_sub(cards.first()?.id.number())? as usize;
    match cards.get(guess) {
        Some(card) if card.id == id => Some(guess),
        _ => cards.binary_search_by_key(&id, |card| card.id).ok(),
    }
}
