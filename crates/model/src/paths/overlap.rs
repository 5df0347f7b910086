//! Whether two sets of globs have a path in common, found by running their automata side by side.

use std::collections::HashSet;

use globset::Glob;
use regex_automata::Anchored;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};

/// Far more than globs that people write come to.
const MOST_STATE_PAIRS: usize = 20_000;

/// Accepts the paths that any of its globs matches.
pub struct Automaton(Option<DFA>);

impl Automaton {
    pub fn of(globs: &[Glob]) -> Self {
        let expressions: Vec<_> = globs.iter().map(Glob::regex).collect();
        // Clearing the cache would renumber the states that a search remembers.
        let config = DFA::config()
            .match_kind(regex_automata::MatchKind::All)
            .minimum_cache_clear_count(Some(0));
        let built = DFA::builder()
            .configure(config)
            .syntax(syntax::Config::new().utf8(false))
            .thompson(thompson::Config::new().utf8(false))
            .build_many(&expressions);
        Self(built.ok())
    }

    /// Globs that are too intricate to compare count as overlapping, so that no work slips by.
    pub fn overlaps(&self, other: &Self) -> bool {
        let both = self.0.as_ref().zip(other.0.as_ref());
        both.and_then(|(one, other)| share_a_path(one, other))
            .unwrap_or(true)
    }
}

fn share_a_path(one: &DFA, other: &DFA) -> Option<bool> {
    let mut classes = HashSet::new();
    let class_of = |byte| (one.byte_classes().get(byte), other.byte_classes().get(byte));
    let bytes: Vec<u8> = (0..=u8::MAX)
        .filter(|byte| classes.insert(class_of(*byte)))
        .collect();

    let (ones, others) = (&mut one.create_cache(), &mut other.create_cache());
    let from_the_start = start::Config::new().anchored(Anchored::Yes);
    let first = (
        one.start_state(ones, &from_the_start).ok()?,
        other.start_state(others, &from_the_start).ok()?,
    );

    let (mut seen, mut waiting) = (HashSet::from([first]), vec![first]);
    while let Some((here, there)) = waiting.pop() {
        if one.next_eoi_state(ones, here).ok()?.is_match()
            && other.next_eoi_state(others, there).ok()?.is_match()
        {
            return Some(true);
        }
        for &byte in &bytes {
            let next = (
                one.next_state(ones, here, byte).ok()?,
                other.next_state(others, there, byte).ok()?,
            );
            if !next.0.is_dead() && !next.1.is_dead() && seen.insert(next) {
                waiting.push(next);
            }
        }
        if seen.len() > MOST_STATE_PAIRS {
            return None;
        }
    }
    Some(false)
}
