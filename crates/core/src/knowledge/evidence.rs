//! How strongly the words of a task or a request point to each record, and when that is worth saying.

use std::collections::HashMap;
use std::sync::LazyLock;

use cleo_model::search::{FEWEST_RECORDS, RecordId, SearchKind, fused, rarity};
use cleo_model::terms;

use crate::memory::wording::{Words, stems};
use crate::prelude::*;
use crate::search::Closeness;

const MOST_TERMS: usize = 20;
const MOST_TERMS_NAMED: usize = 4;
const MOST_TITLES_READ: usize = 10;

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

/// These steer a conversation. A request of nothing else is on no subject, unless a title has them all.
static OF_TALK: LazyLock<Words> = LazyLock::new(|| {
    stems(
        "yes yeah yep ok okay sure please thanks sorry hello hi good great nice fine perfect better \
         wrong right again try continue proceed carry start stop wait hold finish done repeat undo \
         skip pick ahead back over now then later before after already yet maybe really actually \
         instead too more less same another rest left next last previous first second third thing step \
         option approach time work fail problem result look see sound seem think know understand \
         agree disagree mind never don't doesn't didn't isn't can't that's it's let's say tell ask \
         mean explain give take move check example detail",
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

    /// "Try again" is on no subject, but "use REST" is on that of a record with REST in its title.
    pub fn without_talk(
        &self,
        db: &Reader,
        scores: HashMap<RecordId, f64>,
    ) -> Result<HashMap<RecordId, f64>> {
        if !self.terms.iter().all(|term| OF_TALK.contains(term)) {
            return Ok(scores);
        }
        let mut best = Vec::from_iter(scores);
        best.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        let mut kept = HashMap::new();
        for (id, score) in best.into_iter().take(MOST_TITLES_READ) {
            let title = stems(&db.texts_of(id)?[0]);
            if self.terms.iter().all(|term| title.contains(term)) {
                kept.insert(id, score);
            }
        }
        Ok(kept)
    }

    /// The most telling words that a record shares, as they were typed.
    pub fn shared_with(&self, evidence: &Evidence, id: RecordId) -> Option<String> {
        let own = evidence.shared.iter().filter(|one| one.id == id);
        let mut shared = Vec::from_iter(own.map(|one| (one.worth, one.place)));
        if shared.is_empty() {
            return None;
        }
        shared.sort_by(|a, b| b.0.total_cmp(&a.0));
        let spelled = shared.into_iter().take(MOST_TERMS_NAMED).map(|(_, place)| {
            let term = self.terms[place].as_str();
            let mut words = self.text.split(|sign: char| !sign.is_alphanumeric());
            let word = words.find(|word| terms::of(word) == [term]);
            word.unwrap_or(term).to_lowercase()
        });
        Some(joined(spelled))
    }
}

/// A term of the wording that a record has.
struct Shared {
    id: RecordId,
    place: usize,
    worth: f64,
}

/// One list, since a common word is in thousands of records, of which only a few are named.
#[derive(Default)]
pub(super) struct Evidence {
    /// By record.
    shared: Vec<Shared>,
    /// For each record, its share of what the heading could score, or of what all the words could,
    /// if that is more. A long description would drown the heading.
    scores: Vec<(RecordId, f64)>,
    /// The highest score itself, where 1 is the most that one word can be worth.
    heaviest: f64,
}

/// BM25 as in a search, but with no guessing at typos: a word that no record has counts against all.
pub(super) fn weigh(db: &Reader, kinds: &[SearchKind], wording: &Wording) -> Result<Evidence> {
    let mut evidence = Evidence::default();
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
        let shared = having.into_iter().map(|(id, strength)| Shared {
            id,
            place,
            worth: weights[place] * strength,
        });
        evidence.shared.extend(shared);
    }
    evidence.shared.sort_by_key(|one| one.id);

    for own in evidence.shared.chunk_by(|one, other| one.id == other.id) {
        let in_heading = own.iter().filter(|one| one.place < wording.in_heading);
        let of_heading: f64 = in_heading.map(|one| one.worth / whole_heading).sum();
        let worth: f64 = own.iter().map(|one| one.worth).sum();
        evidence
            .scores
            .push((own[0].id, of_heading.max(worth / whole)));
        evidence.heaviest = evidence.heaviest.max(worth / rarest);
    }
    Ok(evidence)
}

/// What the best record must reach for anything to be said. docs/measurements.md tells how they were chosen.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    score: f64,
    weight: f64,
    pub may_be_talk: bool,
}

impl Bar {
    pub const TASK: Self = Self {
        score: 0.16,
        weight: 0.0,
        may_be_talk: false,
    };
    pub const TASK_WITH_THE_MODEL: Self = Self {
        score: 0.24,
        weight: 0.0,
        may_be_talk: false,
    };
    /// Many a request is like "try again", all of whose words some record has.
    pub const REQUEST: Self = Self {
        score: 0.22,
        weight: 0.4,
        may_be_talk: true,
    };

    /// The records to name, with their scores.
    pub fn passed_by(self, evidence: &Evidence, closeness: &Closeness) -> HashMap<RecordId, f64> {
        let mut by_meaning = closeness.clone();
        let mut scores = evidence.scores.clone();
        if !by_meaning.is_empty() {
            for (id, score) in &mut scores {
                *score = (by_meaning.remove(id)).map_or(*score, |close| fused(*score, close));
            }
            scores.extend(
                by_meaning
                    .into_iter()
                    .map(|(id, close)| (id, fused(0.0, close))),
            );
        }
        let best = scores.iter().map(|(_, score)| *score).fold(0.0, f64::max);
        let is_passed = best >= self.score && evidence.heaviest >= self.weight;
        scores.retain(|(_, score)| is_passed && *score >= best * SHARE_OF_THE_BEST);
        HashMap::from_iter(scores)
    }
}
