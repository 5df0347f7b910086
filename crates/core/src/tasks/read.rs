//! Showing, listing and finding tasks.

use cleo_model::board::Card;
use cleo_model::cascade::Flag;
use cleo_model::evidence::{DecisionToRead, EvidenceBundle};
use cleo_model::origin::Original;
use cleo_model::task::{Note, Priority, Relation, Task, TaskStatus, TaskType};
use cleo_store::{Hit, Matching, SearchKind, TaskFilter};

use super::board::{self, Surroundings};
use super::hierarchy::{self, Progress};
use super::view::{OfTask, TaskSummary, TaskView, summaries, summaries_of};
use super::{ground, verify};
use crate::prelude::*;
use crate::remote::reconcile;
use crate::remote::status::{LinkView, Ties};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SHOW, &LIST, &FIND];

pub const SHOW: Operation<OfTask, TaskDetail> =
    Operation::query("tasks.show", Tier::Everyday, show)
        .glancing()
        .help("A task with its notes, what holds it up and the decisions that govern it")
        .example(r#"{"taskId":"T001"}"#);

pub const LIST: Operation<List, Page<TaskSummary>> =
    Operation::query("tasks.list", Tier::Everyday, list)
        .help("Tasks, filtered and paged")
        .example(r#"{"status":"in_progress"}"#);

pub const FIND: Operation<Find, Page<FoundTask>> =
    Operation::query("tasks.find", Tier::Everyday, find)
        .help("Search tasks' titles, labels, files, descriptions and notes; forgives typos")
        .example(r#"{"query":"login timeout"}"#);

params! {
    #[derive(Default)]
    pub struct List {
        pub status: Option<TaskStatus>,
        /// Only those that are not finished.
        #[serde(default)]
        pub open: bool,
        /// Only those that an ended decision has flagged.
        #[serde(default)]
        pub needs_review: bool,
        /// Leave out the epics that hold nothing but a decision and what was made from its draft.
        #[serde(default)]
        pub without_bare_epics: bool,
        pub parent: Option<TaskId>,
        #[serde(rename = "type")]
        pub kind: Option<TaskType>,
        pub priority: Option<Priority>,
        pub label: Option<String>,
        pub assignee: Option<String>,
        pub claimed_by: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Find {
        pub query: String,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct TaskDetail {
        #[serde(flatten)]
        pub view: TaskView,
        /// It can be claimed now.
        pub ready: bool,
        pub holds: Vec<String>,
        /// Its claim runs, and is another clone's.
        #[serde(skip)]
        pub is_held_elsewhere: bool,
        pub decisions: Vec<DecisionToRead>,
        pub flags: Vec<Flag>,
        /// Other projects' tasks and decisions that it, or a task above it, is linked to.
        pub remote_links: Vec<LinkView>,
        pub dependants: Vec<TaskId>,
        pub relations: Vec<Relation>,
        pub progress: Progress,
        pub notes: Vec<Note>,
        pub evidence: Option<EvidenceBundle>,
        /// Why its validated evidence no longer counts.
        pub stale: Option<String>,
        /// Its id and its other fields in the tool that it was imported from.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub original: Option<Original>,
    }

    pub struct FoundTask {
        #[serde(flatten)]
        pub task: TaskSummary,
        pub score: f64,
    }
}

fn show(cx: &Query, args: OfTask) -> Result<TaskDetail> {
    let (db, id) = (cx.db, args.task_id);
    db.read_ahead(|| {
        let task = db.task(id)?;
        let around = Surroundings::in_this_project(db, vec![Card::from(&task)])?;
        db.has_remote_links()?;
        evidence_of(db, &task)?;
        detail(db, task, around, &Ties::default()).map(drop)
    })?;

    let task = db.task(id)?;
    let card = Card::from(&task);
    let around = Surroundings::of(db, vec![card])?;
    let ties = Ties::of(db, &[card])?;
    let evidence = evidence_of(db, &task)?;
    let stale = match &evidence {
        Some(bundle) if task.status == TaskStatus::ApprovalPending => {
            verify::staleness_now(cx, &task, bundle)?
        }
        _ => None,
    };
    Ok(TaskDetail {
        evidence,
        stale,
        ..detail(db, task, around, &ties)?
    })
}

fn evidence_of(db: &Reader, task: &Task) -> Result<Option<EvidenceBundle>> {
    match task.governed || !task.checks.is_empty() {
        true => db.latest_evidence(task.id),
        false => Ok(None),
    }
}

/// All but its evidence.
fn detail(db: &Reader, task: Task, around: Surroundings, ties: &Ties) -> Result<TaskDetail> {
    let (id, card) = (task.id, Card::from(&task));
    Ok(TaskDetail {
        ready: around.board.is_ready(&card),
        holds: board::holds_in_words(&around.board, &card, task.claimed_by.as_deref()),
        is_held_elsewhere: task.holder(db.now()).is_some() && db.is_claimed_elsewhere(&task),
        decisions: ground::decisions_to_read(db, &task)?,
        remote_links: ties.views(id),
        dependants: db
            .dependencies_on(&[id])?
            .into_iter()
            .map(|(dependant, _)| dependant)
            .collect(),
        relations: db.relations(&[id])?,
        progress: hierarchy::progress(db, id)?,
        notes: db.notes(id)?,
        evidence: None,
        stale: None,
        original: db.original(task.uid)?,
        view: TaskView::new(task, around.dependencies_of(id), &around.flags, ties),
        flags: around.flags,
    })
}

pub(crate) fn list(cx: &Query, args: List) -> Result<Page<TaskSummary>> {
    if let Some(parent) = args.parent {
        cx.db.task(parent)?;
    }
    let window = window(args.limit, args.offset)?;
    let filter = TaskFilter {
        status: args.status,
        only_open: args.open,
        only_flagged: args.needs_review,
        without_bare_epics: args.without_bare_epics,
        parent: args.parent,
        kind: args.kind,
        priority: args.priority,
        label: args.label,
        assignee: args.assignee,
        claimed_by: args.claimed_by,
        spec: None,
    };
    if args.needs_review && cx.db.has_remote_links()? {
        let ids = with_those_flagged_elsewhere(cx.db, filter)?;
        return Page::cut(ids, window).convert(|ids| summaries_of(cx.db, &ids));
    }
    Page::found(cx.db.task_headings(&filter, window)?, window)
        .convert(|tasks| summaries(cx.db, tasks))
}

fn with_those_flagged_elsewhere(db: &Reader, filter: TaskFilter) -> Result<Vec<TaskId>> {
    let mut flagged = std::collections::HashSet::<_>::from_iter(db.task_ids(&filter)?);
    for ended in reconcile::unreconciled(db)? {
        flagged.extend(ended.tasks.iter().map(|task| task.id));
    }
    let mut ids = db.task_ids(&TaskFilter {
        only_flagged: false,
        ..filter
    })?;
    ids.retain(|id| flagged.contains(id));
    Ok(ids)
}

fn find(cx: &Query, args: Find) -> Result<Page<FoundTask>> {
    let window = window(args.limit, args.offset)?;
    let query = limits::text("query", &args.query)?;
    // A bare number is more often a port or an error code than a task.
    let named = query
        .parse()
        .ok()
        .filter(|_| query.trim().parse::<u32>().is_err());
    let (kind, matching) = (SearchKind::Task, Matching::EveryWordFirst);
    let hits: Page<Hit<TaskId>> = match named.filter(|id| cx.db.task(*id).is_ok()) {
        Some(named) => {
            let mut hits = cx.db.search(kind, &query, matching)?;
            Hit::put_first(&mut hits, named);
            Page::cut(hits, window)
        }
        None => {
            let mut best = cx.db.best_hits(kind, &query, matching, window.end())?;
            best.items = window.of(best.items).collect();
            Page::found(best, window)
        }
    };

    hits.convert(|hits| {
        let tasks = summaries_of(cx.db, &hits.iter().map(|hit| hit.id).collect::<Vec<_>>())?;
        Ok(tasks
            .into_iter()
            .zip(hits)
            .map(|(task, hit)| FoundTask {
                task,
                score: hit.score,
            })
            .collect())
    })
}
