//! Prose and code as counted terms, so that `RateLimiter`, `rate_limit` and "rate limits" meet.

use cleo_model::terms;
use foldhash::HashMap;

/// The words of programming languages, which say nothing of a file's subject.
const KEYWORDS: &str = "not all any none null nil true false let var const mut pub use def func \
    function return else elif new self super class struct enum impl import export package public \
    private protected static final void async await int str string bool boolean some try catch";

/// How a line that brings in a dependency begins.
const IMPORTS: [&str; 7] = [
    "use ",
    "import ",
    "from ",
    "using ",
    "#include",
    "require",
    "extern crate ",
];

/// How a comment begins, or goes on.
const COMMENTS: [&str; 7] = ["//", "#", "*", "/*", "--", "\"\"\"", ";"];

/// A comment speaks of what code is for, as a decision does.
const COMMENT_WEIGHT: f32 = 8.0;
const IMPORT_WEIGHT: f32 = 2.0;

/// FNV-1a, since the index outlives the process and the standard hash may change.
pub fn key(parts: &[&[u8]]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.iter().chain(&[0xff]));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3)
    });
    // The index keeps only the high bits.
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[derive(Default)]
pub struct Counts {
    pub words: HashMap<u64, f32>,
    /// Two words in a row. Those that are parts of one identifier count double.
    pub pairs: HashMap<u64, f32>,
}

/// Remembers each word's stem, which is most of the work.
pub struct Vocabulary(HashMap<String, Option<u64>>);

impl Default for Vocabulary {
    fn default() -> Self {
        let empty = terms::STOP_WORDS.split(' ').chain(KEYWORDS.split(' '));
        Self(empty.map(|word| (word.to_owned(), None)).collect())
    }
}

impl Vocabulary {
    fn term(&mut self, word: &str, lower: &mut String) -> Option<u64> {
        lower.clear();
        lower.push_str(word);
        lower.make_ascii_lowercase();
        if let Some(known) = self.0.get(lower.as_str()) {
            return *known;
        }
        let stem = terms::of(lower).pop();
        let term = stem.map(|stem| key(&[stem.as_bytes()]));
        self.0.insert(lower.clone(), term);
        term
    }

    pub fn count(&mut self, text: &str, weight: f32, counts: &mut Counts) {
        self.count_lines(text.lines().map(|line| (line, weight)), counts);
    }

    pub fn count_code(&mut self, code: &str, counts: &mut Counts) {
        let weight = |line: &str| match line.trim_start() {
            bare if COMMENTS.iter().any(|lead| bare.starts_with(lead)) => COMMENT_WEIGHT,
            _ if IMPORTS.iter().any(|lead| line.starts_with(lead)) => IMPORT_WEIGHT,
            _ => 1.0,
        };
        self.count_lines(code.lines().map(|line| (line, weight(line))), counts);
    }

    fn count_lines<'a>(
        &mut self,
        lines: impl Iterator<Item = (&'a str, f32)>,
        counts: &mut Counts,
    ) {
        let mut lower = String::new();
        for (line, weight) in lines {
            let mut previous = None;
            for name in line.split(|sign: char| !sign.is_alphanumeric() && !"_-".contains(sign)) {
                for (place, word) in parts(name).enumerate() {
                    let is_word = (3..40).contains(&word.len())
                        && !word.starts_with(|sign: char| sign.is_ascii_digit());
                    let term = is_word.then(|| self.term(word, &mut lower)).flatten();
                    if let Some(term) = term {
                        *counts.words.entry(term).or_default() += weight;
                    }
                    if let (Some(first), Some(second)) = (previous, term) {
                        let pair = key(&[&u64::to_le_bytes(first), &second.to_le_bytes()]);
                        let times = if place > 0 { 2.0 } else { 1.0 };
                        *counts.pairs.entry(pair).or_default() += times * weight;
                    }
                    previous = term;
                }
            }
        }
    }
}

/// `parseHTTPRequest_body` is `parse`, `HTTP`, `Request` and `body`.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(['_', '-']).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let begins_word = |at: &usize| {
                let goes_on = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                bytes[*at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || goes_on)
            };
            let word;
            (word, rest) = rest.split_at((1..bytes.len()).find(begins_word).unwrap_or(bytes.len()));
            (!word.is_empty()).then_some(word)
        })
    })
}
