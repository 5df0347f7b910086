//! `task_ranks`: the tasks that no other task holds up, in order, so that the best are found without reading all.
//!
//! The clock, decisions and other projects can hold up any of them. The caller judges that.

#[cfg(test)]
mod tests;
mod upkeep;

use std::collections::HashSet;

use cleo_model::board::{Candidate, Card, MOST_FOR_AGE, Rank};
use cleo_model::{Result, TaskId};
pub(crate) use upkeep::{Unranked, follow_dependency, follow_task};

use crate::column::{get, params};
use crate::engine::Value;
use crate::filter::numbers;
use crate::transaction::Reader;

/// Among those of one weight, the older is never the worse.
const OF_THE_NEXT_WEIGHT: &str = "
    weight = (SELECT MAX(weight) FROM task_ranks WHERE weight < ?1)
    ORDER BY created_minute, task_ranks.number LIMIT ?2";

impl Reader<'_> {
    pub fn count_candidates(&self) -> Result<usize> {
        self.catch_up_ranks()?;
        let count = self.value::<u32>("SELECT COUNT(*) FROM task_ranks", &[])?;
        Ok(count.unwrap_or(0) as usize)
    }

    /// Those that a lease or a date may hold up.
    pub fn timed_candidates(&self) -> Result<Vec<Candidate>> {
        let now = self.now().millis();
        self.candidates_where("timed_until > 0 AND timed_until > ?1", params![now])
    }

    pub fn candidates_among(&self, ids: &[TaskId]) -> Result<Vec<Candidate>> {
        match ids {
            [] => Ok(Vec::new()),
            ids => self.candidates_where(&format!("task_ranks.number IN {}", numbers(ids)), &[]),
        }
    }

    /// In no order, some among which are the best `most` of those that are not left out.
    pub fn best_candidates(&self, most: usize, left_out: &HashSet<TaskId>) -> Result<Vec<Rank>> {
        let limit = u32::try_from(most.saturating_add(left_out.len())).unwrap_or(u32::MAX);
        let (mut ranks, mut above) = (Vec::new(), i64::MAX);
        loop {
            let found = self.candidates_where(OF_THE_NEXT_WEIGHT, params![above, limit])?;
            let Some(weight) = found.first().map(Candidate::weight) else {
                return Ok(ranks);
            };
            let kept = found.iter().filter(|it| !left_out.contains(&it.card.id));
            ranks.extend(kept.map(|candidate| candidate.rank(self.now())));

            let beyond_reach = |rank: &&Rank| rank.score >= weight + MOST_FOR_AGE;
            if ranks.iter().filter(beyond_reach).count() >= most {
                return Ok(ranks);
            }
            above = weight;
        }
    }

    fn candidates_where(&self, condition: &str, params: &[Value]) -> Result<Vec<Candidate>> {
        self.catch_up_ranks()?;
        let sql = format!(
            "SELECT card, unblocks FROM task_ranks
             JOIN tasks ON tasks.number = task_ranks.number WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(Candidate {
                card: get::<Card>(row, 0)?,
                unblocks: get::<u32>(row, 1)? as usize,
            })
        })
    }
}
