//! Whether two short English statements say the same or the opposite, going by their words alone.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use cleo_model::terms;

use super::figures::Figures;

pub(crate) type Words = BTreeSet<String>;

pub(crate) fn stems(words: &str) -> Words {
    terms::of(words).into_iter().collect()
}

static NEGATIONS: LazyLock<Words> = LazyLock::new(|| {
    stems(
        "no not never don't doesn't isn't aren't can't cannot won't shouldn't mustn't avoid \
           disable forbid forbidden prohibit instead rather without off",
    )
});

/// Beyond the stop words of a search, these add nothing to what is claimed.
static FILLERS: LazyLock<Words> = LazyLock::new(|| {
    stems(
        "always must need require you your have has had was were will shall please all every \
           any enable allow longer",
    )
});

/// What follows one of these is a choice among alternatives.
static CHOOSING: LazyLock<Words> =
    LazyLock::new(|| stems("use prefer choose adopt is are be in with via"));

/// What stands on either side of one of these cannot change places.
static PIVOTS: LazyLock<Words> = LazyLock::new(|| stems("over before after than to"));

static SEQUENCE: LazyLock<Words> = LazyLock::new(|| stems("before after"));

/// Under a negation, a number after one of these is a limit, and not one of many forbidden.
static EXCEEDING: LazyLock<Words> =
    LazyLock::new(|| stems("more less exceed above below over under"));

#[derive(Default)]
pub struct Statement {
    pub words: Words,
    /// Those of `words` that a negation covers.
    pub denied: Words,
    figures: Figures,
    /// The signs `<` and `>`, in their order.
    bounds: String,
    choices: Words,
    /// The words before a pivot, and those after it.
    sides: [Words; 2],
}

pub(super) fn is_negation(term: &str) -> bool {
    NEGATIONS.contains(term)
}

pub(super) fn is_filler(term: &str) -> bool {
    FILLERS.contains(term)
}

pub fn overlap(one: &Words, other: &Words) -> f64 {
    let shared = one.intersection(other).count();
    shared as f64 / (one.len() + other.len() - shared).max(1) as f64
}

impl Statement {
    pub fn of(text: &str) -> Self {
        let mut statement = Self {
            words: terms::of_query(text).into_iter().collect(),
            bounds: text.matches(['<', '>']).collect(),
            figures: Figures::of(text),
            ..Self::default()
        };
        statement
            .words
            .retain(|word| !NEGATIONS.contains(word) && !FILLERS.contains(word));

        let clauses = text.split([',', ';', ':', '(', ')', '\n']);
        for clause in clauses.flat_map(|clause| clause.split(". ")) {
            statement.read_clause(&terms::of(clause));
        }
        statement
    }

    fn read_clause(&mut self, clause: &[String]) {
        let known = |part: &[String]| -> Words {
            let known = part.iter().filter(|word| self.words.contains(*word));
            known.cloned().collect()
        };
        if let Some(place) = clause.iter().position(|word| NEGATIONS.contains(word)) {
            // A negation at the end, as in "caching is disabled", covers what came before.
            let after = known(&clause[place..]);
            self.denied.extend(if after.is_empty() {
                known(clause)
            } else {
                after
            });
        }
        if let Some(place) = clause.iter().position(|word| PIVOTS.contains(word)) {
            self.sides = [known(&clause[..place]), known(&clause[place + 1..])];
        }

        for (place, _) in clause
            .iter()
            .enumerate()
            .filter(|(_, word)| CHOOSING.contains(*word))
        {
            let mut later = clause[place + 1..].iter();
            self.choices
                .extend(later.find(|word| self.words.contains(*word)).cloned());
        }
    }

    fn denies_what_other_affirms(&self, other: &Self) -> bool {
        let mut shared = self.words.intersection(&other.words);
        shared.any(|word| self.denied.contains(word) != other.denied.contains(word))
    }

    fn reverses(&self, other: &Self) -> bool {
        let moved = |from: usize, to: usize| {
            let mut words = self.sides[from].difference(&other.sides[from]);
            words.any(|word| other.sides[to].contains(word))
        };
        moved(0, 1) && moved(1, 0)
    }

    /// Why a reader should look whether they say the same. The words alone cannot settle that.
    pub fn resemblance_to(&self, other: &Self) -> Option<&'static str> {
        let shared = self.words.intersection(&other.words).count();
        let is_part = shared >= 2 && shared == self.words.len().min(other.words.len());
        let least = if is_part { 0.5 } else { 0.6 };
        let is_alike = overlap(&self.words, &other.words) >= least
            && !self.figures.are_of_other_things_than(&other.figures);
        is_alike.then_some("they have nearly the same words")
    }

    /// "Never use port 80" leaves room to forbid port 22 as well.
    fn only_forbids(&self) -> bool {
        !self.denied.is_empty() && self.words.is_disjoint(&EXCEEDING)
    }

    /// Why the two cannot both hold, if it seems so.
    pub fn conflict_with(&self, other: &Self) -> Option<&'static str> {
        if self.figures.are_of_other_things_than(&other.figures) {
            return None;
        }
        let shared = self.words.intersection(&other.words).count();
        if shared >= 2 && overlap(&self.words, &other.words) >= 0.6 {
            if self.denies_what_other_affirms(other) {
                return Some("one denies what the other affirms");
            }
            if self.reverses(other) {
                return Some("they put the same things in opposite order");
            }
        }

        if self.bounds == other.bounds {
            let both_forbid = self.only_forbids() && other.only_forbids();
            if !both_forbid && self.figures.disagree_with(&other.figures) {
                return Some("they give different numbers for the same thing");
            }
        } else if self.words == other.words && self.bounds.len() == other.bounds.len() {
            return Some("they set opposite bounds");
        }

        // Otherwise they must be the same statement but for one word, and forbid nothing.
        let ours: Vec<_> = self.words.difference(&other.words).collect();
        let theirs: Vec<_> = other.words.difference(&self.words).collect();
        let (&[ours], &[theirs]) = (ours.as_slice(), theirs.as_slice()) else {
            return None;
        };
        let is_number = |word: &str| word.starts_with(|sign: char| sign.is_ascii_digit());
        let is_denied = self.denied.contains(ours) || other.denied.contains(theirs);
        if shared == 0 || is_denied || is_number(ours) || is_number(theirs) {
            None
        } else if SEQUENCE.contains(ours) && SEQUENCE.contains(theirs) {
            Some("they put the same things in opposite order")
        } else {
            (self.choices.contains(ours) && other.choices.contains(theirs))
                .then_some("they make different choices for the same thing")
        }
    }
}

/// The pairs that are worth comparing, as places in the list, the lower first. Each statement meets
/// only the next few that have one of its rarest words, so the work grows with the list, not its square.
pub fn neighbours(statements: &[Statement]) -> impl Iterator<Item = (usize, usize)> {
    const RAREST_WORDS: usize = 3;
    const MOST_FOR_A_WORD: usize = 30;

    let mut places = HashMap::<&str, Vec<usize>>::new();
    for (place, statement) in statements.iter().enumerate() {
        for word in &statement.words {
            places.entry(word).or_default().push(place);
        }
    }
    statements
        .iter()
        .enumerate()
        .flat_map(move |(place, statement)| {
            let lists = statement
                .words
                .iter()
                .filter_map(|word| places.get(word.as_str()));
            let later = lists.map(|list| &list[list.partition_point(|other| *other <= place)..]);
            let mut later: Vec<_> = later.filter(|list| !list.is_empty()).collect();
            later.sort_by_key(|list| list.len());

            let rarest = later.into_iter().take(RAREST_WORDS);
            let others: BTreeSet<_> = rarest
                .flat_map(|list| list.iter().take(MOST_FOR_A_WORD))
                .collect();
            others
                .into_iter()
                .map(|other| (place, *other))
                .collect::<Vec<_>>()
        })
}

/// Each statement joins the first group whose leader it is `alike`. A group's leader comes first.
pub fn groups(statements: &[Statement], alike: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut leaders: Vec<_> = (0..statements.len()).collect();
    for (earlier, later) in neighbours(statements) {
        let leader = leaders[earlier];
        if leaders[later] == later && alike(leader, later) {
            leaders[later] = leader;
        }
    }
    let mut groups = vec![Vec::new(); statements.len()];
    for (place, leader) in leaders.into_iter().enumerate() {
        groups[leader].push(place);
    }
    groups.retain(|group| !group.is_empty());
    groups
}
