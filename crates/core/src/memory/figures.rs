//! The numbers that a short English statement gives, and the thing that it gives them for.

use cleo_model::terms;

use super::wording::{Words, is_filler};

/// A text with more is a table, and no statement.
const MOST_FIGURES: usize = 32;

/// As they are written, since "updated" tells of a change and "updates" may be the subject.
const OF_CHANGE: &str = "now raise raised lowered increase increased decrease decreased reduce reduced \
    bump bumped changed extended shortened cut doubled halved upgraded downgraded updated moved scaled \
    grew went dropped became";

/// These do not make it another thing.
const IDLE: &str = "actually only just still currently today around roughly approximately exactly \
    up down set use uses keep kept";

/// What follows one of these, after the last number, is a reason.
const OF_REASON: &str = "because since as so due";

/// A number after one of these is a name, as in "shard 2".
const NUMBERED: &str = "adr bug chapter error floor issue item level migration option partition phase \
    pr room rule section shard sprint stage step task team ticket tier";

/// Each with its size in milliseconds, or in bytes.
const TIMES: [(&str, f64); 8] = [
    ("ms millisecond milliseconds", 1.0),
    ("s sec secs second seconds", 1e3),
    ("min mins minute minutes", 6e4),
    ("h hr hrs hour hours", 36e5),
    ("d day days", 864e5),
    ("week weeks", 7.0 * 864e5),
    ("month months", 365.0 / 12.0 * 864e5),
    ("year years", 365.0 * 864e5),
];
const SIZES: [(&str, f64); 5] = [
    ("byte bytes", 1.0),
    ("kb kib kilobytes", 1024.0),
    ("mb mib megabytes", 1_048_576.0),
    ("gb gib gigabytes", 1_073_741_824.0),
    ("tb tib terabytes", 1_099_511_627_776.0),
];

/// Between units: a month is 30 or 31 days, and a gigabyte 1,000 or 1,024 megabytes.
const TOLERANCE: f64 = 0.03;

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

#[derive(PartialEq)]
enum Unit {
    Time,
    Size,
    /// The stem of what is counted, as in "8 threads".
    Counted(String),
}

struct Figure {
    /// A text, since the version 3.10 is not 3.1.
    value: String,
    unit: Option<Unit>,
    /// Of a time or a size: the value, and how large its unit is.
    measure: Option<(f64, f64)>,
}

impl Figure {
    /// `next` is the word after it, where that is in the same clause.
    fn read(word: &str, next: &str) -> Option<Self> {
        let rest =
            word.trim_start_matches(|sign: char| sign.is_ascii_digit() || ".,:".contains(sign));
        let number = word
            .strip_suffix(rest)
            .filter(|number| !number.is_empty())?;
        let value = number.replace(',', "");
        let unit = match rest.trim_start_matches('-') {
            "" => next,
            attached => attached,
        };

        for (kind, units) in [(Unit::Time, &TIMES[..]), (Unit::Size, &SIZES[..])] {
            let size = units.iter().find(|(names, _)| is_among(unit, names));
            if let Some(((_, size), amount)) = size.zip(value.parse::<f64>().ok()) {
                return Some(Self {
                    value,
                    unit: Some(kind),
                    measure: Some((amount, *size)),
                });
            }
        }
        let counted = telling(unit).pop().filter(|_| rest.is_empty());
        Some(Self {
            value: value + rest,
            unit: counted.map(Unit::Counted),
            measure: None,
        })
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let is_as_much = match (self.measure, other.measure) {
            (Some((ours, our_unit)), Some((theirs, their_unit))) => {
                let tolerance = if our_unit.total_cmp(&their_unit).is_eq() {
                    0.0
                } else {
                    TOLERANCE
                };
                (ours * our_unit - theirs * their_unit).abs() <= tolerance * ours * our_unit
            }
            _ => self.value == other.value,
        };
        is_as_much && self.is_comparable_with(other)
    }

    fn is_comparable_with(&self, other: &Self) -> bool {
        self.unit.is_none() || other.unit.is_none() || self.unit == other.unit
    }
}

fn telling(word: &str) -> Vec<String> {
    let is_unit = (TIMES.iter().chain(&SIZES)).any(|(names, _)| is_among(word, names));
    let mut terms = match word {
        "max" => terms::of("maximum"),
        _ if is_unit && word != "min" => Vec::new(),
        _ if [OF_CHANGE, IDLE, OF_REASON]
            .iter()
            .any(|list| is_among(word, list)) =>
        {
            Vec::new()
        }
        _ => terms::without_stop_words(word),
    };
    terms.retain(|term| !is_filler(term));
    terms
}

#[derive(Default)]
pub(super) struct Figures {
    all: Vec<Figure>,
    /// The words that say what the numbers are of.
    subject: Words,
    tells_of_change: bool,
}

impl Figures {
    pub fn of(text: &str) -> Self {
        let mut figures = Self::default();
        if !text.contains(|sign: char| sign.is_ascii_digit()) {
            return figures;
        }
        let text = text.to_lowercase();
        // A remark belongs to the subject only if a number is still to come.
        let (mut remark, mut is_remark) = (Words::new(), false);
        let (mut previous, mut words) = ("", text.split_whitespace().peekable());
        while let Some(written) = words.next() {
            let (word, ends_clause) = (bare(written), written.ends_with([',', ';', '.']));
            let next = words.peek().filter(|_| !ends_clause);
            let is_name = is_among(previous, NUMBERED) || written.starts_with('#');
            let figure = Figure::read(word, next.map_or("", |next| bare(next)));
            figures.tells_of_change |= is_among(word, OF_CHANGE);

            match figure.filter(|_| !is_name) {
                Some(_) if previous == "from" && figures.tells_of_change => {}
                Some(_) if figures.all.len() == MOST_FIGURES => return Self::default(),
                Some(figure) => {
                    figures.all.push(figure);
                    figures.subject.append(&mut remark);
                    is_remark = false;
                }
                None if is_remark => remark.extend(telling(word)),
                None => figures.subject.extend(telling(word)),
            }
            is_remark |= !figures.all.is_empty() && (ends_clause || is_among(word, OF_REASON));
            previous = word;
        }
        figures
    }

    /// Those that the other does not give.
    fn own<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Figure> {
        self.all.iter().filter(|ours| {
            let mut theirs = other.all.iter();
            !theirs.any(|theirs| theirs.is_same_as(ours))
        })
    }

    /// Whether a word narrows its subject that the other lacks. What is counted may go unsaid.
    fn is_narrower_than(&self, other: &Self) -> bool {
        let is_counted = |word: &String| {
            let unit = Some(Unit::Counted(word.clone()));
            self.all.iter().any(|figure| figure.unit == unit)
        };
        let mut own = self.subject.difference(&other.subject);
        own.any(|word| !is_counted(word))
    }

    /// "The limit is 100" and "the limit was raised to 500". Whoever tells of a change may name the
    /// thing in more words or in fewer; otherwise a further word makes it another thing.
    pub fn disagree_with(&self, other: &Self) -> bool {
        if self.all.is_empty() || other.all.is_empty() || self.subject.is_disjoint(&other.subject) {
            return false;
        }
        let is_same_thing = match (self.is_narrower_than(other), other.is_narrower_than(self)) {
            (false, false) => true,
            (true, true) => false,
            _ => self.tells_of_change || other.tells_of_change,
        };
        let theirs = Vec::from_iter(other.own(self));
        let has_rival = |ours: &Figure| theirs.iter().any(|one| one.is_comparable_with(ours));
        is_same_thing && self.own(other).any(has_rival)
    }

    /// "The upload limit is 100" and "the page limit is 50", however many words they share.
    pub fn are_of_other_things_than(&self, other: &Self) -> bool {
        let stands_apart = |one: &Self, other: &Self| {
            one.is_narrower_than(other) && one.own(other).next().is_some()
        };
        stands_apart(self, other) && stands_apart(other, self)
    }
}

fn bare(word: &str) -> &str {
    word.trim_matches(|sign: char| !sign.is_alphanumeric())
}
