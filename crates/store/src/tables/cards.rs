//! Cards: as much of each task as readiness and rank need.
//!
//! Ranking reads a card for every open task, and fetching rows column by column would be most of
//! its time. So each task carries its card packed into words, and a query joins them into one row.

use std::iter::Peekable;
use std::str::SplitAsciiWhitespace;

use cleo_model::board::Card;
use cleo_model::task::Task;
use cleo_model::{Keyword, Numbered, Result, TaskId, Timestamp};

use super::tasks::statuses;
use crate::column::unreadable;
use crate::engine::Value;
use crate::filter::among;
use crate::transaction::Reader;

type Words<'a> = Peekable<SplitAsciiWhitespace<'a>>;

/// Stands for no parent, and for no lease.
const NONE: &str = "-";

pub(super) fn pack(task: &Task) -> String {
    let card = Card::from(task);
    let parent = card
        .parent
        .map_or(NONE.into(), |parent| parent.number().to_string());
    let lease = card
        .lease_expires_at
        .map_or(NONE.into(), |end| end.millis().to_string());
    let Card {
        kind,
        status,
        priority,
        ..
    } = card;
    // Padded, so that the index holds cards in the order of their ids and they need no sorting.
    format!(
        "{:07} {parent} {kind} {status} {priority} {} {lease}",
        card.id.number(),
        card.created_at.millis()
    )
}

fn unpack_card(words: &mut Words) -> Option<Card> {
    fn optional<T>(word: &str, read: impl Fn(&str) -> Option<T>) -> Option<Option<T>> {
        if word == NONE {
            Some(None)
        } else {
            read(word).map(Some)
        }
    }
    let id = |word: &str| word.parse().ok().map(TaskId::from_number);
    let time = |word: &str| word.parse().ok().map(Timestamp::from_millis);

    Some(Card {
        id: id(words.next()?)?,
        parent: optional(words.next()?, id)?,
        kind: Keyword::exactly(words.next()?)?,
        status: Keyword::exactly(words.next()?)?,
        priority: Keyword::exactly(words.next()?)?,
        created_at: time(words.next()?)?,
        lease_expires_at: optional(words.next()?, time)?,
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
        let mut cards = self.unpack(
            &format!("SELECT string_agg(card, ' ') FROM tasks WHERE {condition}"),
            unpack_card,
        )?;
        cards.sort_by_key(|card| card.id);
        Ok(cards)
    }

    /// The records in a query's one value, each of which `read` takes from its words.
    pub(super) fn unpack<T>(
        &self,
        sql: &str,
        read: impl Fn(&mut Words) -> Option<T>,
    ) -> Result<Vec<T>> {
        let mut records = Vec::new();
        self.engine.query(sql, &[], &mut |row| {
            if let Value::Text(text) = row.value(0)? {
                let mut words = text.split_ascii_whitespace().peekable();
                while words.peek().is_some() {
                    records.push(
                        read(&mut words)
                            .ok_or_else(|| unreadable("a task's card or dependency"))?,
                    );
                }
            }
            Ok(())
        })?;
        Ok(records)
    }
}
