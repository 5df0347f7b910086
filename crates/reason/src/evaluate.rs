//! Scoring `reason.similar` on a project's own links: hidden from it, they are the right answers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cleo_core::prelude::*;
use cleo_model::likeness::Method;
use cleo_model::likeness::baseline::Baseline;
use cleo_model::task::Task;

use super::alike::{Finder, Subject, Wanted};
use super::neighbours::links_from;
use super::similar::rounded;

/// How far down a ranking an answer still counts.
const DEPTH: usize = 10;
/// The baseline compares each question with every task.
const MOST_QUESTIONS: usize = 500;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&EVALUATE];

pub const EVALUATE: Operation<Evaluate, Evaluation> = Operation::query(
    "reason.evaluate",
    Tier::Rare,
    evaluate,
)
.help(
    "Score reason.similar and a Jaccard baseline at finding this project's links, hidden from both",
);

params! {
    pub struct Evaluate {
        pub method: Option<Method>,
    }
}

results! {
    pub struct Evaluation {
        pub method: Method,
        pub tasks: usize,
        /// Pairs of tasks with a dependency or a relation between them.
        pub linked_pairs: usize,
        /// The linked tasks that were asked about: all, or 500 evenly spread.
        pub questions: usize,
        pub similar: Score,
        pub baseline: Score,
        /// The questions in which the first right answer stands higher than in the baseline.
        pub better: usize,
        pub worse: usize,
    }

    /// Means over the questions, of the first ten results.
    #[derive(Copy)]
    pub struct Score {
        /// One over the rank of the first linked task.
        pub mrr: f64,
        /// The part of the linked tasks that are there.
        pub recall: f64,
    }
}

impl Score {
    fn of(ranking: impl Iterator<Item = TaskId>, answers: &BTreeSet<TaskId>) -> Self {
        let ranked = ranking.zip(1..).take(DEPTH);
        let right = ranked.filter(|(id, _)| answers.contains(id));
        let ranks: Vec<u32> = right.map(|(_, rank)| rank).collect();
        Self {
            mrr: ranks.first().map_or(0.0, |rank| 1.0 / f64::from(*rank)),
            recall: ranks.len() as f64 / answers.len() as f64,
        }
    }

    fn mean(scores: &[Self]) -> Self {
        let mean = |part: fn(&Self) -> f64| {
            rounded(scores.iter().map(part).sum::<f64>() / scores.len() as f64)
        };
        Self {
            mrr: mean(|score| score.mrr),
            recall: mean(|score| score.recall),
        }
    }
}

fn evaluate(cx: &Query, args: Evaluate) -> Result<Evaluation> {
    let (db, method) = (cx.db, args.method.unwrap_or_default());
    let all = baselines(db)?;
    let links = links_from(db, &all.keys().copied().collect::<Vec<_>>())?;
    let mut answers = BTreeMap::<_, BTreeSet<_>>::new();
    for (task, other) in &links {
        answers.entry(*task).or_default().insert(*other);
    }
    if answers.is_empty() {
        return Err(Code::ValidationError
            .because("no task depends on or relates to another, so there are no answers to find")
            .fix("run it in a project whose tasks are linked"));
    }

    let mut finder = Finder::new(db)?.blind_to_links();
    let wanted = Wanted {
        method,
        most: DEPTH,
        among: &|_| true,
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let step = answers.len().div_ceil(MOST_QUESTIONS);
    for (id, answers) in answers.iter().step_by(step) {
        let found = finder.like(Subject::Task(&db.task(*id)?), wanted)?;
        ours.push(Score::of(found.iter().map(|alike| alike.task.id), answers));
        theirs.push(Score::of(by_baseline(&all, *id), answers));
    }

    let pairs = || ours.iter().zip(&theirs);
    Ok(Evaluation {
        method,
        tasks: all.len(),
        linked_pairs: links.len() / 2,
        questions: ours.len(),
        similar: Score::mean(&ours),
        baseline: Score::mean(&theirs),
        better: pairs().filter(|(we, they)| we.mrr > they.mrr).count(),
        worse: pairs().filter(|(we, they)| we.mrr < they.mrr).count(),
    })
}

fn baselines(db: &Reader) -> Result<BTreeMap<TaskId, Baseline>> {
    let parents: HashMap<_, _> = db.all_parents()?.into_iter().collect();
    let mut all = BTreeMap::new();
    db.each(|task: Task| {
        let grandparent = task.parent.and_then(|id| parents.get(&id).copied());
        all.insert(task.id, Baseline::of(task, grandparent));
        Ok(())
    })?;
    Ok(all)
}

/// As in `reason.similar`, a tie goes to the lower id.
fn by_baseline(all: &BTreeMap<TaskId, Baseline>, id: TaskId) -> impl Iterator<Item = TaskId> {
    let others = all.values().filter(|other| other.id != id);
    let mut scored: Vec<_> = others
        .filter_map(|other| Some((all.get(&id)?.score(other), other.id)))
        .filter(|(score, _)| *score > 0.0)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, id)| id)
}
