//! What to work on.

use cleo_model::board::Rank;
use cleo_model::task::TaskType;

use super::blockers::{self, Blocker};
use super::hierarchy::{self, Progress};
use super::view::{TaskSummary, summaries_of};
use super::{board, ready};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&NEXT, &PLAN];

pub const NEXT: Operation<Next, Page<Offer>> = Operation::query("tasks.next", Tier::Everyday, next)
    .help("Ready work, best first, with the reason for each rank")
    .example(r#"{"limit":3}"#);

pub const PLAN: Operation<PlanOf, Plan> = Operation::query("tasks.plan", Tier::Lifecycle, plan)
    .help(
        "Epics with their completion, ready work by leverage, blocker chains, and bugs by severity",
    );

params! {
    pub struct Next {
        /// Only work below this task.
        pub epic_id: Option<TaskId>,
        pub label: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct PlanOf {
        /// How many to show in each part; 10 unless given.
        pub limit: Option<u32>,
    }
}

results! {
    pub struct Offer {
        #[serde(flatten)]
        pub task: TaskSummary,
        pub score: i64,
        /// The tasks that wait for it, directly or further down.
        pub unblocks: usize,
        pub reasons: Vec<String>,
    }

    pub struct Plan {
        pub epics: Page<EpicProgress>,
        pub ready: Page<Offer>,
        pub blockers: Page<Blocker>,
        pub bugs: Page<TaskSummary>,
    }

    pub struct EpicProgress {
        #[serde(flatten)]
        pub epic: TaskSummary,
        pub progress: Progress,
    }
}

/// Ready work within the scope, best first.
pub(crate) fn offers(
    db: &Reader,
    epic: Option<TaskId>,
    label: Option<String>,
    window: Window,
) -> Result<Page<Offer>> {
    let ranks = ready::ranked(db, epic, label, window)?;
    described(db, Page::found(ranks, window))
}

fn described(db: &Reader, ranks: Page<Rank>) -> Result<Page<Offer>> {
    ranks.convert(|ranks| {
        let tasks = summaries_of(db, &ranks.iter().map(|rank| rank.id).collect::<Vec<_>>())?;
        let offer = |(task, rank): (_, Rank)| Offer {
            task,
            score: rank.score,
            unblocks: rank.unblocks,
            reasons: rank.reasons(),
        };
        Ok(tasks.into_iter().zip(ranks).map(offer).collect())
    })
}

/// Open bugs, the most severe first.
pub(crate) fn bugs(db: &Reader, window: Window) -> Result<Page<TaskSummary>> {
    let mut bugs = db.open_bug_cards()?;
    bugs.sort_by_key(|card| card.priority);
    Page::cut(bugs.iter().map(|card| card.id).collect(), window)
        .convert(|ids| summaries_of(db, &ids))
}

fn next(cx: &Query, args: Next) -> Result<Page<Offer>> {
    let window = window(args.limit, args.offset)?;
    let offered = offers(cx.db, args.epic_id, args.label, window)?;
    if offered.items.is_empty() {
        cx.await_news();
    }
    Ok(offered)
}

fn plan(cx: &Query, args: PlanOf) -> Result<Plan> {
    let (db, window) = (cx.db, window(args.limit.or(Some(10)), None)?);
    let board = board::whole(db)?;

    let epics = board
        .open_cards()
        .filter(|card| card.kind == TaskType::Epic)
        .map(|card| card.id);
    let epics = Page::cut(epics.collect(), window).convert(|ids| {
        let with_progress = |epic: TaskSummary| {
            Ok(EpicProgress {
                progress: hierarchy::progress(db, epic.id)?,
                epic,
            })
        };
        summaries_of(db, &ids)?
            .into_iter()
            .map(with_progress)
            .collect()
    })?;
    let mut by_leverage = board.ranked();
    by_leverage.sort_by_key(|rank| std::cmp::Reverse(rank.unblocks));

    Ok(Plan {
        epics,
        ready: described(db, Page::cut(by_leverage, window))?,
        blockers: blockers::of_project(db, &board, window)?,
        bugs: bugs(db, window)?,
    })
}
