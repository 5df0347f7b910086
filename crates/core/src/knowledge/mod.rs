//! What an agent is told unasked, about a task or a path. The claim, the briefing, the grounding
//! bundle, a run's prompt, `cleo context` and the hooks all take it from here.

mod evidence;
mod likely;
mod paths;

use std::collections::HashMap;

use cleo_model::actor::Actor;
use cleo_model::evidence::DecisionToRead;
use cleo_model::knowledge::{Item, Topic};
use cleo_model::search::SearchKind;
use cleo_model::task::{Task, TaskStatus};
pub use paths::{OfPaths, of_paths};

use crate::calling::notify;
use crate::citations;
use crate::memory::applying::{self, Applicable, Applying, Why};
use crate::prelude::*;
use crate::search::{self, Closeness};
use crate::tasks::{ground, hierarchy};
use evidence::{Bar, Wording};

/// Of each topic. Checking a memory reads the files that it cites.
const MOST_ITEMS: usize = 50;
const MOST_CLOSING_NOTES: usize = 10;
const MOST_FOR_A_REQUEST: usize = 3;

#[derive(Default)]
pub struct Knowledge {
    /// Those that the task is linked to, or that govern its files.
    pub decisions: Vec<DecisionToRead>,
    /// By topic, and the most telling first.
    pub items: Vec<Item>,
    rules: usize,
    memories: usize,
}

impl Knowledge {
    pub fn on(&self, topic: Topic) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.topic == topic)
    }

    /// With those that are not among `items`.
    pub fn count(&self, topic: Topic) -> usize {
        match topic {
            Topic::Rule => self.rules,
            Topic::Memory => self.memories,
            _ => self.on(topic).count(),
        }
    }
}

pub fn of_task(cx: &Query, task: &Task) -> Result<Knowledge> {
    assemble(cx, task, applying::to_task(cx, task)?, &Closeness::new())
}

/// The same for a caller that holds the write lock, which it gives up while git is asked.
pub fn of_task_in_write(cx: &Mutation, task: &Task) -> Result<Knowledge> {
    assemble(cx, task, looked_ahead(cx, task)?, &Closeness::new())
}

/// With the model too, where that is turned on. It runs while the store is unlocked.
pub fn of_task_by_meaning(cx: &Mutation, task: &Task) -> Result<Knowledge> {
    let closeness = search::decisions_close_to(cx, &task.title)?;
    assemble(cx, task, looked_ahead(cx, task)?, &closeness)
}

/// A few decisions and memories that a user's request makes likely, by its words alone.
pub fn of_request(cx: &Query, request: &str) -> Result<Vec<Item>> {
    let (heading, rest) = request.trim().split_once('\n').unwrap_or((request, ""));
    let wording = Wording::of(heading, rest);
    let mut items = likely::by_words(cx.db, &wording, Bar::REQUEST, &[], &Closeness::new())?;
    items.truncate(MOST_FOR_A_REQUEST);

    let kinds = [
        SearchKind::SmallDecision,
        SearchKind::Pattern,
        SearchKind::Learning,
    ];
    let evidence = evidence::weigh(cx.db, &kinds, &wording)?;
    let passed = Bar::REQUEST.passed_by(&evidence, &Closeness::new());
    let mut best = Vec::from_iter(wording.without_talk(cx.db, passed)?);
    best.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    let ids = best
        .iter()
        .take(MOST_ITEMS)
        .filter_map(|(id, _)| id.as_memory());
    let mut memories = applying::load(cx.db, ids.map(|id| (id, Why::Request)).collect())?;
    memories.truncate(MOST_FOR_A_REQUEST);
    items.extend(checked(cx, &memories)?);
    Ok(items)
}

fn looked_ahead(cx: &Mutation, task: &Task) -> Result<Applying> {
    let renamed = applying::perhaps_renamed(cx, &task.files)?;
    citations::look_ahead(cx, renamed.iter().map(|(_, one)| &one.memory))?;
    let applying = applying::to_task(cx, task)?;
    let groups = [&applying.rules, &applying.others].into_iter();
    let shown = groups.flat_map(|group| group.iter().take(MOST_ITEMS));
    citations::look_ahead(cx, shown.map(|one| &one.memory))?;
    Ok(applying)
}

fn assemble(
    cx: &Query,
    task: &Task,
    applying: Applying,
    closeness: &Closeness,
) -> Result<Knowledge> {
    let decisions = ground::decisions_to_read(cx.db, task)?;
    let linked: Vec<_> = decisions.iter().map(|decision| decision.id).collect();

    let mut items = likely::decisions(cx, task, &linked, closeness)?;
    items.extend(checked(cx, &applying.rules)?);
    items.extend(checked(cx, &applying.others)?);
    items.extend(closing_notes(cx.db, task)?);
    notify(|observer| {
        observer
            .failures_like(cx, task)
            .map(|found| items.extend(found))
    })?;
    Ok(Knowledge {
        decisions,
        items,
        rules: applying.rules.len(),
        memories: applying.others.len(),
    })
}

/// The first of these memories, with the doubtful ones moved to the end.
pub(crate) fn checked(cx: &Query, memories: &[Applicable]) -> Result<Vec<Item>> {
    let items = memories.iter().take(MOST_ITEMS).map(|one| one.item(cx));
    let mut items = items.collect::<Result<Vec<_>>>()?;
    items.sort_by_key(|item| !item.doubts.is_empty());
    Ok(items)
}

/// How each finished task ended that this one, or one above it, waited for. The latest come first.
fn closing_notes(db: &Reader, task: &Task) -> Result<Vec<Item>> {
    let lineage = hierarchy::lineage(db, task)?;
    let needed = db.dependencies_of(&Vec::from_iter(lineage.iter().map(|card| card.id)))?;
    if needed.is_empty() {
        return Ok(Vec::new());
    }
    let waiting: HashMap<_, _> = needed.into_iter().map(|(id, on)| (on, id)).collect();
    let mut done = db.tasks_among(&Vec::from_iter(waiting.keys().copied()))?;
    done.retain(|earlier| earlier.status == TaskStatus::Done);
    done.sort_by_key(|earlier| std::cmp::Reverse((earlier.completed_at, earlier.id)));

    let mut items = Vec::new();
    for earlier in done.iter().take(MOST_CLOSING_NOTES) {
        let mut notes = db.notes(earlier.id)?;
        notes.retain(|note| note.author != Actor::engine().name);
        // A later note may correct the closing one, or may be about something else.
        let closing = notes
            .iter()
            .rposition(|note| Some(note.created_at) <= earlier.completed_at);
        let told = notes.iter().enumerate();
        let told = told.filter(|(place, _)| Some(*place) == closing || place + 1 == notes.len());
        let told = Vec::from_iter(told.map(|(_, note)| note.text.as_str())).join("; later: ");
        items.extend(
            notes
                .last()
                .zip(waiting.get(&earlier.id))
                .map(|(last, id)| {
                    let text = format!("{}: {told}", clipped(&earlier.title, 60));
                    let why = format!("{id} depends on it; {}", last.author);
                    Item::new(Topic::ClosingNote, earlier.id, text, why)
                }),
        );
    }
    Ok(items)
}
