//! The one ranking: words and meaning mixed, then what is current put before what it replaced.

use std::collections::{BTreeSet, HashMap};

use cleo_model::search::{RecordId, SearchKind, fused};
use cleo_store::{ByWords, Stale};

use crate::prelude::*;

/// Every text is somewhat close to every other, so a hit that shares no word has more to prove.
const LEAST_CLOSENESS_ALONE: f64 = 0.2;
const MOST_BY_MEANING_ALONE: usize = 50;

/// What is left of a score.
const WHEN_STALE: f64 = 0.8;
const WHEN_RETRACTED: f64 = 0.1;

pub struct Wanted<'a> {
    pub query: &'a str,
    pub kinds: &'a [SearchKind],
    /// The first and the last day, written `2030-01-31`.
    pub days: Option<[String; 2]>,
}

impl<'a> Wanted<'a> {
    pub fn of(kinds: &'a [SearchKind], query: &'a str) -> Self {
        Self {
            query,
            kinds,
            days: None,
        }
    }
}

/// The cosine to the query of each record that has vectors.
pub type Closeness = HashMap<RecordId, f64>;

pub struct Ranking {
    /// Best first.
    pub hits: Vec<Ranked>,
    /// The indexed terms that the query stood for, with their weights.
    pub terms: Vec<(String, f64)>,
}

pub struct Ranked {
    pub id: RecordId,
    /// From 0 to 1, and not relative to the other hits: projects can be merged by it.
    pub score: f64,
    pub is_stale: bool,
    pub successors: Vec<RecordId>,
}

/// With no `closeness`, by words alone.
pub fn rank(db: &Reader, wanted: &Wanted, closeness: &Closeness) -> Result<Ranking> {
    let dated = wanted.days.clone().map(|days| db.dated(wanted.kinds, days));
    let dated = dated.transpose()?;
    let is_wanted = |id: &RecordId| {
        wanted.kinds.contains(&id.kind) && dated.as_ref().is_none_or(|dated| dated.contains(id))
    };

    let ByWords { mut scores, terms } = db.by_words(wanted.kinds, wanted.query)?;
    scores.retain(|id, _| is_wanted(id));
    mix_in(&mut scores, closeness, &is_wanted);

    let stale = db.stale_records(wanted.kinds)?;
    put_successors_first(&mut scores, &stale, &is_wanted);
    if let Some(named) = named(db, wanted)?.filter(is_wanted) {
        scores.insert(named, 1.0);
    }

    let ranked = |(id, score): (RecordId, f64)| Ranked {
        id,
        // The engines differ in the last digits, which must not decide a tie.
        score: (score * 1e6).round() / 1e6,
        is_stale: stale.contains_key(&id),
        successors: current_successors(id, &stale),
    };
    let mut hits: Vec<_> = scores.into_iter().map(ranked).collect();
    let tie = |hit: &Ranked| (hit.is_stale, hit.id.kind, u32::MAX - hit.id.number);
    hits.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(tie(a).cmp(&tie(b))));
    Ok(Ranking { hits, terms })
}

type Scores = HashMap<RecordId, f64>;

/// A record that has no vectors yet keeps its score by words.
fn mix_in(scores: &mut Scores, closeness: &Closeness, is_wanted: &dyn Fn(&RecordId) -> bool) {
    let mut alone = Vec::new();
    for (id, close) in closeness {
        match scores.get_mut(id) {
            Some(score) => *score = fused(*score, *close),
            None if *close >= LEAST_CLOSENESS_ALONE && is_wanted(id) => {
                alone.push((*id, fused(0.0, *close)));
            }
            None => {}
        }
    }
    alone.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    scores.extend(alone.into_iter().take(MOST_BY_MEANING_ALONE));
}

/// A successor takes the score of what it replaced, even if it shares no word with the query.
fn put_successors_first(
    scores: &mut Scores,
    stale: &HashMap<RecordId, Stale>,
    is_wanted: &dyn Fn(&RecordId) -> bool,
) {
    for (id, Stale { is_retracted, .. }) in stale {
        let Some(&score) = scores.get(id) else {
            continue;
        };
        let left = if *is_retracted {
            WHEN_RETRACTED
        } else {
            WHEN_STALE
        };
        scores.insert(*id, score * left);

        for successor in current_successors(*id, stale).into_iter().filter(is_wanted) {
            let own = scores.entry(successor).or_default();
            *own = own.max(score);
        }
    }
}

/// The decisions that have not ended, best first, each with the one whose score it has:
/// itself, or one that it replaced.
pub(crate) fn holding_today(db: &Reader, scores: Scores) -> Result<Vec<(RecordId, RecordId)>> {
    if scores.is_empty() {
        return Ok(Vec::new());
    }
    let stale = db.stale_records(&[SearchKind::Decision])?;
    let mut best = Vec::from_iter(scores);
    best.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));

    let (mut holding, mut seen) = (Vec::new(), BTreeSet::new());
    for (matched, _) in best {
        let current = match stale.contains_key(&matched) {
            true => current_successors(matched, &stale),
            false => vec![matched],
        };
        let new = current.into_iter().filter(|id| seen.insert(*id));
        holding.extend(new.map(|id| (id, matched)));
    }
    Ok(holding)
}

/// However many steps later.
fn current_successors(id: RecordId, stale: &HashMap<RecordId, Stale>) -> Vec<RecordId> {
    let mut later = BTreeSet::new();
    let mut unvisited = Vec::from_iter(stale.get(&id));
    while let Some(record) = unvisited.pop() {
        let new = record.successors.iter().filter(|id| later.insert(**id));
        unvisited.extend(new.filter_map(|id| stale.get(id)));
    }
    later.retain(|id| !stale.contains_key(id));
    Vec::from_iter(later)
}

/// The record whose id is the whole query. A bare number names one only where one kind is wanted.
fn named(db: &Reader, wanted: &Wanted) -> Result<Option<RecordId>> {
    let kinds = wanted.kinds.iter();
    let ids = kinds.filter_map(|kind| RecordId::parse(*kind, wanted.query));
    Ok(match ids.collect::<Vec<_>>()[..] {
        [id] if !db.texts_of(id)?[0].is_empty() => Some(id),
        _ => None,
    })
}
