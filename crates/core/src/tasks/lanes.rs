//! Tasks by how they stand, as a board shows them. "Ready" is what `cleo next` would offer.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cleo_model::board::{Board, Card, Hold};
use cleo_model::keyword;
use cleo_model::task::{Priority, TaskStatus, TaskType};
use cleo_store::{JournalFilter, TaskFilter};

use super::view::{TaskSummary, summaries};
use super::{board, hierarchy};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LANES];

pub const LANES: Operation<Wanted, Lanes> = Operation::query("tasks.board", Tier::Rare, lanes)
    .help("Tasks by how they stand, the latest change first")
    .example(r#"{"lane":"waiting"}"#);

keyword! {
    Lane, "lane" {
        Draft = "draft",
        Ready = "ready",
        Waiting = "waiting",
        Paused = "paused",
        Blocked = "blocked",
        InProgress = "in_progress",
        ApprovalPending = "approval_pending",
        Open = "open",
        Done = "done",
        GivenUp = "given_up",
    }
}

params! {
    #[derive(Default)]
    pub struct Wanted {
        pub lane: Option<Lane>,
        /// Only tasks below this one, however deep.
        pub under: Option<TaskId>,
        #[serde(default)]
        pub needs_review: bool,
        #[serde(rename = "type")]
        pub kind: Option<TaskType>,
        pub priority: Option<Priority>,
        pub label: Option<String>,
        pub assignee: Option<String>,
        pub claimed_by: Option<String>,
        /// For each lane.
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Lanes {
        /// Without the empty ones.
        pub lanes: BTreeMap<Lane, Page<OnBoard>>,
        /// The values that the filters can take.
        pub labels: BTreeSet<String>,
        pub assignees: BTreeSet<String>,
        pub agents: BTreeSet<String>,
    }

    pub struct OnBoard {
        #[serde(flatten)]
        pub task: TaskSummary,
        /// Its id in the tool that it was imported from.
        pub old_id: Option<String>,
        /// Why it is blocked or was given up.
        pub reason: Option<String>,
        /// Whose claim is live, or who did the work that is finished.
        pub worker: Option<String>,
        pub updated_at: Timestamp,
    }
}

fn lanes(cx: &Query, args: Wanted) -> Result<Lanes> {
    let (db, window) = (cx.db, window(args.limit, args.offset)?);
    let mut tasks = db.tasks_by_activity(&TaskFilter {
        only_flagged: args.needs_review,
        without_bare_epics: args.kind.is_none(),
        kind: args.kind,
        priority: args.priority,
        label: args.label,
        assignee: args.assignee,
        claimed_by: args.claimed_by,
        ..TaskFilter::default()
    })?;
    if let Some(top) = args.under {
        let below = hierarchy::generations(db, &[db.task(top)?.id])?;
        let below: HashSet<_> = below.iter().flatten().map(|card| card.id).collect();
        tasks.retain(|(id, _)| below.contains(id));
    }

    let board = board::whole(db)?;
    let cards: HashMap<_, _> = db
        .unsettled_cards()?
        .into_iter()
        .map(|card| (card.id, card))
        .collect();
    let mut ids = BTreeMap::<_, Vec<_>>::new();
    for (id, status) in tasks {
        let lane = lane_of(&board, cards.get(&id), status);
        if args.lane.is_none_or(|wanted| wanted == lane) {
            ids.entry(lane).or_default().push(id);
        }
    }

    let mut lanes = BTreeMap::new();
    for (lane, ids) in ids {
        lanes.insert(
            lane,
            Page::cut(ids, window).convert(|ids| on_board(db, &ids))?,
        );
    }
    let (assignees, agents): (Vec<_>, Vec<_>) = db.names_on_tasks()?.into_iter().unzip();
    Ok(Lanes {
        lanes,
        labels: db.labels_in_use()?,
        assignees: assignees.into_iter().flatten().collect(),
        agents: agents.into_iter().flatten().collect(),
    })
}

fn lane_of(board: &Board, card: Option<&Card>, status: TaskStatus) -> Lane {
    use TaskStatus::*;
    let Some(card) = card.filter(|_| !status.is_terminal()) else {
        return if status == Done {
            Lane::Done
        } else {
            Lane::GivenUp
        };
    };
    let holds = board.holds(card.id);
    match status {
        _ if board.is_ready(card) => Lane::Ready,
        _ if holds.iter().any(Hold::is_pause) => Lane::Paused,
        Blocked | Aborted => Lane::Blocked,
        Draft | Sized => Lane::Draft,
        Verified | ApprovalPending => Lane::ApprovalPending,
        _ if card.kind == TaskType::Epic || status == Ready && holds.is_empty() => Lane::Open,
        _ if status == Ready || board.is_abandoned(card) => Lane::Waiting,
        _ => Lane::InProgress,
    }
}

fn on_board(db: &Reader, ids: &[TaskId]) -> Result<Vec<OnBoard>> {
    let tasks = db.tasks_among(ids)?;
    let mut shown = Vec::new();
    for (summary, task) in summaries(db, tasks.clone())?.into_iter().zip(tasks) {
        let worker = match task.status {
            TaskStatus::Done => finisher(db, task.id, task.needs_proof())?,
            TaskStatus::ApprovalPending => task.claimed_by.clone(),
            _ => task.holder(db.now()).map(str::to_owned),
        };
        shown.push(OnBoard {
            task: summary,
            old_id: db.original(task.uid)?.and_then(|original| original.old_id),
            reason: task.reason,
            worker,
            updated_at: task.updated_at,
        });
    }
    Ok(shown)
}

/// A governed task is completed by its approver, but was done by whoever had it verified.
fn finisher(db: &Reader, task: TaskId, is_governed: bool) -> Result<Option<String>> {
    let event = if is_governed {
        Event::TaskMoved
    } else {
        Event::TaskCompleted
    };
    let filter = JournalFilter {
        event_type: Some(event.to_string()),
        entity_id: Some(task.to_string()),
        ..JournalFilter::default()
    };
    let last = db.journal(&filter, Window::first(1))?.items.pop();
    Ok(last.and_then(|entry| entry.agent))
}
