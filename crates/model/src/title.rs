//! Whether two tasks' titles ask for the same, and the keys by which an index finds such a pair.

use std::collections::BTreeSet;

use crate::{digest, terms};

/// As stems. Any title may have these, whatever it is about.
const OF_ANY_TITLE: [&str; 6] = ["add", "creat", "fix", "implement", "make", "support"];

/// The share of their words that two titles must have in common.
const ALIKE: f64 = 0.6;

pub const KEYS: usize = 4;

pub struct Title(BTreeSet<String>);

impl Title {
    pub fn of(title: &str) -> Self {
        let mut words = BTreeSet::from_iter(terms::of_query(title));
        let is_telling = |word: &String| !OF_ANY_TITLE.contains(&word.as_str());
        if words.iter().any(is_telling) {
            words.retain(is_telling);
        }
        Self(words)
    }

    /// From 0 to 1, if they are alike. "Move shard 1" and "Move shard 2" are two jobs.
    pub fn likeness(&self, other: &Self) -> Option<f64> {
        let has_own_number = |one: &Self, other: &Self| {
            let mut own = one.0.difference(&other.0);
            own.any(|word| word.contains(|sign: char| sign.is_ascii_digit()))
        };
        let shared = self.0.intersection(&other.0).count();
        let likeness = shared as f64 / (self.0.len() + other.0.len() - shared).max(1) as f64;
        let are_numbered = has_own_number(self, other) && has_own_number(other, self);
        (likeness >= ALIKE && !are_numbered).then_some(likeness)
    }

    /// One for all its words, and one for each pair among the three that hash lowest. Two titles
    /// share a key for certain if neither has more than one word of its own, and mostly otherwise.
    pub fn keys(&self) -> [i64; KEYS] {
        let hash = |word: &String| {
            i64::from_str_radix(&digest::of_bytes(word.as_bytes())[..10], 16).unwrap_or_default()
        };
        let mut hashes: Vec<_> = self.0.iter().map(hash).collect();
        hashes.sort_unstable();

        let whole = hashes.iter().fold(0, |all, one| all ^ one);
        match hashes[..] {
            [a, b, c, ..] => [whole, a ^ b, a ^ c, b ^ c],
            _ => [whole; KEYS],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_with_one_word_of_their_own_share_a_key() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let count = random.usize(2..9);
            let mut word = || format!("w{} ", random.u32(..));
            let common: String = (0..count).map(|_| word()).collect();
            let [one, other] = [word(), word()].map(|own| Title::of(&(own + &common)).keys());
            for keys in [other, Title::of(&common).keys()] {
                assert!(one.iter().any(|key| keys.contains(key)), "{common}");
            }
        }
    }
}
