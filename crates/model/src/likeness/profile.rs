//! A task's words, labels and files as vectors, in which what is rare weighs most.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Match, Signal};
use crate::task::Task;
use crate::terms;

/// A description says what it is about at its start.
const MOST_TEXT_BYTES: usize = 4_000;
/// A word of the title, beside one of the description.
const TITLE_WEIGHT: f64 = 2.0;
const MOST_SHARED_NAMED: usize = 4;

const SIGNALS: [Signal; 3] = [Signal::Labels, Signal::Files, Signal::Description];

/// Ordered, so that sums, and with them ties, come out the same in every run.
type Vector = BTreeMap<String, f64>;

/// What a task holds, before it is weighed.
pub struct Features {
    vectors: [Vector; 3],
    text: String,
}

impl Features {
    pub fn of_task(task: &Task) -> Self {
        Self::new(&task.title, &task.description, &task.labels, &task.files)
    }

    pub fn of_text(text: &str) -> Self {
        Self::new("", text, &[], &[])
    }

    fn new(title: &str, description: &str, labels: &[String], files: &[String]) -> Self {
        let description = &description[..description.floor_char_boundary(MOST_TEXT_BYTES)];
        let weighed = |text, weight| {
            let terms = terms::of_query(text).into_iter();
            terms.map(move |term| (term, weight))
        };
        let words = weighed(description, 1.0).chain(weighed(title, TITLE_WEIGHT));
        let plain = |items: &[String]| items.iter().map(|item| (item.clone(), 1.0)).collect();
        Self {
            vectors: [plain(labels), plain(files), words.collect()],
            text: format!("{title} {description}"),
        }
    }
}

/// How many tasks of a sample hold each word, label and file.
#[derive(Default)]
pub struct Rarity {
    tasks: u32,
    holders: [HashMap<String, u32>; 3],
}

impl Rarity {
    pub fn count(&mut self, features: Features) {
        self.tasks += 1;
        for (holders, vector) in self.holders.iter_mut().zip(features.vectors) {
            for item in vector.into_keys() {
                *holders.entry(item).or_default() += 1;
            }
        }
    }

    /// As if there were at least so many tasks. Among a few, no word would count as rare.
    pub fn among_at_least(mut self, tasks: u32) -> Self {
        self.tasks = self.tasks.max(tasks);
        self
    }

    /// The part of all tasks that hold the word.
    pub fn share_of(&self, word: &str) -> f64 {
        let [_, _, words] = &self.holders;
        let holders = |term: &String| words.get(term).copied().unwrap_or(0);
        let most = terms::of(word).iter().map(holders).max().unwrap_or(0);
        f64::from(most) / f64::from(self.tasks.max(1))
    }

    /// Inverse document frequency, and then a length of 1.
    pub fn weigh(&self, mut features: Features) -> Profile {
        for (holders, vector) in self.holders.iter().zip(&mut features.vectors) {
            for (item, weight) in vector.iter_mut() {
                let holders = holders.get(item).copied().unwrap_or(0);
                *weight *= (f64::from(self.tasks + 1) / (f64::from(holders) + 0.5)).ln();
            }
            let squares: f64 = vector.values().map(|weight| weight * weight).sum();
            let length = squares.sqrt();
            vector.values_mut().for_each(|weight| *weight /= length);
        }
        Profile(features)
    }
}

pub struct Profile(Features);

impl Profile {
    fn vector(&self, signal: Signal) -> Option<&Vector> {
        let place = SIGNALS.iter().position(|known| *known == signal)?;
        self.0.vectors.get(place)
    }

    /// Its labels, files or words as they were written, the most telling first.
    pub fn telling(&self, signal: Signal) -> Vec<&str> {
        let Some(vector) = self.vector(signal) else {
            return Vec::new();
        };
        let mut items: Vec<_> = match signal {
            Signal::Description => {
                let mut seen = HashSet::new();
                let weighed = |word| {
                    let term = terms::of(word).pop()?;
                    let weight = *vector.get(&term)?;
                    seen.insert(term).then_some((word, weight))
                };
                let words = self.0.text.split(|sign: char| !sign.is_alphanumeric());
                words.filter_map(weighed).collect()
            }
            _ => vector
                .iter()
                .map(|(item, weight)| (item.as_str(), *weight))
                .collect(),
        };
        items.sort_by(|a, b| b.1.total_cmp(&a.1));
        items.into_iter().map(|(item, _)| item).collect()
    }

    /// The cosine, unless they have nothing in common.
    pub fn compare(&self, other: &Self, signal: Signal) -> Option<Match> {
        let theirs = other.vector(signal)?;
        let products = (self.vector(signal)?.iter())
            .filter_map(|(item, weight)| Some(weight * theirs.get(item)?));
        let strength = products.sum::<f64>().min(1.0);
        (strength > 0.0).then_some(Match {
            signal,
            strength,
            shared: Vec::new(),
        })
    }

    /// Those of the items, as [`Self::telling`] gives another's, that this one holds too.
    pub fn holding(&self, signal: Signal, items: &[&str]) -> Vec<String> {
        let holds = |item: &str| {
            self.vector(signal)
                .is_some_and(|own| own.contains_key(item))
        };
        let shared = items.iter().filter(|item| match signal {
            Signal::Description => terms::of(item).iter().any(|term| holds(term)),
            _ => holds(item),
        });
        let named = shared.take(MOST_SHARED_NAMED);
        named.map(|item| (*item).to_owned()).collect()
    }
}
