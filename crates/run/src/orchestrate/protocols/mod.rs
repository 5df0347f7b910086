//! The ten protocols, and which of them a task calls for.

use cleo_model::task::Protocol::{self, *};
use cleo_model::{Keyword, terms};

pub fn text(protocol: Protocol) -> &'static str {
    match protocol {
        Research => include_str!("research.md"),
        Consensus => include_str!("consensus.md"),
        Adr => include_str!("adr.md"),
        Specification => include_str!("specification.md"),
        Decomposition => include_str!("decomposition.md"),
        Implementation => include_str!("implementation.md"),
        Contribution => include_str!("contribution.md"),
        Validation => include_str!("validation.md"),
        Testing => include_str!("testing.md"),
        Release => include_str!("release.md"),
    }
}

/// The ADR protocol's count anywhere in a title. The others' are common words, and must begin it.
pub(super) fn triggers(protocol: Protocol) -> &'static [&'static str] {
    match protocol {
        Research => &["research", "investigate", "explore", "compare"],
        Consensus => &["consensus", "reach consensus", "vote on", "weigh"],
        Adr => &[
            "decision",
            "adr",
            "decide",
            "after consensus",
            "formalize choice",
            "pivot",
            "new architecture",
            "supersede",
        ],
        Specification => &["specify", "write spec", "write specification"],
        Decomposition => &["decompose", "break down"],
        Implementation => &[],
        Contribution => &["contribute", "open pull request", "prepare pull request"],
        Validation => &["audit", "review", "check that", "verify that"],
        Testing => &["test", "write tests", "add tests"],
        Release => &["release", "prepare release", "cut release"],
    }
}

/// Text as stemmed words, without articles, for finding phrases in.
#[derive(PartialEq)]
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut words = terms::of(text);
        words.retain(|word| !matches!(word.as_str(), "a" | "an" | "the"));

        // "ADR-003" names a decision, and does not ask for one.
        let is_number = |word: &String| word.bytes().all(|byte| byte.is_ascii_digit());
        for at in 1..words.len() {
            if words[at - 1] == "adr" && is_number(&words[at]) {
                words[at - 1].push('-');
            }
        }
        Self(words)
    }

    pub fn has(&self, phrase: &Self) -> bool {
        !phrase.0.is_empty() && self.0.windows(phrase.0.len()).any(|run| run == phrase.0)
    }
}

/// Every trigger, the ADR protocol's first.
pub(super) struct Triggers(Vec<(Protocol, &'static str, Words)>);

impl Triggers {
    pub fn new() -> Self {
        let of = |protocol: &Protocol| {
            let (protocol, phrases) = (*protocol, triggers(*protocol).iter());
            phrases.map(move |phrase| (protocol, *phrase, Words::of(phrase)))
        };
        let mut all: Vec<_> = Protocol::ALL.iter().flat_map(of).collect();
        all.sort_by_key(|(protocol, ..)| *protocol != Adr);
        Self(all)
    }

    pub fn fired_by(&self, title: &str) -> Option<(Protocol, &'static str)> {
        let title = Words::of(title);
        let fired = self.0.iter().find(|(protocol, _, phrase)| match protocol {
            Adr => title.has(phrase),
            _ => title.0.starts_with(&phrase.0),
        });
        fired.map(|(protocol, phrase, _)| (*protocol, *phrase))
    }
}
