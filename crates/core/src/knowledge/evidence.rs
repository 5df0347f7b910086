//! How strongly the words of a task or a request point to each record, and when that is worth saying.

use std::collections::HashMap;
use std::sync::LazyLock;

use cleo_model::search::{RecordId, SearchKind, fused, rarity};
use cleo_model::terms;

use crate::memory::wording::{Words, stems};
use crate::prelude::*;
use crate::search::Closeness;

const MOST_TERMS: usize = 20;
const MOST_TERMS_NAMED: usize = 4;

/// In a log of a few records no word would count as rare.
const FEWEST_RECORDS: usize = 30;

/// Beside the best record, another must reach this share of its score.
const SHARE_OF_THE_BEST: f64 = 0.4;

/// Any task or request may have these, whatever it is about.
static OF_ANY_WORK: LazyLock<Words> = LazyLock::new(|| {
    stems(
        "use get go make need want one own any some all every each no not other somebody something \
         anything there up out let put keep live happen way still also just only add fix remove update \
         change create delete rename show write handle support implement improve replace new old",
    )
});

pub(super) struct Wording {
    text: String,
    /// Those of the heading come first.
    terms: Vec<String>,
    in_heading: usize,
}

impl Wording {
    pub fn of(heading: &str, rest: &str) -> Self {
        let text = format!("{heading} {rest}");
        let mut terms = terms::of_query(&text);
        terms.retain(|term| !OF_ANY_WORK.contains(term));
        terms.truncate(MOST_TERMS);
        let of_heading = terms::of_query(heading);
        let in_heading = terms.iter().take_while(|term| of_heading.contains(term));
        Self {
            in_heading: in_heading.count(),
            text,
            terms,
        }
    }

    /// The most telling words that a record shares, as they were typed.
    pub fn shared_with(&self, evidence: &Evidence) -> String {
        let mut shared = evidence.terms.clone();
        shared.sort_by(|a, b| b.0.total_cmp(&a.0));
        let spelled = shared.into_iter().take(MOST_TERMS_NAMED).map(|(_, place)| {
            let term = self.terms[place].as_str();
            let mut words = self.text.split(|sign: char| !sign.is_alphanumeric());
            let word = words.find(|word| terms::of(word) == [term]);
            word.unwrap_or(term).to_lowercase()
        });
        joined(spelled)
    }
}

#[derive(Default)]
pub(super) struct Evidence {
    /// The share of what the heading could score. A long description would drown that.
    of_heading: f64,
    /// The same for all the words.
    of_all: f64,
    /// The score itself, where 1 is the most that one word can be worth.
    weight: f64,
    /// What each shared term is worth, and its place in the wording.
    terms: Vec<(f64, usize)>,
}

/// BM25 as in a search, but with no guessing at typos: a word that no record has counts against all.
pub(super) fn weigh(
    db: &Reader,
    kinds: &[SearchKind],
    wording: &Wording,
) -> Result<HashMap<RecordId, Evidence>> {
    let mut evidence = HashMap::<_, Evidence>::new();
    let records = db.count_indexed(kinds)?;
    if records == 0 || wording.terms.is_empty() {
        return Ok(evidence);
    }
    let mut having = vec![Vec::new(); wording.terms.len()];
    for kind in kinds {
        for (all, more) in having.iter_mut().zip(db.strengths(*kind, &wording.terms)?) {
            all.extend(more);
        }
    }

    let rarity_of = |having| rarity(records.max(FEWEST_RECORDS), having);
    let weights = Vec::from_iter(having.iter().map(|all| rarity_of(all.len())));
    let whole_heading: f64 = weights.iter().take(wording.in_heading).sum();
    let (whole, rarest) = (weights.iter().sum::<f64>(), rarity_of(0));
    for (place, having) in having.into_iter().enumerate() {
        for (id, strength) in having {
            let (one, worth) = (evidence.entry(id).or_default(), weights[place] * strength);
            one.of_all += worth / whole;
            if place < wording.in_heading {
                one.of_heading += worth / whole_heading;
            }
            one.weight += worth / rarest;
            one.terms.push((worth, place));
        }
    }
    Ok(evidence)
}

/// What the best record must reach for anything to be said. docs/measurements.md tells how they were chosen.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    score: f64,
    weight: f64,
}

impl Bar {
    pub const TASK: Self = Self {
        score: 0.16,
        weight: 0.0,
    };
    pub const TASK_WITH_THE_MODEL: Self = Self {
        score: 0.24,
        weight: 0.0,
    };
    /// Many a request is like "try again", all of whose words some record has.
    pub const REQUEST: Self = Self {
        score: 0.22,
        weight: 0.4,
    };

    /// The records to name, with their scores.
    pub fn passed_by(
        self,
        evidence: &HashMap<RecordId, Evidence>,
        closeness: &Closeness,
    ) -> HashMap<RecordId, f64> {
        let by_words = (evidence.iter()).map(|(id, one)| (*id, one.of_heading.max(one.of_all)));
        let mut scores: HashMap<_, _> = by_words.collect();
        for (id, close) in closeness {
            let score = scores.entry(*id).or_default();
            *score = fused(*score, *close);
        }
        let best = scores.values().copied().fold(0.0, f64::max);
        let heaviest = evidence.values().map(|one| one.weight).fold(0.0, f64::max);
        let is_passed = best >= self.score && heaviest >= self.weight;
        scores.retain(|_, score| is_passed && *score >= best * SHARE_OF_THE_BEST);
        scores
    }
}
