//! Cards: as much of each task as readiness and rank need.
//!
//! Ranking reads a card for every open task, and fetching rows column by column would be most of
//! its time. So each task carries its card packed into one word, and a query joins them into one row.

use cleo_model::board::Card;
use cleo_model::task::Task;
use cleo_model::{Keyword, Numbered, Result, TaskId, Timestamp};

use super::tasks::statuses;
use crate::column::unreadable;
use crate::engine::Value;
use crate::filter::among;
use crate::transaction::Reader;

const MINUTE_MILLIS: i64 = 60_000;
/// Added to the priority's digit.
const EPHEMERAL: u32 = 8;

/// Hexadecimal fields: id and parent (8 digits each, 0 for none); type, status and priority (1 each,
/// by their place in the enum); the minute of creation (8); then the end of the lease, if there is one.
pub(super) fn pack(task: &Task) -> String {
    let card = Card::from(task);
    format!(
        "{:08x}{:08x}{:x}{:x}{:x}{:08x}{}",
        card.id.number(),
        card.parent.map_or(0, TaskId::number),
        card.kind as u8,
        card.status as u8,
        card.priority as u32 + if card.ephemeral { EPHEMERAL } else { 0 },
        u32::try_from(card.created_at.millis() / MINUTE_MILLIS).unwrap_or(0),
        card.lease_expires_at
            .map(|end| format!("{:x}", end.millis()))
            .unwrap_or_default(),
    )
}

fn unpack(word: &str) -> Option<Card> {
    fn keyword<T: Keyword>(place: u32) -> Option<T> {
        T::ALL.get(place as usize).copied()
    }
    let field =
        |start: usize, width: usize| u32::from_str_radix(word.get(start..start + width)?, 16).ok();

    Some(Card {
        id: TaskId::from_number(field(0, 8)?),
        parent: Some(field(8, 8)?)
            .filter(|number| *number > 0)
            .map(TaskId::from_number),
        kind: keyword(field(16, 1)?)?,
        status: keyword(field(17, 1)?)?,
        priority: keyword(field(18, 1)? % EPHEMERAL)?,
        ephemeral: field(18, 1)? >= EPHEMERAL,
        created_at: Timestamp::from_millis(i64::from(field(19, 8)?) * MINUTE_MILLIS),
        lease_expires_at: match word.get(27..)? {
            "" => None,
            end => Some(Timestamp::from_millis(i64::from_str_radix(end, 16).ok()?)),
        },
    })
}

impl Reader<'_> {
    /// The tasks that something could still wait for.
    pub fn unsettled_cards(&self) -> Result<Vec<Card>> {
        self.cards_where(&format!(
            "status IN {}",
            statuses(|status| !status.meets_dependency())
        ))
    }

    pub fn cards(&self, ids: &[TaskId]) -> Result<Vec<Card>> {
        self.cards_among("id", ids)
    }

    pub fn child_cards(&self, parents: &[TaskId]) -> Result<Vec<Card>> {
        self.cards_among("parent_id", parents)
    }

    pub fn root_cards(&self) -> Result<Vec<Card>> {
        self.cards_where("parent_id IS NULL")
    }

    fn cards_among(&self, column: &str, ids: &[TaskId]) -> Result<Vec<Card>> {
        match ids {
            [] => Ok(Vec::new()),
            ids => self.cards_where(&format!("{column} IN {}", among(ids.iter().copied()))),
        }
    }

    /// In order.
    fn cards_where(&self, condition: &str) -> Result<Vec<Card>> {
        let sql = format!("SELECT string_agg(card, ' ') FROM tasks WHERE {condition}");
        let mut cards = Vec::new();
        self.engine.query(&sql, &[], &mut |row| {
            if let Value::Text(words) = row.value(0)? {
                for word in words.split(' ') {
                    cards.push(
                        unpack(word).ok_or_else(|| unreadable(format!("the card {word:.80}")))?,
                    );
                }
            }
            Ok(())
        })?;
        cards.sort_unstable_by_key(|card| card.id);
        Ok(cards)
    }
}

#[cfg(test)]
mod tests {
    use cleo_model::task::{Priority, TaskStatus, TaskType};

    use super::*;

    /// Stored cards hold these places, so a new variant must go last, or come with a migration.
    #[test]
    fn the_places_that_cards_store_do_not_move() {
        fn places<T: Keyword>() -> String {
            assert!(T::ALL.len() <= 16);
            T::ALL
                .iter()
                .map(|word| word.as_str())
                .collect::<Vec<_>>()
                .join(" ")
        }
        assert!(places::<TaskType>().starts_with("epic task subtask bug discovery"));
        assert!(places::<Priority>().starts_with("critical high medium low"));
        assert!(places::<TaskStatus>().starts_with(
            "draft sized ready in_progress verification_pending verified approval_pending done \
             blocked aborted:needs-discovery failed superseded cancelled"
        ));
    }
}
