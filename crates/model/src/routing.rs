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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{at, strings, task};

    #[test]
    fn an_agent_takes_the_labels_types_and_protocols_that_it_names_or_else_all() {
        let bug = Task {
            kind: TaskType::Bug,
            labels: strings(&["docs"]),
            ..task(1)
        };
        for (can, takes) in [
            (vec![], true),
            (vec!["db", "Docs"], true),
            (vec!["bug"], true),
            (vec!["research"], true),
            (vec!["db", "testing"], false),
        ] {
            let agent = Agent {
                name: "writer".into(),
                command: "true".into(),
                capabilities: strings(&can),
                capacity: 1,
                registered_at: at(0),
            };
            assert_eq!(
                is_capable(&agent, &bug, Protocol::Research),
                takes,
                "{can:?}"
            );
        }
    }

    #[test]
    fn a_new_agent_goes_first_and_then_the_most_promising() {
        // Each record is the tries that finished and those that failed.
        for (records, chosen, why) in [
            ([(50, 0), (0, 2)], "b", "on trial"),
            ([(50, 0), (0, 3)], "a", "no free agent has a better record"),
            ([(60, 40), (1, 2)], "b", "too few cases to rule it out"),
            (
                [(60, 40), (10, 20)],
                "a",
                "no free agent has a better record",
            ),
            ([(5, 5), (5, 5)], "a", "no free agent has a better record"),
        ] {
            let (mut experience, names) = (Experience::default(), ["a", "b"]);
            for (name, (finished, failed)) in names.into_iter().zip(records) {
                for outcome in [
                    vec![Outcome::Finished; finished],
                    vec![Outcome::Crashed; failed],
                ]
                .concat()
                {
                    experience.learn(name, "bug", outcome, Span::minutes(1));
                }
            }
            let choice = experience
                .choose(
                    "bug",
                    &names.map(|name| Candidate {
                        name,
                        free_slots: 1,
                    }),
                )
                .unwrap();
            assert_eq!(choice.agent, chosen, "{records:?}");
            assert!(choice.reason.starts_with(why), "{}", choice.reason);
        }
    }

    #[test]
    fn what_is_not_the_agents_fault_is_no_case() {
        use Outcome::*;
        let mut experience = Experience::default();
        for outcome in [Conflict, Stopped, Interrupted, Outage] {
            experience.learn("a", "bug", outcome, Span::minutes(1));
        }
        assert_eq!(experience.tallies().count(), 0);
    }
}
