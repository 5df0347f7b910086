//! Which earlier decisions are on a proposal's subject, by the rare words that they share with it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::terms;

use crate::prelude::*;

/// How rare a word is, is judged by the newest accepted decisions and by those compared.
const SAMPLE: u32 = 100;
const MOST_BYTES: usize = 20_000;
const TITLE_WEIGHT: u32 = 3;
const MOST_NAMED: usize = 3;

/// A decision must stand out by this much, after half of what the next few score is taken off.
/// On logs that it was chosen on, one ADR in twelve then has such a neighbour.
const STANDS_OUT: f64 = 0.33;
const NEXT_FEW: std::ops::Range<usize> = 2..6;

type Vector<'a> = BTreeMap<&'a str, f64>;
type Counts = BTreeMap<String, u32>;

/// The words of the title; with the summary; and with the whole text.
struct Wording([Counts; 3]);

/// A batch of proposals, or the inbox, compares each decision many times.
#[derive(Default)]
struct Read {
    wordings: RefCell<HashMap<Uid, Rc<Wording>>>,
    sample: RefCell<Option<Vec<Uid>>>,
}

impl Wording {
    fn of(decision: &Decision) -> Self {
        let add = |counts: &mut Counts, text: &str, weight| {
            let text = &text[..text.floor_char_boundary(MOST_BYTES)];
            let telling = terms::without_stop_words(text).into_iter();
            for term in telling.filter(|term| term.parse::<u64>().is_err()) {
                *counts.entry(term).or_default() += weight;
            }
        };
        let mut title = Counts::new();
        add(&mut title, &decision.title, TITLE_WEIGHT);
        let mut gist = title.clone();
        add(&mut gist, &decision.summary, 1);
        let mut whole = gist.clone();
        add(&mut whole, &decision.content, 1);
        Self([title, gist, whole])
    }

    fn terms(&self) -> impl Iterator<Item = &str> {
        self.0[2].keys().map(String::as_str)
    }

    /// The sum of its three TF-IDF vectors. Each has the length 1, and so has the sum, so that
    /// a short proposal scores no higher than a long one.
    fn profile<'a>(&'a self, rarity: &impl Fn(&str) -> f64) -> Vector<'a> {
        let mut profile = Vector::new();
        for counts in &self.0 {
            let weight = |(term, count): (&'a String, &u32)| {
                (term.as_str(), (1.0 + f64::from(*count).ln()) * rarity(term))
            };
            for (term, weight) in unit(counts.iter().map(weight).collect()) {
                *profile.entry(term).or_default() += weight;
            }
        }
        unit(profile)
    }
}

fn unit(mut vector: Vector) -> Vector {
    let length = vector.values().map(|part| part * part).sum::<f64>().sqrt();
    vector.values_mut().for_each(|part| *part /= length);
    vector
}

/// Those of the accepted `candidates` that stand out, the closest first.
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
    for term in corpus.values().flat_map(|wording| wording.terms()) {
        *having.entry(term).or_default() += 1.0;
    }
    let rarity = |term: &str| {
        let having = having.get(term).copied().unwrap_or_default();
        ((corpus.len() as f64 + 1.0) / (having + 0.5)).ln()
    };

    let own = own.profile(&rarity);
    let mut scores = Vec::new();
    for decision in accepted {
        let theirs = corpus.get(&decision.uid).map(|one| one.profile(&rarity));
        let shared = theirs.into_iter().flatten();
        let score = shared.filter_map(|(term, weight)| Some(own.get(term)? * weight));
        scores.push((score.sum::<f64>(), decision.id));
    }
    scores.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));

    let next_few = scores.iter().take(NEXT_FEW.end).skip(NEXT_FEW.start);
    let background = next_few.map(|(score, _)| score).sum::<f64>() / NEXT_FEW.len() as f64;
    scores.retain(|(score, _)| score - background / 2.0 >= STANDS_OUT);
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
