//! Agents that cleo starts, their tries at tasks, and what follows a failed one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Span, TaskId, Timestamp, Uid, keyword};

pub const HEARTBEAT_EVERY: Span = Span::of_seconds(30);
/// Also the lease on which a runner claims.
pub const DEAD_AFTER: Span = Span::minutes(3);

/// The last part of the name of the branch into which a run merges. Its tasks' branches lie beside it.
pub const INTEGRATION: &str = "integration";

pub const TRIES_PER_AGENT: usize = 3;
/// A conflict is seldom the agent's fault, so more of them are allowed.
pub const MOST_CONFLICTS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    pub name: String,
    /// A shell line, which gets the prompt on its standard input.
    pub command: String,
    /// The labels, task types and protocols that it takes; without any, it takes every task.
    pub capabilities: Vec<String>,
    /// How many tasks it may work on at once.
    pub capacity: u32,
    pub registered_at: Timestamp,
}

keyword! {
    Outcome, "outcome" {
        /// Merged, and done or waiting for a person's approval.
        Finished = "finished",
        Crashed = "crashed",
        TimedOut = "timed_out",
        Flooded = "flooded",
        /// The agent ended well, but the task's gates stayed shut.
        Unfinished = "unfinished",
        Conflict = "conflict",
        /// By a person, a supersession, or a change of the task.
        Stopped = "stopped",
        /// Its runner was interrupted, or died.
        Interrupted = "interrupted",
        /// The agent could not work at all, on this task or any other.
        Outage = "outage",
    }
}

impl Outcome {
    /// Whether it counts against the agent.
    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::Crashed | Self::TimedOut | Self::Flooded | Self::Unfinished
        )
    }
}

/// One process of one agent on one task.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Try {
    pub uid: Uid,
    pub task_id: TaskId,
    /// Among the task's tries, from 1.
    pub ordinal: u32,
    pub agent: String,
    /// Stands for the clone whose runner started it.
    pub clone: String,
    pub branch: String,
    /// A file on that runner's machine.
    pub log: String,
    pub started_at: Timestamp,
    pub heartbeat_at: Timestamp,
    /// The task's gates have held, and only the merge is left.
    pub handed_in: bool,
    /// Asks its runner to end the process.
    pub stop_reason: Option<String>,
    pub ended_at: Option<Timestamp>,
    /// None while it runs.
    pub outcome: Option<Outcome>,
    pub reason: Option<String>,
    /// After it the task went to a person, and its tries are counted anew.
    pub escalated: bool,
}

impl Try {
    pub fn integration_branch(&self) -> String {
        let (run, _) = self.branch.rsplit_once('/').unwrap_or_default();
        format!("{run}/{INTEGRATION}")
    }

    pub fn is_dead(&self, now: Timestamp) -> bool {
        self.outcome.is_none() && now.since(self.heartbeat_at) >= DEAD_AFTER
    }
}

/// What a task's tries so far mean for its next one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Retry {
    pub not_before: Option<Timestamp>,
    /// The agent that has failed, and has tries left.
    pub same_agent: Option<String>,
    pub spent_agents: Vec<String>,
    pub keeps_conflicting: bool,
}

impl Retry {
    /// `tries` are one task's, oldest first.
    pub fn after(tries: &[Try]) -> Self {
        let counted = tries.rsplit(|one| one.escalated).next().unwrap_or_default();
        let failures_of = |agent: &str| {
            let failed =
                |one: &&Try| one.agent == agent && one.outcome.is_some_and(Outcome::is_failure);
            counted.iter().filter(failed).count()
        };
        let mut spent_agents: Vec<_> = counted.iter().map(|one| one.agent.clone()).collect();
        spent_agents.retain(|agent| failures_of(agent) >= TRIES_PER_AGENT);
        spent_agents.sort();
        spent_agents.dedup();

        let failed_last = counted
            .last()
            .filter(|last| last.outcome.is_some_and(Outcome::is_failure));
        let back_off =
            |last: &Try| Span::of_seconds(1 << (failures_of(&last.agent) - 1).min(TRIES_PER_AGENT));
        let conflicts = counted
            .iter()
            .filter(|one| one.outcome == Some(Outcome::Conflict));
        Self {
            not_before: failed_last.and_then(|last| Some(last.ended_at?.plus(back_off(last)))),
            same_agent: failed_last
                .map(|last| last.agent.clone())
                .filter(|agent| !spent_agents.contains(agent)),
            spent_agents,
            keeps_conflicting: conflicts.count() >= MOST_CONFLICTS,
        }
    }
}
