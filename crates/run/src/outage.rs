//! Telling an agent that cannot work at all, for want of a key or a quota, from a task that is too hard.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use cleo_core::prelude::*;
use cleo_model::run::{Agent, Try};

/// An agent that crashes later than this has done some work.
pub(super) const AT_ONCE: Duration = Duration::from_secs(60);

/// After each of these the agent gets one more try; after the last of those it is out.
const PAUSES: [Duration; 3] = [
    Duration::from_secs(2),
    Duration::from_secs(4),
    Duration::from_secs(8),
];

/// So many tasks must fail alike, and so many retries.
const WITNESSES: usize = 2;

#[derive(Default)]
pub(super) struct Outages {
    /// By agent.
    streaks: BTreeMap<String, Streak>,
    /// How tasks failed whose agent then did another one: the same failure again is their own.
    own_faults: HashSet<(TaskId, String)>,
}

/// One agent's latest tries, which all crashed at once and alike.
struct Streak {
    cause: String,
    likeness: String,
    tries: Vec<(TaskId, Uid)>,
    last_crash: Instant,
    pauses: usize,
    resumes: Option<Instant>,
}

impl Streak {
    fn tasks(&self) -> HashSet<TaskId> {
        self.tries.iter().map(|(task, _)| *task).collect()
    }

    fn is_outage(&self) -> bool {
        let tasks = self.tasks().len();
        tasks >= WITNESSES && self.tries.len() >= tasks + WITNESSES
    }

    fn is_final(&self) -> bool {
        self.is_outage() && self.pauses > PAUSES.len()
    }
}

impl Outages {
    /// Hears of a try that crashed at once. Gives the tries that an outage explains, with this one.
    pub fn crashed(&mut self, open: &Try, began: Instant, cause: &str) -> Vec<Uid> {
        let likeness = likeness(cause);
        if self.own_faults.contains(&(open.task_id, likeness.clone())) {
            return Vec::new();
        }
        let (now, earlier) = (Instant::now(), self.streaks.remove(&open.agent));
        let earlier = earlier.filter(|streak| streak.likeness == likeness);
        let mut streak = earlier.unwrap_or(Streak {
            cause: cause.to_owned(),
            likeness,
            tries: Vec::new(),
            last_crash: now,
            pauses: 0,
            resumes: None,
        });
        streak.tries.push((open.task_id, open.uid));
        streak.last_crash = now;
        if streak.tasks().len() >= WITNESSES && streak.resumes.is_none_or(|then| began >= then) {
            streak.resumes = Some(now + PAUSES[streak.pauses.min(PAUSES.len() - 1)]);
            streak.pauses += 1;
        }

        let tries = streak.tries.iter().map(|(_, uid)| *uid);
        let explained = streak.is_outage().then(|| tries.collect());
        self.streaks.insert(open.agent.clone(), streak);
        explained.unwrap_or_default()
    }

    /// Hears of a try in which the agent worked. One that began before the crashes proves nothing.
    pub fn worked(&mut self, open: &Try, began: Instant) {
        let is_over = |streak: &Streak| began >= streak.last_crash;
        if self.streaks.get(&open.agent).is_some_and(is_over)
            && let Some(streak) = self.streaks.remove(&open.agent)
        {
            let tasks = streak.tasks().into_iter();
            self.own_faults
                .extend(tasks.map(|task| (task, streak.likeness.clone())));
        }
        self.own_faults.retain(|(task, _)| *task != open.task_id);
    }

    /// Those that have not been given up.
    pub fn remaining(&self, agents: &[Agent]) -> Vec<Agent> {
        let is_out = |agent: &Agent| self.streaks.get(&agent.name).is_some_and(Streak::is_final);
        let remaining = agents.iter().filter(|agent| !is_out(agent));
        remaining.cloned().collect()
    }

    /// Those that may start now. After a pause, one try goes first.
    pub fn available(&self, agents: &[Agent]) -> Vec<Agent> {
        let now = Instant::now();
        let with_room = |agent: Agent| match self.streaks.get(&agent.name).and_then(|it| it.resumes)
        {
            Some(then) if now < then => None,
            Some(then) if now < then + AT_ONCE => Some(Agent {
                capacity: 1,
                ..agent
            }),
            _ => Some(agent),
        };
        let remaining = self.remaining(agents).into_iter();
        remaining.filter_map(with_room).collect()
    }

    /// Another task shows better than these whether the agent works.
    pub fn tasks_hit(&self) -> Vec<TaskId> {
        let outages = self.streaks.values().filter(|streak| streak.is_outage());
        outages.flat_map(Streak::tasks).collect()
    }

    /// Why an agent was given up.
    pub fn cause(&self) -> Option<String> {
        let (agent, streak) = self.streaks.iter().find(|(_, streak)| streak.is_final())?;
        Some(format!(
            "left ready, since {agent} fails at once on every task: {}",
            streak.cause
        ))
    }
}

/// The first and the last line, without the words that hold ids and times.
fn likeness(cause: &str) -> String {
    let ends = cause.lines().next().into_iter().chain(cause.lines().last());
    let words = ends.flat_map(str::split_whitespace);
    joined(words.filter(|word| !word.contains(|sign: char| sign.is_ascii_digit())))
}
