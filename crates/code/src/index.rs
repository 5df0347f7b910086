//! The decisions' terms, named paths and history as one sorted table, and the guesses made from it.

use std::io::{Read, Seek};

use foldhash::HashMap;

use crate::named::folders_of;
use crate::table::{self, Table};
use crate::words::{Counts, Vocabulary, key};

/// The last place is no decision's. Its weight says how much a term is worth in this project's code.
const IN_CODE: usize = table::LAST_PLACE;

/// How many times a word of a title, or of a file's path, counts.
const NAME_WEIGHT: f32 = 3.0;
/// The start of a file says what it is about, and reading more would slow every hook.
const BYTES_COMPARED: usize = 32 << 10;

/// What each further sign adds, at most, to the cosine of the two texts.
const NAMES_THE_FILE: f32 = 0.05;
const NAMES_A_FOLDER: f32 = 0.02;
const NEIGHBOURS_CITE_IT: f32 = 0.1;
const CHANGED_WITH_IT: f32 = 0.1;

/// Code, too, tends to rest on a decision that others cite. Its cosine grows with this power of their number.
const CITED_BY_OTHERS: f32 = 0.2;

/// Below this a guess is not worth listing.
const FAINTEST: f32 = 0.03;
/// A guess is confident when it has this score, and this lead over the next.
const CONFIDENT: f32 = 0.15;
const LEAD: f32 = 1.5;
/// Fewer shared words than this are chance.
const FEWEST_WORDS: u32 = 2;

/// Fewer files than this do not show which terms are common.
const FEWEST_SAMPLES: usize = 20;

fn named_key(path: &str) -> u64 {
    key(&[b"named", path.as_bytes()])
}

fn history_key(path: &str) -> u64 {
    key(&[b"history", path.as_bytes()])
}

fn rarity(decisions: usize, having: usize) -> f32 {
    ((decisions + 1) as f32 / having.max(1) as f32).ln()
}

fn damped(count: f32) -> f32 {
    1.0 + count.ln()
}

fn counts_of(vocabulary: &mut Vocabulary, path: &str, text: &str) -> Counts {
    let mut counts = Counts::default();
    let without_ending = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    vocabulary.count(without_ending, NAME_WEIGHT, &mut counts);
    vocabulary.count_code(
        &text[..text.floor_char_boundary(BYTES_COMPARED)],
        &mut counts,
    );
    counts
}

/// The decisions are added in the order of their places, and before the samples.
#[derive(Default)]
pub struct Builder {
    vocabulary: Vocabulary,
    texts: Vec<Vec<(u64, f32)>>,
    having: HashMap<u64, usize>,
    links: HashMap<(u64, usize), f32>,
    times_cited: HashMap<usize, usize>,
    samples: usize,
    samples_having: HashMap<u64, usize>,
}

impl Builder {
    /// `named` are the paths that it names, and `cited` the places of the decisions.
    pub fn add_decision(
        &mut self,
        title: &str,
        body: &str,
        named: impl IntoIterator<Item = String>,
        cited: &[usize],
    ) {
        let place = self.texts.len();
        for other in cited.iter().filter(|other| **other != place) {
            *self.times_cited.entry(*other).or_default() += 1;
        }
        self.links.extend(
            named
                .into_iter()
                .map(|path| ((named_key(&path), place), 1.0)),
        );

        let mut counts = Counts::default();
        self.vocabulary.count(title, NAME_WEIGHT, &mut counts);
        self.vocabulary.count(body, 1.0, &mut counts);
        // A pair that is said once is no phrase.
        let phrases = counts.pairs.into_iter().filter(|(_, count)| *count >= 2.0);
        let phrases = phrases.map(|(pair, count)| (pair, count / 2.0));
        let terms: Vec<_> = counts.words.into_iter().chain(phrases).collect();
        for (term, _) in &terms {
            *self.having.entry(*term).or_default() += 1;
        }
        self.texts.push(terms);
    }

    /// A file of the project. What most of its files have says little of any one.
    pub fn add_sample(&mut self, path: &str, text: &str) {
        let Counts { words, pairs } = counts_of(&mut self.vocabulary, path, text);
        let phrases = pairs.keys().filter(|pair| self.having.contains_key(pair));
        for term in words.keys().chain(phrases) {
            *self.samples_having.entry(*term).or_default() += 1;
        }
        self.samples += 1;
    }

    /// A commit that changed these files also changed or cited these decisions. The more it has of either, the less it says.
    pub fn add_commit(&mut self, files: &[&str], decisions: &[usize]) {
        let weight = 1.0 / (decisions.len() as f32 * (files.len() as f32).sqrt());
        if weight < 0.1 {
            return;
        }
        for file in files {
            for place in decisions {
                *self.links.entry((history_key(file), *place)).or_default() += weight;
            }
        }
    }

    /// For each decision, what its cosine is multiplied by. The mean is 1.
    fn priors(&self) -> Vec<f32> {
        let prior = |place: usize| {
            let times = self.times_cited.get(&place).copied().unwrap_or(0);
            (1.0 + times as f32).powf(CITED_BY_OTHERS)
        };
        let priors = Vec::from_iter((0..self.texts.len()).map(prior));
        let mean = priors.iter().sum::<f32>() / priors.len() as f32;
        priors.iter().map(|prior| prior / mean).collect()
    }

    pub fn build(self) -> Vec<u8> {
        let priors = self.priors();
        let mut entries = Vec::from_iter(self.links);
        for (place, terms) in self.texts.iter().enumerate() {
            let weigh = |(term, count): &(u64, f32)| {
                damped(*count) * rarity(self.texts.len(), self.having[term])
            };
            let length = terms
                .iter()
                .map(|term| weigh(term).powi(2))
                .sum::<f32>()
                .sqrt();
            entries.extend(
                terms
                    .iter()
                    .map(|term| ((term.0, place), priors[place] * weigh(term) / length)),
            );
        }

        entries.retain(|((_, place), _)| *place < IN_CODE);
        let samples = self.samples;
        let worth = |having| rarity(samples + 1, having + 1) / rarity(samples + 1, 1);
        let common = self.samples_having.into_iter();
        let common = common.filter(|(_, having)| *having > 1 && samples >= FEWEST_SAMPLES);
        entries.extend(common.map(|(term, having)| ((term, IN_CODE), worth(having))));

        table::written(entries)
    }
}

pub struct Index {
    table: Table,
    decisions: usize,
    vocabulary: Vocabulary,
}

/// What speaks for one decision bearing on a file.
#[derive(Clone, Copy, Default)]
pub struct Bearing {
    pub score: f32,
    /// The decision names the file, or a folder that holds it.
    pub is_named: bool,
}

impl Index {
    /// `table` gives what a [`Builder`] built.
    pub fn new(table: impl Read + Seek + 'static, decisions: usize) -> Self {
        Self {
            table: Table::new(Box::new(table)),
            decisions,
            vocabulary: Vocabulary::default(),
        }
    }

    /// The places of the decisions that name the path, or a folder above it.
    pub fn naming(&mut self, path: &str) -> Vec<usize> {
        let mut places = Vec::new();
        for path in std::iter::once(path).chain(folders_of(path)) {
            places.extend(self.table.under(named_key(path)).map(|(place, _)| place));
        }
        places.retain(|place| *place < self.decisions);
        places
    }

    /// For each decision. `neighbours` has, for each file nearby, the decisions that it cites.
    pub fn bearings(&mut self, path: &str, text: &str, neighbours: &[Vec<usize>]) -> Vec<Bearing> {
        let cosines = self.cosines(path, text).into_iter();
        let mut bearings: Vec<_> = cosines
            .map(|score| Bearing {
                score,
                is_named: false,
            })
            .collect();
        let mut add = |place: usize, score: f32, is_named: bool| {
            if let Some(bearing) = bearings.get_mut(place) {
                bearing.score += score;
                bearing.is_named |= is_named;
            }
        };

        let folders = folders_of(path).map(|folder| (folder, NAMES_A_FOLDER));
        for (path, worth) in folders.chain([(path, NAMES_THE_FILE)]) {
            let naming = self.table.under(named_key(path));
            // What many decisions name tells little of each.
            let share = worth / (naming.len() as f32).sqrt();
            naming.for_each(|(place, _)| add(place, share, true));
        }
        for (place, weight) in self.table.under(history_key(path)) {
            add(place, CHANGED_WITH_IT * weight, false);
        }
        for cited in neighbours {
            let share =
                NEIGHBOURS_CITE_IT / (neighbours.len() as f32 * (cited.len() as f32).sqrt());
            cited.iter().for_each(|place| add(*place, share, false));
        }
        bearings
    }

    fn cosines(&mut self, path: &str, text: &str) -> Vec<f32> {
        let counts = counts_of(&mut self.vocabulary, path, text);
        let words = counts
            .words
            .into_iter()
            .map(|(term, count)| (term, count, true));
        let pairs = counts
            .pairs
            .into_iter()
            .map(|(pair, count)| (pair, (count / 2.0).max(1.0), false));
        // In one order, so that the sums come out the same each time.
        let mut terms: Vec<_> = words.chain(pairs).collect();
        terms.sort_unstable_by_key(|(term, ..)| *term);

        let (mut sums, mut squares) = (vec![(0.0, 0); self.decisions], 0.0);
        for (term, count, is_word) in terms {
            let rows = self.table.under(term);
            let in_code = rows
                .clone()
                .next_back()
                .filter(|(place, _)| *place == IN_CODE);
            let having = rows.len() - usize::from(in_code.is_some());
            let worth = in_code.map_or(1.0, |(_, worth)| worth);
            let weight = damped(count) * rarity(self.decisions, having) * worth;
            // A word that no decision has is a sign that the file is about something else.
            if is_word || having > 0 {
                squares += weight * weight;
            }
            for (place, theirs) in rows {
                if let Some((sum, shared)) = sums.get_mut(place) {
                    *sum += weight * theirs;
                    *shared += u32::from(is_word);
                }
            }
        }
        let cosine = |(sum, shared): (f32, u32)| match shared >= FEWEST_WORDS {
            true => sum / f32::sqrt(squares),
            false => 0.0,
        };
        sums.into_iter().map(cosine).collect()
    }
}

pub fn is_worth_listing(score: f32) -> bool {
    score >= FAINTEST
}

pub fn is_confident(score: f32, next_best: f32) -> bool {
    score >= CONFIDENT && score >= LEAD * next_best
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn best(samples: &str, text: &str) -> usize {
        let mut builder = Builder::default();
        builder.add_decision("One", "alpha beta", [], &[]);
        builder.add_decision("Two", "gamma delta", [], &[]);
        (0..FEWEST_SAMPLES).for_each(|_| builder.add_sample("a.rs", samples));
        let table = Cursor::new(builder.build());
        let bearings = Index::new(table, 2).bearings("b.rs", text, &[]);
        usize::from(bearings[1].score > bearings[0].score)
    }

    #[test]
    fn a_comment_counts_for_more_and_what_every_file_has_for_less() {
        assert_eq!(best("", "// alpha beta\ngamma(delta)"), 0);
        assert_eq!(best("", "alpha(beta)\n  // gamma delta"), 1);
        assert_eq!(best("alpha beta", "// alpha beta\ngamma(delta)"), 1);
    }
}
