//! What an agent is told unasked, about a task or a path. The claim, the briefing, the grounding
//! bundle, a run's prompt, `cleo context` and the hooks all take it from here.

mod likely;

use cleo_model::actor::Actor;
use cleo_model::evidence::DecisionToRead;
use cleo_model::knowledge::{Item, Topic};
use cleo_model::task::{Task, TaskStatus};

use crate::calling::notify;
use crate::citations;
use crate::memory::applying::{self, Applicable, Applying};
use crate::prelude::*;
use crate::search::{self, Closeness};
use crate::tasks::ground;

/// Of each topic. Checking a memory reads the files that it cites.
const MOST_ITEMS: usize = 50;
const MOST_CLOSING_NOTES: usize = 10;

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

/// The decisions that a request's words make likely. Its first line counts as a task's title does.
pub fn likely_for(db: &Reader, request: &str) -> Result<Vec<Item>> {
    let heading = request.lines().next().unwrap_or_default();
    likely::for_text(db, heading, request, &[], &Closeness::new())
}

fn looked_ahead(cx: &Mutation, task: &Task) -> Result<Applying> {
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

/// The last note of each finished task that this one waited for, the latest first.
fn closing_notes(db: &Reader, task: &Task) -> Result<Vec<Item>> {
    let needed = db.dependencies_of(&[task.id])?;
    if needed.is_empty() {
        return Ok(Vec::new());
    }
    let mut done = db.tasks_among(&Vec::from_iter(needed.iter().map(|(_, on)| *on)))?;
    done.retain(|earlier| earlier.status == TaskStatus::Done);
    done.sort_by_key(|earlier| std::cmp::Reverse(earlier.completed_at));

    let mut items = Vec::new();
    for earlier in done.iter().take(MOST_CLOSING_NOTES) {
        let mut notes = db.notes(earlier.id)?.into_iter();
        let last = notes.rfind(|note| note.author != Actor::engine().name);
        items.extend(last.map(|note| {
            let text = format!("{}: {}", clipped(&earlier.title, 60), note.text);
            let why = format!("{} depends on it; {}", task.id, note.author);
            Item::new(Topic::ClosingNote, earlier.id, text, why)
        }));
    }
    Ok(items)
}

/// The memories of some paths, as text of at most `bytes`, and the items that it holds.
/// Both are empty for paths that no memory is about. `paths` start at the project root.
pub fn of_paths(cx: &Query, paths: &[String], bytes: usize) -> Result<(String, Vec<Item>)> {
    const LONGEST_LINE: usize = 260;
    const SHORTEST_USEFUL_LINE: usize = 90;
    const FOOTER_BYTES: usize = 32;

    let paths: Vec<_> = paths
        .iter()
        .map(|path| cleo_model::paths::normalised(path))
        .collect();
    let memories = applying::to_paths(cx, &paths)?;
    let (mut lines, mut items, mut room) = (Vec::new(), Vec::new(), bytes);
    for item in checked(cx, &memories)? {
        let is_last = items.len() + 1 == memories.len();
        let space = room.saturating_sub(if is_last { 0 } else { FOOTER_BYTES });
        let line = item.line(LONGEST_LINE);
        if line.len() > space && (space < SHORTEST_USEFUL_LINE || !items.is_empty()) {
            break;
        }
        let line = item.line(space.min(LONGEST_LINE));
        room = room.saturating_sub(line.len() + 1);
        lines.push(line);
        items.push(item);
    }
    let left_out = memories.len() - items.len();
    let footer = format!("Memories left out: {left_out}.");
    lines.extend((left_out > 0 && footer.len() <= room).then_some(footer));
    Ok((lines.join("\n"), items))
}
