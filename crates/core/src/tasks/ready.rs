//! The best of the ready work. The store keeps the order; here, only what may be held up is judged.

use std::collections::HashSet;

use cleo_model::board::{Candidate, Rank};
use cleo_store::{Found, TaskFilter};

use super::board::{self, Surroundings};
use crate::prelude::*;

/// To judge more tasks than this, the whole board is read sooner than the part around them.
const MOST_JUDGED_APART: usize = 2_000;

/// Best first, among the tasks below `epic` that have the label.
pub(crate) fn ranked(
    db: &Reader,
    epic: Option<TaskId>,
    label: Option<String>,
    window: Window,
) -> Result<Found<Rank>> {
    let (mut ranks, total) = match scope(db, epic, label)? {
        Some(ids) => {
            let ranks = judged(db, db.candidates_among(&ids)?)?;
            let total = ranks.len();
            (ranks, total)
        }
        None => {
            let mut doubtful = db.timed_candidates()?;
            let mut ids: HashSet<_> = doubtful.iter().map(|it| it.card.id).collect();
            let restrained = db.candidates_among(&board::restrained(db)?)?.into_iter();
            doubtful.extend(restrained.filter(|it| ids.insert(it.card.id)));

            let mut ranks = judged(db, doubtful)?;
            let total = db.count_candidates()? - ids.len() + ranks.len();
            ranks.extend(db.best_candidates(window.end(), &ids)?);
            (ranks, total)
        }
    };
    ranks.sort_unstable_by_key(Rank::order);
    Ok(Found {
        items: window.of(ranks).collect(),
        total,
    })
}

/// None for the whole project.
fn scope(db: &Reader, epic: Option<TaskId>, label: Option<String>) -> Result<Option<Vec<TaskId>>> {
    let below = |epic| db.with_descendants(vec![db.task(epic)?.id]);
    let below = epic.map(below).transpose()?;
    if label.is_none() {
        return Ok(below);
    }
    let mut labelled = db.task_ids(&TaskFilter {
        label,
        only_open: true,
        ..TaskFilter::default()
    })?;
    if let Some(below) = below {
        labelled.retain(|id| below.binary_search(id).is_ok());
    }
    Ok(Some(labelled))
}

fn judged(db: &Reader, mut candidates: Vec<Candidate>) -> Result<Vec<Rank>> {
    candidates.retain(|it| it.card.is_free(db.now()));
    let board = match candidates.len() {
        0 => return Ok(Vec::new()),
        1..=MOST_JUDGED_APART => {
            Surroundings::of(db, candidates.iter().map(|it| it.card).collect())?.board
        }
        _ => board::whole(db)?,
    };
    candidates.retain(|it| board.is_ready(&it.card));
    Ok(candidates.iter().map(|it| it.rank(db.now())).collect())
}
