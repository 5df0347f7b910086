//! A record's history in order, and how long tasks like it took.

use cleo_core::prelude::*;
use cleo_model::Keyword;
use cleo_model::board::Card;
use cleo_model::journal::{Audited, Entity, Entry};
use cleo_model::likeness::Method;
use cleo_model::likeness::durations::{FEWEST, Range, Since};
use cleo_model::task::{Task, TaskStatus, TaskType};
use cleo_store::JournalFilter;

use super::alike::{Subject, Wanted, tasks_like};
use super::target::RecordId;

/// Below this score two tasks share little more than a common word.
const LEAST_SCORE: f64 = 0.1;
const MOST_COMPARED: usize = 100;
const DETAIL_BYTES: usize = 200;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&TIMELINE];

pub const TIMELINE: Operation<TimelineOf, Timeline> =
    Operation::query("reason.timeline", Tier::Lifecycle, timeline)
        .help("A record's history in order; for a task, how long similar finished tasks took")
        .example(r#"{"target":"T002"}"#);

params! {
    pub struct TimelineOf {
        /// A task, a specification or a decision.
        #[serde(alias = "taskId", alias = "decisionId")]
        pub target: RecordId,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Timeline {
        pub id: RecordId,
        pub title: String,
        /// Oldest first.
        pub history: Page<Moment>,
        /// Only for a task.
        pub durations: Option<Durations>,
    }

    #[derive(PartialEq)]
    pub struct Moment {
        pub at: Timestamp,
        pub event: String,
        pub by: Option<String>,
        pub detail: String,
    }

    pub struct Durations {
        /// How many similar finished tasks there are to go by.
        pub count: usize,
        /// How many a range takes.
        pub needed: usize,
        /// None if there are too few.
        pub range: Option<Range>,
    }
}

/// What is worth telling of a journal entry's details.
#[derive(Default, Deserialize)]
struct Details {
    from: Option<String>,
    to: Option<String>,
    decision: Option<String>,
    successor: Option<String>,
    reason: Option<String>,
}

impl From<Entry> for Moment {
    fn from(entry: Entry) -> Self {
        let details: Details = serde_json::from_str(&entry.details).unwrap_or_default();
        let change = (details.from.zip(details.to)).map(|(from, to)| format!("{from} → {to}"));
        let parts = [change, details.decision, details.successor, details.reason];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        Self {
            at: entry.created_at,
            event: entry.event_type,
            by: entry.agent,
            detail: clipped(&parts.join(": "), DETAIL_BYTES),
        }
    }
}

fn timeline(cx: &Query, args: TimelineOf) -> Result<Timeline> {
    let (db, window) = (cx.db, window(args.limit, args.offset)?);
    let (title, mut history, durations) = match args.target {
        RecordId::Task(id) => {
            let task = db.task(id)?;
            let (history, durations) = (of_task(db, &task)?, durations_like(db, &task)?);
            (task.title, history, Some(durations))
        }
        RecordId::Spec(id) => {
            let spec = db.spec(id)?;
            (spec.title.clone(), journaled(db, &spec)?, None)
        }
        RecordId::Decision(id) => {
            let decision = db.decision(id)?;
            (decision.title.clone(), journaled(db, &decision)?, None)
        }
    };
    history.sort_by_key(|moment| moment.at);
    // An import journals a task once for itself and once for its links.
    history.dedup();
    Ok(Timeline {
        id: args.target,
        title,
        history: Page::cut(history, window),
        durations,
    })
}

/// Its own entries, and those of the flags on it.
fn journaled(db: &Reader, record: &impl Audited) -> Result<Vec<Moment>> {
    let flags = JournalFilter {
        entity_type: Some(Entity::Flag.to_string()),
        entity_id: Some(record.label()),
        ..JournalFilter::default()
    };
    let flags = db.journal(&flags, Window::ALL)?.items.into_iter().rev();
    let entries = db.history_of(record)?.into_iter().chain(flags);
    Ok(entries.map(Moment::from).collect())
}

fn of_task(db: &Reader, task: &Task) -> Result<Vec<Moment>> {
    let mut history = journaled(db, task)?;
    history.retain(|moment| moment.event != Event::TaskNoted.as_str());

    // A task from another tracker has its times, but no entries from then.
    let own_times = [
        (Event::TaskCreated, Some(task.created_at)),
        (Event::TaskCompleted, task.completed_at),
    ];
    for (event, at) in own_times {
        if !history.iter().any(|moment| moment.event == event.as_str()) {
            history.extend(at.map(|at| Moment {
                at,
                event: event.to_string(),
                by: None,
                detail: String::new(),
            }));
        }
    }

    history.extend(db.notes(task.id)?.into_iter().map(|note| Moment {
        at: note.created_at,
        event: Event::TaskNoted.to_string(),
        by: Some(note.author),
        detail: clipped(&note.text, DETAIL_BYTES),
    }));
    Ok(history)
}

/// Epics are compared with epics, and other work with other work.
pub fn durations_like(db: &Reader, task: &Task) -> Result<Durations> {
    let is_comparable = |card: &Card| {
        card.status == TaskStatus::Done
            && (card.kind == TaskType::Epic) == (task.kind == TaskType::Epic)
    };
    let wanted = Wanted {
        method: Method::Auto,
        most: MOST_COMPARED,
        among: &is_comparable,
    };
    let found = tasks_like(db, Subject::Task(task), wanted)?.into_iter();
    let tasks: Vec<_> = found
        .filter(|alike| alike.score >= LEAST_SCORE)
        .map(|alike| alike.task)
        .collect();

    let range = Range::of(&tasks);
    let timed = (tasks.iter()).filter(|task| Since::Created.duration_of(task).is_some());
    Ok(Durations {
        count: (range.as_ref()).map_or(timed.count(), |range| range.tasks.len()),
        needed: FEWEST,
        range,
    })
}
