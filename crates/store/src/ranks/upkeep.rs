//! Keeping `task_ranks` in step: a change is noted as it is written, and the tasks that it reaches are ranked again.

use std::collections::{BTreeMap, BTreeSet};

use cleo_model::board::{Board, Candidate, Card, MOST_LEVERAGE, Restraints};
use cleo_model::task::{Dependency, Task, TaskStatus};
use cleo_model::{Numbered, Result, TaskId, Timestamp};

use crate::column::{get, params};
use crate::engine::Value;
use crate::filter::numbers;
use crate::table::record_of;
use crate::transaction::{Reader, Writer};

/// When changes reach more tasks than this, reading all open ones is quicker than finding those.
const MOST_REACHED: usize = 2_000;

const PUT: &str = "
    INSERT INTO task_ranks (number, weight, created_minute, unblocks, timed_until) VALUES (?1, ?2, ?3, ?4, ?5)
    ON CONFLICT (number) DO UPDATE SET weight = ?2, created_minute = ?3, unblocks = ?4, timed_until = ?5";

type Ids = BTreeSet<TaskId>;

/// Where the changes since the last ranking began.
#[derive(Clone, Default)]
pub(crate) struct Unranked {
    /// Their own cards changed.
    changed: Ids,
    /// They, and all below them, may have gained or lost a hold.
    held: Ids,
    /// They began or ceased to meet a dependency.
    met: Ids,
    /// What waits for them, or for the tasks that they wait for, may have changed.
    awaited: Ids,
}

pub(crate) fn follow_task(db: &Writer, before: Option<Card>, after: Option<Card>) {
    let own = |card: Card| {
        let standing = (card.kind, card.status, card.priority, card.ephemeral);
        (standing, card.parent, card.created_at, card.not_before)
    };
    let Some(id) = before.or(after).map(|card| card.id) else {
        return;
    };
    if before.map(own) == after.map(own) {
        return;
    }

    let mut unranked = db.unranked.borrow_mut();
    unranked.changed.insert(id);
    let parents = [before, after].map(|card| card?.parent);
    if parents[0] != parents[1] {
        unranked.awaited.extend(parents.into_iter().flatten());
    }
    // The dependencies and children of a task that comes or goes have changes of their own.
    let Some((old, new)) = before.zip(after) else {
        return;
    };
    let inherited = |it: Card| (it.status == TaskStatus::Blocked, it.parent, it.not_before);
    if inherited(old) != inherited(new) {
        unranked.held.insert(id);
    }
    if old.status.meets_dependency() != new.status.meets_dependency() {
        unranked.met.insert(id);
    }
    if old.status.is_terminal() != new.status.is_terminal() {
        unranked.awaited.insert(id);
    }
}

pub(crate) fn follow_dependency(
    db: &Writer,
    before: Option<&[Value]>,
    after: Option<&[Value]>,
) -> Result<()> {
    for row in before.into_iter().chain(after) {
        let dependency = record_of::<Dependency>(row)?;
        let mut unranked = db.unranked.borrow_mut();
        unranked.held.insert(dependency.task_id);
        unranked.awaited.insert(dependency.depends_on_id);
    }
    Ok(())
}

#[derive(PartialEq)]
struct Row {
    weight: i64,
    created_minute: i64,
    unblocks: u32,
    /// 0 if no date holds it up. A lease moves with every heartbeat, so it counts as endless.
    timed_until: i64,
}

/// By number, the rows to be written, and None for those to be deleted.
type Corrections = Vec<(u32, Option<Row>)>;

impl Row {
    /// `above` has what it waits for, and `below` what waits for it.
    fn of(card: &Card, above: &Board, below: &Board) -> Option<(TaskId, Self)> {
        let until = above.held_until(card)?.millis();
        let unblocks = below.waiting_on(card.id, MOST_LEVERAGE).len();
        let row = Self {
            weight: Candidate {
                card: *card,
                unblocks,
            }
            .weight(),
            created_minute: card.created_at.millis().max(0) / 60_000,
            unblocks: unblocks as u32,
            timed_until: if card.status.is_leased() {
                i64::MAX
            } else {
                until
            },
        };
        Some((card.id, row))
    }
}

/// At the earliest time, every date still lies ahead.
fn bare_board(cards: Vec<Card>, dependencies: Vec<(TaskId, TaskId)>) -> Board {
    let earliest = Timestamp::from_millis(0);
    Board::new(cards, dependencies, Restraints::default(), earliest)
}

fn ids_of(cards: &[Card]) -> Vec<TaskId> {
    cards.iter().map(|card| card.id).collect()
}

impl Reader<'_> {
    /// Only a writer has anything to catch up on.
    pub(crate) fn catch_up_ranks(&self) -> Result<()> {
        let unranked = self.unranked.take();
        let of_few = || {
            let reached = self.reached_by(unranked.clone())?;
            reached.map(|ids| self.corrections_among(&ids)).transpose()
        };
        self.read_ahead(|| of_few().map(drop))?;
        self.correct(of_few()?.map_or_else(|| self.all_corrections(), Ok)?)
    }

    /// From the records and not their stored cards, so that a store with a damaged card can be copied.
    pub(crate) fn rank_all(&self) -> Result<()> {
        self.unranked.take();
        let mut cards = Vec::new();
        self.each(|task: Task| {
            cards.push(Card::from(&task));
            Ok(())
        })?;
        self.correct(self.corrections_for(cards)?)
    }

    /// How many tasks are not ranked as their records say.
    pub fn count_misranked(&self) -> Result<usize> {
        self.catch_up_ranks()?;
        Ok(self.all_corrections()?.len())
    }

    fn all_corrections(&self) -> Result<Corrections> {
        self.corrections_for(self.with_ancestors(self.unsettled_cards()?)?)
    }

    fn corrections_for(&self, cards: Vec<Card>) -> Result<Corrections> {
        let board = bare_board(cards, self.all_dependencies()?);
        let rows = board
            .cards()
            .filter_map(|card| Row::of(card, &board, &board));
        self.corrections_where("TRUE", rows)
    }

    fn corrections_among(&self, ids: &[TaskId]) -> Result<Corrections> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut own = self.cards(ids)?;
        own.retain(Card::may_be_offered);

        let mut cards = self.with_ancestors(own.clone())?;
        let dependencies = self.dependencies_of(&ids_of(&cards))?;
        cards.extend(self.cards(&Vec::from_iter(dependencies.iter().map(|(_, on)| *on)))?);
        let above = bare_board(cards, dependencies);
        own.retain(|card| above.held_until(card).is_some());

        let below = self.board_of_those_waiting_for(&own)?;
        let rows = own.iter().filter_map(|card| Row::of(card, &above, &below));
        self.corrections_where(&format!("number IN {}", numbers(ids)), rows)
    }

    /// As many of them as count towards a rank.
    fn board_of_those_waiting_for(&self, roots: &[Card]) -> Result<Board> {
        let (mut cards, mut roots) = (roots.to_vec(), ids_of(roots));
        let (mut dependencies, mut asked) = (Vec::new(), Ids::new());
        let mut next = Ids::from_iter(roots.clone());
        // A task's own children do not wait for it, but those of a waiting task do.
        let mut are_waiting = false;
        loop {
            for &id in &next {
                let dependants = self.some_open_dependants(id, MOST_LEVERAGE)?;
                dependencies.extend(dependants.iter().map(|card| (card.id, id)));
                cards.extend(dependants);
                if are_waiting {
                    cards.extend(self.some_open_children(id, MOST_LEVERAGE)?);
                }
            }
            asked.append(&mut next);
            are_waiting = true;

            let board = bare_board(cards.clone(), dependencies.clone());
            roots.retain(|root| {
                let mut waiting = board.waiting_on(*root, MOST_LEVERAGE);
                let has_room = waiting.len() < MOST_LEVERAGE;
                waiting.retain(|id| has_room && !asked.contains(id));
                next.extend(&waiting);
                !waiting.is_empty()
            });
            if next.is_empty() {
                return Ok(board);
            }
        }
    }

    /// The tasks whose rows may have changed, or None if they are many.
    fn reached_by(&self, unranked: Unranked) -> Result<Option<Vec<TaskId>>> {
        let Unranked {
            changed: mut reached,
            mut held,
            met,
            awaited,
        } = unranked;
        if reached.len() + held.len() + awaited.len() > MOST_REACHED {
            return Ok(None);
        }
        let dependants = self.dependencies_on(&Vec::from_iter(met))?;
        held.extend(dependants.into_iter().map(|(task, _)| task));
        reached.extend(self.with_descendants(Vec::from_iter(held))?);

        // A task that is further away has as many waiting for it as count, whatever changed.
        let (mut level, mut upstream) = (Vec::from_iter(awaited.clone()), awaited);
        let mut cards = self.cards(&level)?;
        for _ in 0..MOST_LEVERAGE {
            let awaited = self.dependencies_of(&level)?.into_iter().map(|(_, on)| on);
            let above = awaited.chain(cards.iter().filter_map(|card| card.parent));
            cards = self.cards(&Vec::from_iter(above.filter(|id| !upstream.contains(id))))?;
            cards.retain(|card| !card.status.is_terminal());
            level = ids_of(&cards);
            upstream.extend(&level);
            if level.is_empty() || upstream.len() > MOST_REACHED {
                break;
            }
        }
        reached.extend(upstream);
        Ok((reached.len() <= MOST_REACHED).then(|| Vec::from_iter(reached)))
    }

    /// What makes these the only rows that meet the condition.
    fn corrections_where(
        &self,
        condition: &str,
        rows: impl Iterator<Item = (TaskId, Row)>,
    ) -> Result<Corrections> {
        let sql = format!(
            "SELECT number, weight, created_minute, unblocks, timed_until FROM task_ranks WHERE {condition}"
        );
        let mut stored = BTreeMap::from_iter(self.rows(&sql, &[], |row| {
            let stored = Row {
                weight: get(row, 1)?,
                created_minute: get(row, 2)?,
                unblocks: get(row, 3)?,
                timed_until: get(row, 4)?,
            };
            Ok((get::<u32>(row, 0)?, stored))
        })?);
        let rows = rows.map(|(id, row)| (id.number(), Some(row)));
        let mut wrong = Vec::from_iter(rows.filter(|(number, row)| stored.remove(number) != *row));
        wrong.extend(stored.into_keys().map(|number| (number, None)));
        Ok(wrong)
    }

    fn correct(&self, corrections: Corrections) -> Result<()> {
        corrections
            .into_iter()
            .try_for_each(|(number, row)| match row {
                Some(it) => self.send(
                    PUT,
                    params![
                        number,
                        it.weight,
                        it.created_minute,
                        it.unblocks,
                        it.timed_until
                    ],
                ),
                None => self.send("DELETE FROM task_ranks WHERE number = ?1", params![number]),
            })
    }
}
