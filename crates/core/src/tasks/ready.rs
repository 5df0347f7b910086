//! The best of the ready work. The store keeps the order; here, only what may be held up is judged.

use std::collections::HashSet;

use cleo_model::board::Rank;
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
    let scope = scope(db, epic, label)?;
    let held = held(db)?;
    let (mut ranks, total) = match scope {
        Some(ids) => {
            let mut ready = db.candidates_among(&ids)?;
            ready.retain(|it| !held.contains(&it.card.id));
            let ranks = ready.iter().map(|it| it.rank(db.now()));
            (ranks.collect(), ready.len())
        }
        None => (
            db.best_candidates(window.end(), &held)?,
            db.count_candidates()?.saturating_sub(held.len()),
        ),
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

/// The candidates that are not ready now.
fn held(db: &Reader) -> Result<HashSet<TaskId>> {
    let mut doubtful = db.timed_candidates()?;
    doubtful.extend(db.candidates_among(&board::restrained(db)?)?);
    let cards = doubtful.iter().map(|it| it.card);
    let mut held = HashSet::from_iter(cards.clone().map(|card| card.id));

    let free = Vec::from_iter(cards.filter(|card| card.is_free(db.now())));
    let board = match free.len() {
        0 => return Ok(held),
        1..=MOST_JUDGED_APART => Surroundings::of(db, free.clone())?.board,
        _ => board::whole(db)?,
    };
    for ready in free.iter().filter(|card| board.is_ready(card)) {
        held.remove(&ready.id);
    }
    Ok(held)
}
