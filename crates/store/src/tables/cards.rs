//! Cards: as much of each task as readiness and rank need.
//!
//! A plan reads a card for every open task, and fetching rows column by column would be most of
//! its time. So each task carries its card packed into one word, and a query joins them into one row.

use cleo_model::board::Card;
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{Date, Error, Keyword, Numbered, Result, TaskId, Timestamp, limits};

use super::tasks::statuses;
use crate::column::{Column, from_text, number_in, params, unreadable};
use crate::engine::Value;
use crate::filter::{among, numbers};
use crate::transaction::Reader;

const MINUTE_MILLIS: i64 = 60_000;
/// Added to the priority's digit.
const EPHEMERAL: u64 = 8;
/// Before the lease.
const FIXED_DIGITS: usize = 27;

/// Hexadecimal fields: id and parent (8 digits each, 0 for none); type, status and priority (1 each,
/// by their place in the enum); the minute of creation (8); then the end of the lease, if there is one;
/// then a dash and `not_before`, if there is one.
fn pack(card: &Card) -> String {
    format!(
        "{:08x}{:08x}{:x}{:x}{:x}{:08x}{}{}",
        card.id.number(),
        card.parent.map_or(0, TaskId::number),
        card.kind as u8,
        card.status as u8,
        card.priority as u64 + if card.ephemeral { EPHEMERAL } else { 0 },
        u32::try_from(card.created_at.millis() / MINUTE_MILLIS).unwrap_or(0),
        card.lease_expires_at
            .map(|end| format!("{:x}", end.millis()))
            .unwrap_or_default(),
        card.not_before
            .map(|date| format!("-{:x}", date.0.millis()))
            .unwrap_or_default(),
    )
}

pub(super) fn of_task(task: &Task) -> String {
    pack(&task.into())
}

fn unpack(word: &[u8]) -> Option<Card> {
    fn keyword<T: Keyword>(place: u64) -> Option<T> {
        T::ALL.get(place as usize).copied()
    }
    let (fixed, rest) = word.split_first_chunk::<FIXED_DIGITS>()?;
    let mut instants = rest.splitn(2, |sign| *sign == b'-');
    let mut next_instant = || match instants.next() {
        None | Some([]) => Some(None),
        Some(digits) => Some(Some(Timestamp::from_millis(number_in(digits, 16)? as i64))),
    };
    let field = |start: usize, width: usize| number_in(&fixed[start..start + width], 16);
    let task = |start| Some(TaskId::from_number(field(start, 8)? as u32));
    let priority = field(18, 1)?;

    Some(Card {
        id: task(0)?,
        parent: Some(task(8)?).filter(|parent| parent.number() > 0),
        kind: keyword(field(16, 1)?)?,
        status: keyword(field(17, 1)?)?,
        priority: keyword(priority % EPHEMERAL)?,
        ephemeral: priority >= EPHEMERAL,
        created_at: Timestamp::from_millis(field(19, 8)? as i64 * MINUTE_MILLIS),
        lease_expires_at: next_instant()?,
        not_before: next_instant()?.map(Date),
    })
}

/// No card is shorter than its fixed part, so the search for its end begins there.
fn each_word(mut words: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let space = (FIXED_DIGITS..words.len()).find(|at| words[*at] == b' ');
        let word = words.split_off(..space.unwrap_or(words.len()))?;
        words.split_off_first();
        Some(word).filter(|word| !word.is_empty())
    })
}

fn unreadable_card(word: &[u8]) -> Error {
    unreadable(format!("the card {:.80}", String::from_utf8_lossy(word)))
}

impl Column for Card {
    fn to_value(&self) -> Value<'_> {
        Value::Text(pack(self).into())
    }

    fn from_value(value: Value) -> Result<Self> {
        from_text(value, |word| unpack(word.as_bytes()))
    }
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
        match ids {
            [] => Ok(Vec::new()),
            ids => self.cards_where(&format!("number IN {}", numbers(ids))),
        }
    }

    pub fn child_cards(&self, parents: &[TaskId]) -> Result<Vec<Card>> {
        match parents {
            [] => Ok(Vec::new()),
            ids => self.cards_where(&format!("parent_id IN {}", among(ids))),
        }
    }

    pub(crate) fn some_open_children(&self, parent: TaskId, most: usize) -> Result<Vec<Card>> {
        self.some_open("tasks WHERE parent_id = ?1", parent, most)
    }

    pub(crate) fn some_open_dependants(&self, on: TaskId, most: usize) -> Result<Vec<Card>> {
        let from = "task_dependencies JOIN tasks ON id = task_id WHERE depends_on_id = ?1";
        self.some_open(from, on, most)
    }

    /// With `NOT IN`, no engine starts from the index of statuses.
    fn some_open(&self, from: &str, id: TaskId, most: usize) -> Result<Vec<Card>> {
        let closed = statuses(TaskStatus::is_terminal);
        let sql = format!("SELECT card FROM {from} AND status NOT IN {closed} LIMIT {most}");
        self.column(&sql, params![id])
    }

    pub fn root_cards(&self) -> Result<Vec<Card>> {
        self.cards_where("parent_id IS NULL")
    }

    pub fn open_bug_cards(&self) -> Result<Vec<Card>> {
        let open = statuses(|status| !status.is_terminal());
        self.cards_where(&format!("type = 'bug' AND status IN {open}"))
    }

    /// In order.
    pub fn with_ancestors(&self, mut cards: Vec<Card>) -> Result<Vec<Card>> {
        let parents = |cards: &[Card]| {
            let mut parents = Vec::from_iter(cards.iter().filter_map(|card| card.parent));
            parents.dedup();
            parents
        };
        let mut wanted = parents(&cards);
        cards.sort_unstable_by_key(|card| card.id);
        for _ in 0..=limits::HIERARCHY_DEPTH {
            wanted.retain(|id| cards.binary_search_by_key(id, |card| card.id).is_err());
            wanted.sort_unstable();
            wanted.dedup();
            let found = self.cards(&wanted)?;
            if found.is_empty() {
                break;
            }
            wanted = parents(&found);
            cards.extend(found);
            cards.sort_unstable_by_key(|card| card.id);
        }
        Ok(cards)
    }

    /// In order.
    pub fn with_descendants(&self, mut ids: Vec<TaskId>) -> Result<Vec<TaskId>> {
        let mut searched = 0;
        for _ in 0..limits::HIERARCHY_DEPTH {
            let children = self.child_cards(&ids[searched..])?;
            searched = ids.len();
            ids.extend(children.iter().map(|card| card.id));
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// In order.
    fn cards_where(&self, condition: &str) -> Result<Vec<Card>> {
        let sql = format!("SELECT string_agg(card, ' ') FROM tasks WHERE {condition}");
        let mut cards = Vec::new();
        self.engine.query(&sql, &[], &mut |row| {
            if let Value::Text(words) = row.value(0)? {
                cards.reserve(words.len() / FIXED_DIGITS);
                for word in each_word(words.as_bytes()) {
                    cards.push(unpack(word).ok_or_else(|| unreadable_card(word))?);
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
    use cleo_model::task::{Priority, TaskType};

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
