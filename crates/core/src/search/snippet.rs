//! The few words of a record that best show why it was found.

use cleo_formats::plain::{self, CodeBlocks};
use cleo_model::terms;

use crate::prelude::*;

const WORDS: usize = 24;
const WORDS_OF_LEAD_IN: usize = 4;
const MOST_BYTES: usize = 240;

/// The stretch that holds the weightiest of the terms; without any, the start.
pub fn of(markdown: &str, wanted: &[(String, f64)]) -> String {
    let text = plain::text(markdown, CodeBlocks::Kept);
    let words: Vec<_> = text.split_whitespace().collect();

    // Each match: the word's place in the text, and the term's among those wanted.
    let mut matches = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let place = |term: String| wanted.iter().position(|(known, _)| *known == term);
        let places = terms::of(word).into_iter().filter_map(place);
        matches.extend(places.map(|term| (at, term)));
    }
    matches.dedup();

    let (mut start, mut best) = (0, 0.0);
    for (first, (at, _)) in matches.iter().enumerate() {
        let end = at + WORDS - WORDS_OF_LEAD_IN;
        let near = matches[first..].iter().take(WORDS);
        let near = near.take_while(|(at, _)| *at < end).map(|(_, term)| *term);
        let distinct = std::collections::BTreeSet::from_iter(near);
        let weight: f64 = distinct.into_iter().map(|term| wanted[term].1).sum();
        if weight > best {
            (start, best) = (at.saturating_sub(WORDS_OF_LEAD_IN), weight);
        }
    }

    let start = start.min(words.len().saturating_sub(WORDS));
    let end = words.len().min(start + WORDS);
    let gap = |is_cut| if is_cut { "…" } else { "" };
    let stretch = words[start..end].join(" ");
    let (before, after) = (gap(start > 0), gap(end < words.len()));
    clipped(&format!("{before}{stretch}{after}"), MOST_BYTES)
}
