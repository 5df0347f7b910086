//! Warning a task of what went wrong with those like it.

use std::collections::BTreeMap;

use cleo_core::calling::Observer;
use cleo_core::prelude::*;
use cleo_core::tasks::view::OfTask;
use cleo_model::knowledge::{Item, Topic};
use cleo_model::likeness::{Features, Rarity, Signal};
use cleo_model::task::Task;
use cleo_reason::alike;

use super::failures::{self, Failure};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&ADAPT];

pub const ADAPT: Operation<OfTask, Page<Precedent>> =
    Operation::query("check.intelligence.adapt", Tier::Rare, adapt)
        .help("The tasks like this one that went wrong, and how; a claim warns of the same")
        .example(r#"{"taskId":"T002"}"#);

/// From each source, so that a claim stays quick.
const NEWEST_FAILURES: u32 = 100;
const SAMPLE: u32 = 200;
const FEWEST_TASKS: u32 = 30;
/// The cosine of labels, files or words from which two tasks count as alike.
const ALIKE: f64 = 0.35;
const MOST_WARNINGS: usize = 3;

results! {
    pub struct Precedent {
        pub id: TaskId,
        pub title: String,
        /// From 0 to 1.
        pub likeness: f64,
        pub signal: Signal,
        pub shared: Vec<String>,
        pub failures: Vec<Failure>,
    }
}

impl Precedent {
    /// `T004 "Move the archive", which shares the labels db, was aborted: …`.
    pub fn sentence(&self) -> String {
        format!("{} {}", self.id, self.account())
    }

    fn account(&self) -> String {
        let what = match self.signal {
            Signal::Description => "words".to_owned(),
            other => other.to_string(),
        };
        let last = self
            .failures
            .last()
            .map(Failure::clause)
            .unwrap_or_default();
        format!(
            "\"{}\", which shares the {what} {}, {last}",
            clipped(&self.title, 80),
            joined(&self.shared)
        )
    }
}

fn adapt(cx: &Query, args: OfTask) -> Result<Page<Precedent>> {
    let task = cx.db.task(args.task_id)?;
    Ok(Page::whole(Failed::load(cx.db)?.like(&task)))
}

/// Tells whoever works on a task of its precedents.
pub struct Forewarner;

impl Observer for Forewarner {
    fn failures_like(&self, cx: &Query, task: &Task) -> Result<Vec<Item>> {
        let precedents = Failed::load(cx.db)?.like(task);
        let item = |precedent: &Precedent| {
            let why = format!("it is like {}", task.id);
            Item::new(Topic::Failure, precedent.id, precedent.account(), why)
        };
        Ok(precedents.iter().take(MOST_WARNINGS).map(item).collect())
    }
}

/// The tasks that went wrong lately.
#[derive(Default)]
pub(super) struct Failed {
    tasks: Vec<(Task, Vec<Failure>)>,
    rarity: Rarity,
}

impl Failed {
    pub fn load(db: &Reader) -> Result<Self> {
        let mut by_task = BTreeMap::<_, Vec<_>>::new();
        for failure in failures::recorded(db, NEWEST_FAILURES)?
            .into_iter()
            .filter(Failure::is_of_the_work)
        {
            by_task.entry(failure.task_id).or_default().push(failure);
        }
        if by_task.is_empty() {
            return Ok(Self::default());
        }
        let ids = Vec::from_iter(by_task.keys().copied());
        let tasks = db.tasks_among(&ids)?;
        Ok(Self {
            tasks: tasks
                .into_iter()
                .filter_map(|task| by_task.remove(&task.id).map(|failures| (task, failures)))
                .collect(),
            // A word must not come to weigh less because many tasks that have it went wrong.
            rarity: alike::rarity(db, SAMPLE, &ids)?.among_at_least(FEWEST_TASKS),
        })
    }

    /// Most alike first.
    pub fn like(&self, task: &Task) -> Vec<Precedent> {
        let own = self.rarity.weigh(Features::of_task(task));
        let precedent = |(other, failures): &(Task, Vec<Failure>)| {
            let theirs = self.rarity.weigh(Features::of_task(other));
            let matches = [Signal::Labels, Signal::Files, Signal::Description]
                .map(|signal| own.compare(&theirs, signal));
            let best = matches
                .into_iter()
                .flatten()
                .max_by(|a, b| a.strength.total_cmp(&b.strength))?;
            (best.strength >= ALIKE && other.id != task.id).then(|| Precedent {
                id: other.id,
                title: other.title.clone(),
                likeness: best.strength,
                signal: best.signal,
                shared: theirs.holding(best.signal, &own.telling(best.signal)),
                failures: failures.clone(),
            })
        };
        let mut found: Vec<_> = self.tasks.iter().filter_map(precedent).collect();
        found.sort_by(|a, b| b.likeness.total_cmp(&a.likeness).then(b.id.cmp(&a.id)));
        found
    }
}
