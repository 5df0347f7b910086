//! Citations of decisions that the log does not have.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::{ADDRESS_BYTES, Catalogue, digits, is_adr, word_before};

const YEARS: RangeInclusive<u32> = 1990..=2099;

impl Catalogue<'_> {
    /// The ADR numbers in the text that no decision has, each with the line of its first mention.
    /// A wrong alarm costs more than a missed one, so fewer spellings count than for a citation.
    pub fn missing_in(&self, path: &str, text: &str) -> Vec<(u32, usize)> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let (mut at, mut line, mut counted) = (0, 1, 0);
        while let Some(ahead) = text.as_bytes()[at..].iter().position(u8::is_ascii_digit) {
            let start = at + ahead;
            at = start + digits(&text[start..]);
            let (serial, rest) = (&text[start..at], &text[at..]);
            let (word, joint) = word_before(&text[..start]);
            let is_padded = serial.starts_with('0') && serial.len() >= 3;
            // `adr1` is a line of an address, and `adr 4` an instruction.
            let is_plain = word == "ADR" && ["-", " ", " #"].contains(&joint);
            let Some(number) = (is_plain || is_padded && is_adr(word))
                .then(|| serial.parse::<u32>().ok())
                .flatten()
            else {
                continue;
            };

            let is_a_year = !is_padded && YEARS.contains(&number);
            let is_missing = number > 0
                && !is_a_year
                && !rest.starts_with(char::is_alphabetic)
                && self.named(path, word, joint, serial, rest).is_empty()
                && !self.may_be_given_out(number)
                && !is_another_project_s(&text[..start], word);
            if is_missing && seen.insert(number) {
                line += text[counted..start].matches('\n').count();
                counted = start;
                found.push((number, line));
            }
        }
        found
    }

    /// Without a store, the ids of decisions that have no number of their own are not known.
    fn may_be_given_out(&self, number: u32) -> bool {
        let unknown = (self.entries.len() - self.by_id.len()) as u64;
        let highest = self.by_id.last().map_or(0, |(id, _)| *id);
        unknown > 0 && u64::from(number) <= highest + unknown
    }
}

/// Whether the citation whose `word` is the last in this text is in a web address, or follows a name:
/// `upstream ADR-7`, `Acme's ADR-7`, `acme/shop ADR-7`, `as in Acme ADR-7`.
fn is_another_project_s(before: &str, word: &str) -> bool {
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(ADDRESS_BYTES))..];
    let line = before.rsplit('\n').next().unwrap_or_default();
    let mut words = line[..line.rfind(word).unwrap_or(0)].rsplit([' ', '\t']);
    let [own, previous, earlier] = [(); 3].map(|()| words.next().unwrap_or_default());

    let is_a_word = |word: &str| word.ends_with(char::is_alphabetic);
    let is_a_name = previous == "upstream"
        || previous.ends_with("'s")
        || previous.trim_start_matches('/').contains('/')
        || previous.starts_with(char::is_uppercase) && is_a_word(earlier);
    own.contains("://") || own.is_empty() && is_a_word(previous) && is_a_name
}
