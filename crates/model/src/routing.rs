//! Choosing an agent for a task from what its tries have shown.

use std::collections::BTreeMap;

use crate::run::{Agent, Outcome};
use crate::task::{Protocol, Task, TaskType};
use crate::{Keyword, Span};

/// An agent with fewer cases of a kind goes first, so that a new one gets work.
pub const TRIAL_CASES: usize = 3;

/// What an agent's record is kept by: `bug`, or else the task's protocol.
pub fn kind_of(task: &Task, protocol: Protocol) -> &'static str {
    match task.kind {
        TaskType::Bug => task.kind.as_str(),
        _ => protocol.as_str(),
    }
}

pub fn is_capable(agent: &Agent, task: &Task, protocol: Protocol) -> bool {
    let labels = task.labels.iter().map(String::as_str);
    let mut traits = labels.chain([task.kind.as_str(), protocol.as_str()]);
    let is_offered = |word: &str| {
        let mut offered = agent.capabilities.iter();
        offered.any(|capability| capability.to_lowercase() == word.to_lowercase())
    };
    agent.capabilities.is_empty() || traits.any(is_offered)
}

/// One agent's tries at one kind of task.
#[derive(Clone, Debug, Default)]
pub struct TrackRecord {
    /// How long each finished try took.
    pub finished: Vec<Span>,
    pub failed: usize,
}

impl TrackRecord {
    pub fn cases(&self) -> usize {
        self.finished.len() + self.failed
    }

    pub fn median_duration(&self) -> Option<Span> {
        let mut durations = self.finished.clone();
        durations.sort_unstable();
        durations.get(durations.len() / 2).copied()
    }

    /// The chance of success, as if one more try had finished and one more had failed.
    fn estimate(&self) -> f64 {
        (self.finished.len() + 1) as f64 / (self.cases() + 2) as f64
    }

    /// The estimate and two standard deviations: few cases get the benefit of the doubt.
    fn hope(&self) -> f64 {
        let estimate = self.estimate();
        estimate + 2.0 * (estimate * (1.0 - estimate) / (self.cases() + 3) as f64).sqrt()
    }
}

pub struct Candidate<'a> {
    pub name: &'a str,
    pub free_slots: usize,
}

pub struct Choice {
    pub agent: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Experience {
    tallies: BTreeMap<(String, &'static str), TrackRecord>,
}

impl Experience {
    /// A conflict, a stop or an interruption says nothing of the agent.
    pub fn learn(&mut self, agent: &str, kind: &'static str, outcome: Outcome, took: Span) {
        let key = (agent.to_owned(), kind);
        if outcome == Outcome::Finished {
            self.tallies.entry(key).or_default().finished.push(took);
        } else if outcome.is_failure() {
            self.tallies.entry(key).or_default().failed += 1;
        }
    }

    /// Each with its agent and kind, in that order.
    pub fn tallies(&self) -> impl Iterator<Item = (&str, &'static str, &TrackRecord)> {
        let tallies = self.tallies.iter();
        tallies.map(|((agent, kind), tally)| (agent.as_str(), *kind, tally))
    }

    /// Among equals, the one with most free slots, then the first.
    pub fn choose(&self, kind: &'static str, candidates: &[Candidate]) -> Option<Choice> {
        let untried = TrackRecord::default();
        let tally = |candidate: &Candidate| {
            let key = (candidate.name.to_owned(), kind);
            self.tallies.get(&key).unwrap_or(&untried)
        };
        let trials_due = |it: &Candidate| TRIAL_CASES.saturating_sub(tally(it).cases());
        let best = candidates.iter().rev().max_by(|one, other| {
            (trials_due(one).cmp(&trials_due(other)))
                .then(tally(one).hope().total_cmp(&tally(other).hope()))
                .then(one.free_slots.cmp(&other.free_slots))
        })?;

        let own = tally(best);
        let is_better = |other: &Candidate| tally(other).estimate() > own.estimate();
        let why = if candidates.len() == 1 {
            "the only agent that can take it now"
        } else if trials_due(best) > 0 {
            "on trial"
        } else if candidates.iter().any(is_better) {
            "too few cases to rule it out"
        } else {
            "no free agent has a better record"
        };
        let record = match own.cases() {
            0 => format!("no {kind} tries yet"),
            cases => format!("finished {} of {cases} {kind} tries", own.finished.len()),
        };
        Some(Choice {
            agent: best.name.to_owned(),
            reason: format!("{why}; {record}"),
        })
    }
}
