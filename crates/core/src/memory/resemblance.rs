//! Which earlier decisions are on a proposal's subject, by the rare words that they share with it
//! and by what it gives up.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::LazyLock;

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::search::FEWEST_RECORDS;
use cleo_model::terms;

use super::giving_up;
use super::wording::{Words, stems};
use crate::prelude::*;

/// How rare a word is, is judged by the newest accepted decisions and by those compared.
const SAMPLE: u32 = 100;
const MOST_BYTES: usize = 20_000;
const TITLE_WEIGHT: u32 = 3;
const MOST_NAMED: usize = 3;

/// Of three cosines and two shares of an earlier title. docs/measurements.md tells how they were chosen.
const SAME_SUBJECT: f64 = 1.2;
const WEIGHT_OF_A_MENTION: f64 = 0.5;

/// A sentence with one of these tends to name what is being given up.
static OF_CHANGE: LazyLock<Words> = LazyLock::new(|| {
    stems(
        "replace replacement instead longer remove removal deprecate deprecation retire decommission \
         migrate migration switch abandon drop revisit revert reverse stop away previously currently \
         obsolete discontinue",
    )
});

type Vector<'a> = BTreeMap<&'a str, f64>;
type Counts = BTreeMap<String, u32>;

struct Wording {
    title: Counts,
    /// With the summary.
    gist: Counts,
    whole: Counts,
    chosen: Words,
}

/// A batch of proposals, or the inbox, compares each decision many times.
#[derive(Default)]
struct Read {
    wordings: RefCell<HashMap<Uid, Rc<Wording>>>,
    sample: RefCell<Option<Vec<Uid>>>,
}

impl Wording {
    fn of(decision: &Decision) -> Self {
        let mut title = Counts::new();
        count(&mut title, telling(&decision.title), TITLE_WEIGHT);
        let mut gist = title.clone();
        count(&mut gist, telling(&decision.summary), 1);
        let mut whole = gist.clone();
        count(&mut whole, telling(&decision.content), 1);
        Self {
            title,
            gist,
            whole,
            chosen: giving_up::chosen(&decision.title),
        }
    }

    /// The sum of its three vectors, so that a short text scores no higher than a long one.
    fn profile(&self, rarity: &impl Fn(&str) -> f64) -> Vector<'_> {
        let mut profile = Vector::new();
        for counts in [&self.title, &self.gist, &self.whole] {
            for (term, weight) in vector(counts, rarity) {
                *profile.entry(term).or_default() += weight;
            }
        }
        unit(profile)
    }

    /// How much of what its title chooses is `named`, from 0 to 1.
    fn share(&self, named: impl Fn(&str) -> bool, rarity: &impl Fn(&str) -> f64) -> f64 {
        let (mut part, mut whole) = (0.0, f64::MIN_POSITIVE);
        for term in &self.chosen {
            whole += rarity(term);
            part += if named(term) { rarity(term) } else { 0.0 };
        }
        part / whole
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES)]
}

fn telling(text: &str) -> Vec<String> {
    let mut terms = terms::without_stop_words(start_of(text));
    terms.retain(|term| term.parse::<u64>().is_err());
    terms
}

fn count(counts: &mut Counts, terms: Vec<String>, weight: u32) {
    for term in terms {
        *counts.entry(term).or_default() += weight;
    }
}

/// The words of the sentences in which a proposal speaks of a change.
fn words_of_change(proposal: &Decision) -> Counts {
    let mut counts = Counts::new();
    let sentences = giving_up::sentences(start_of(&proposal.content));
    for sentence in sentences.iter().chain([&proposal.title]) {
        let terms = telling(sentence);
        if terms.iter().any(|term| OF_CHANGE.contains(term)) {
            count(&mut counts, terms, 1);
        }
    }
    counts
}

/// TF-IDF, with the length 1.
fn vector<'a>(counts: &'a Counts, rarity: &impl Fn(&str) -> f64) -> Vector<'a> {
    let weight = |(term, count): (&'a String, &u32)| {
        (term.as_str(), (1.0 + f64::from(*count).ln()) * rarity(term))
    };
    unit(counts.iter().map(weight).collect())
}

fn cosine(one: &Vector, other: &Vector) -> f64 {
    let products = (one.iter()).filter_map(|(term, weight)| Some(other.get(*term)? * weight));
    products.sum()
}

fn unit(mut vector: Vector) -> Vector {
    let length = vector.values().map(|part| part * part).sum::<f64>().sqrt();
    vector.values_mut().for_each(|part| *part /= length);
    vector
}

/// Those of the accepted `candidates` that are on its subject, the closest first.
pub(super) fn on_same_subject(
    db: &Reader,
    proposal: &Decision,
    candidates: &[Decision],
) -> Result<Vec<DecisionId>> {
    let accepted = candidates
        .iter()
        .filter(|one| one.status == DecisionStatus::Accepted);
    let accepted: Vec<_> = accepted.collect();
    // A decision that is being ratified was weighed against the rest when it was made.
    if accepted.is_empty() || proposal.status != DecisionStatus::Proposed {
        return Ok(Vec::new());
    }
    let own = Rc::new(Wording::of(proposal));
    let mut corpus = corpus(db, &accepted)?;
    corpus.insert(proposal.uid, Rc::clone(&own));

    let mut having = HashMap::<&str, f64>::new();
    for term in corpus.values().flat_map(|wording| wording.whole.keys()) {
        *having.entry(term.as_str()).or_default() += 1.0;
    }
    let rarity = |term: &str| {
        let having = having.get(term).copied().unwrap_or_default();
        ((corpus.len().max(FEWEST_RECORDS) as f64 + 1.0) / (having + 0.5)).ln()
    };

    let given_up = giving_up::given_up(&format!(
        "{}. {}",
        proposal.title,
        start_of(&proposal.summary)
    ));
    let changing = words_of_change(proposal);
    let (profile, whole) = (own.profile(&rarity), vector(&own.whole, &rarity));
    let changing = vector(&changing, &rarity);
    let score = |decision: &&Decision| {
        let earlier = corpus.get(&decision.uid)?;
        let (theirs, title) = (earlier.profile(&rarity), vector(&earlier.title, &rarity));
        let score = cosine(&profile, &theirs)
            + cosine(&changing, &theirs)
            + cosine(&title, &whole)
            + WEIGHT_OF_A_MENTION * earlier.share(|term| own.whole.contains_key(term), &rarity)
            + earlier.share(|term| given_up.contains(term), &rarity);
        (score >= SAME_SUBJECT).then_some((score, decision.id))
    };
    let mut scores = Vec::from_iter(accepted.iter().filter_map(score));
    scores.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    Ok(scores.iter().take(MOST_NAMED).map(|(_, id)| *id).collect())
}

fn corpus(db: &Reader, compared: &[&Decision]) -> Result<HashMap<Uid, Rc<Wording>>> {
    let read = db.memo::<Read>();
    let (mut wordings, mut sample) = (read.wordings.borrow_mut(), read.sample.borrow_mut());
    let mut note = |decision: &Decision| {
        let wording = || Rc::new(Wording::of(decision));
        wordings.entry(decision.uid).or_insert_with(wording);
        decision.uid
    };
    if sample.is_none() {
        let newest = db.latest_decisions(DecisionStatus::Accepted, SAMPLE)?.items;
        *sample = Some(newest.iter().map(&mut note).collect());
    }
    let compared: Vec<_> = compared.iter().map(|decision| note(decision)).collect();
    let uids = sample.iter().flatten().chain(&compared);
    Ok(uids
        .filter_map(|uid| Some((*uid, Rc::clone(wordings.get(uid)?))))
        .collect())
}
