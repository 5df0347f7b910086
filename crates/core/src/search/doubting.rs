//! Ranking down the memories whose cited code or decision no longer stands.

use cleo_model::search::RecordId;

use super::Ranked;
use crate::citations;
use crate::prelude::*;

/// Checking reads files, so only the best hits are moved. Any hit that is shown is marked.
const MOST_CHECKED: usize = 50;
const WHEN_DOUBTFUL: f64 = 0.5;

pub(super) fn rank_down(cx: &Query, hits: &mut [Ranked]) -> Result<()> {
    let mut has_moved = false;
    for hit in hits.iter_mut().take(MOST_CHECKED) {
        if !doubts(cx, hit.id)?.is_empty() {
            hit.score *= WHEN_DOUBTFUL;
            has_moved = true;
        }
    }
    if has_moved {
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
    Ok(())
}

pub(super) fn doubts(cx: &Query, id: RecordId) -> Result<Vec<String>> {
    let Some(id) = id.as_memory() else {
        return Ok(Vec::new());
    };
    let memory = cx.db.memories_among(&[id])?.pop();
    let current = memory.filter(|memory| memory.is_current());
    current.map_or(Ok(Vec::new()), |memory| citations::doubts(cx, &memory))
}
