//! Reserving numbers through the log, so that a short id names one record in every clone.

use cleo_model::decision::Decision;
use cleo_model::manifest::ManifestEntry;
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::session::Session;
use cleo_model::sharing::{FIRST_OFFLINE_NUMBER, NumberBlock};
use cleo_model::spec::Spec;
use cleo_model::task::Task;
use cleo_store::{Changeset, Record, Unreserved, Writer};

use crate::prelude::*;

/// How many numbers a clone holds ahead, once it has made a record of that kind; tasks from its
/// first push. People read a gap between ADRs as a missing one, so each of those is reserved when it is needed.
const AHEAD: [(&str, u32); 8] = [
    (Task::TABLE, 20),
    (Decision::TABLE, 0),
    (Spec::TABLE, 2),
    (ManifestEntry::TABLE, 6),
    (Session::TABLE, 6),
    (SmallDecision::TABLE, 6),
    (Pattern::TABLE, 6),
    (Learning::TABLE, 10),
];

const OFFLINE_BLOCK: u32 = 100;

/// Adds the changes that meet the shortages, and that fill up what runs low. They count only once pushed.
pub(super) fn plan(db: &Reader, shortages: &[Unreserved], set: &mut Changeset) -> Result<()> {
    let holder = db.number_holder()?;
    for (kind, ahead) in AHEAD {
        let own = db.own_blocks(kind)?;
        let mut free = Vec::new();
        for block in own.iter().filter(|block| !block.is_offline()) {
            let left = (block.last + 1).saturating_sub(db.next_in(block)?);
            free.extend((left > 0).then_some((block, left)));
        }
        let left: u32 = free.iter().map(|(_, left)| left).sum();
        let shortage = shortages.iter().find(|shortage| shortage.kind == kind);
        let runs_low = left < ahead / 2 && (kind == Task::TABLE || !own.is_empty());
        if shortage.is_none() && !runs_low {
            continue;
        }

        let next = db.highest_number(kind)? + 1;
        let wanted = shortage
            .map(|it| it.lowest)
            .filter(|it| *it < FIRST_OFFLINE_NUMBER);
        let first = next.max(wanted.unwrap_or(0));
        let last = first + ahead + shortage.map_or(0, |it| it.count) - 1;
        if last >= FIRST_OFFLINE_NUMBER {
            continue;
        }
        // A clone that works alone so leaves no gaps.
        let extended = own.iter().find(|block| block.last + 1 == first);
        for block in own.iter().filter(|block| Some(*block) != extended) {
            // Some calls count on from the first number that they get, so they need one block.
            if shortage.is_some() || !free.iter().any(|(free, _)| *free == block) {
                set.add(Some(block), given_up(db, block)?.as_ref())?;
            }
        }
        let block = NumberBlock {
            kind: kind.to_owned(),
            first: extended.map_or(first, |block| block.first),
            last,
            holder: holder.clone(),
        };
        set.add(extended, Some(&block))?;
    }
    Ok(())
}

/// What stays of a block that this clone has no more use for.
fn given_up(db: &Reader, block: &NumberBlock) -> Result<Option<NumberBlock>> {
    let private = db.private_numbers(&block.kind)?;
    let is_needed = private.into_iter().any(|number| block.has(number));
    Ok(is_needed.then(|| NumberBlock {
        holder: NumberBlock::NOBODY.into(),
        ..block.clone()
    }))
}

/// No other clone sees a private memory, so only a block keeps them from giving out its number.
pub(super) fn cover_private(db: &Writer) -> Result<()> {
    for (kind, _) in AHEAD {
        for number in db.private_numbers(kind)? {
            if db.holder_of(kind, number, number)?.is_none() {
                db.insert(&NumberBlock {
                    kind: kind.to_owned(),
                    first: number,
                    last: number,
                    holder: NumberBlock::NOBODY.into(),
                })?;
            }
        }
    }
    Ok(())
}

/// Two clones that do so at once meet with a chance of one in nine million.
pub(super) fn take_offline(cx: &Mutation, shortages: &[Unreserved]) -> Result<()> {
    cx.db.set_operation("admin.share.reserve");
    for Unreserved { kind, count, .. } in shortages {
        let size = count
            + if *kind == Decision::TABLE {
                0
            } else {
                OFFLINE_BLOCK - 1
            };
        let room = (limits::HIGHEST_NUMBER - FIRST_OFFLINE_NUMBER - size) / OFFLINE_BLOCK;
        let random = || FIRST_OFFLINE_NUMBER + fastrand::u32(..room) * OFFLINE_BLOCK;
        let mut first = random();
        for _ in 0..10 {
            if cx.db.holder_of(kind, first, first + size - 1)?.is_some() {
                first = random();
            }
        }
        for block in cx.db.own_blocks(kind)? {
            match given_up(cx.db, &block)? {
                Some(kept) => cx.db.put(&kept)?,
                None => cx.db.delete(&block)?,
            }
        }
        cx.db.insert(&NumberBlock {
            kind: (*kind).to_owned(),
            first,
            last: first + size - 1,
            holder: cx.db.number_holder()?,
        })?;
    }
    Ok(())
}
