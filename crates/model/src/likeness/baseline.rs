//! The first CLEO's similarity, kept only to be measured against: the largest of three Jaccard
//! indices, and a bonus for near kin. It neither stems nor weighs words.

use std::collections::HashSet;

use crate::TaskId;
use crate::task::Task;

const SIBLING_BONUS: f64 = 0.15;
const COUSIN_BONUS: f64 = 0.08;

/// Left out with all words of one or two letters, so that the baseline is no straw man.
const STOP_WORDS: [&str; 17] = [
    "and", "are", "can", "does", "for", "from", "how", "our", "should", "that", "the", "this",
    "what", "when", "where", "which", "with",
];

pub struct Baseline {
    pub id: TaskId,
    parent: Option<TaskId>,
    grandparent: Option<TaskId>,
    /// Labels, words and files.
    sets: [HashSet<String>; 3],
}

impl Baseline {
    pub fn of(task: Task, grandparent: Option<TaskId>) -> Self {
        let text = format!("{} {}", task.title, task.description).to_lowercase();
        let words = text
            .split(|sign: char| !sign.is_alphanumeric())
            .filter(|word| word.len() > 2 && !STOP_WORDS.contains(word));
        Self {
            id: task.id,
            parent: task.parent,
            grandparent,
            sets: [
                task.labels.into_iter().collect(),
                words.map(str::to_owned).collect(),
                task.files.into_iter().collect(),
            ],
        }
    }

    pub fn score(&self, other: &Self) -> f64 {
        let indices = self.sets.iter().zip(&other.sets).map(jaccard);
        let bonus = if self.parent.is_some() && self.parent == other.parent {
            SIBLING_BONUS
        } else if self.grandparent.is_some() && self.grandparent == other.grandparent {
            COUSIN_BONUS
        } else {
            0.0
        };
        indices.fold(0.0, f64::max) + bonus
    }
}

fn jaccard((one, other): (&HashSet<String>, &HashSet<String>)) -> f64 {
    let shared = one.intersection(other).count();
    shared as f64 / (one.len() + other.len() - shared).max(1) as f64
}
