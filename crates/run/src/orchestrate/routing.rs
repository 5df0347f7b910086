//! Who may take a task, and who should.

use std::collections::{BTreeMap, HashMap};

use cleo_core::prelude::*;
use cleo_core::tasks::view::OfTask;
use cleo_model::routing::{self, Candidate, Experience};
use cleo_model::run::{Agent, Retry};
use cleo_model::task::{Protocol, Task};

use super::balance::Assignment;
use super::skills;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LEARN, &ROUTE];

pub const LEARN: Operation<Learn, Page<Lesson>> =
    Operation::query("orchestrate.agent.learn", Tier::Rare, learn)
        .help("Success and duration for each agent and kind of task, from the recorded tries");

pub const ROUTE: Operation<OfTask, Assignment> =
    Operation::query("orchestrate.agent.route", Tier::Rare, route)
        .help("The registered agent that should take a task, and why")
        .example(r#"{"taskId":"T002"}"#);

/// Older tries are forgotten, so an agent that has got better is noticed.
const REMEMBERED_TRIES: u32 = 1_000;

params! {
    pub struct Learn {
        /// Only this agent's record.
        pub agent: Option<String>,
    }
}

results! {
    pub struct Lesson {
        pub agent: String,
        /// `bug`, or else the tasks' protocol.
        pub kind: &'static str,
        /// Tries that finished or failed.
        pub cases: usize,
        pub finished: usize,
        /// Of the finished tries.
        pub median_seconds: Option<i64>,
    }
}

fn learn(cx: &Query, args: Learn) -> Result<Page<Lesson>> {
    let experience = experience(cx.db)?;
    let lessons = experience
        .tallies()
        .filter(|(agent, ..)| args.agent.as_ref().is_none_or(|wanted| wanted == agent))
        .map(|(agent, kind, tally)| Lesson {
            agent: agent.to_owned(),
            kind,
            cases: tally.cases(),
            finished: tally.finished.len(),
            median_seconds: tally.median_duration().map(|took| took.seconds()),
        });
    Ok(Page::whole(lessons.collect()))
}

fn route(cx: &Query, args: OfTask) -> Result<Assignment> {
    let task = cx.db.task(args.task_id)?;
    let (agents, protocol) = (registered(cx.db)?, skills::protocol_of(cx.db, &task)?);
    let retry = Retry::after(&cx.db.tries_of(task.id)?);
    let candidates = candidates(&agents, &Load::of(cx.db, &[])?, &task, protocol, &retry);

    choose(&experience(cx.db)?, &task, protocol, &candidates).ok_or_else(|| {
        let is_capable = |agent| routing::is_capable(agent, &task, protocol);
        let cause = if agents.iter().any(is_capable) {
            "those that could are busy, or have used up their tries"
        } else {
            "none has its type, its protocol or one of its labels as a capability"
        };
        Code::NotFound
            .because(format!("no agent can take {} now: {cause}", task.name()))
            .fix("see `cleo agent list`, and add one with `cleo agent add`")
    })
}

pub fn is_capable(db: &Reader, agent: &Agent, task: &Task) -> Result<bool> {
    let protocol = skills::protocol_of(db, task)?;
    Ok(routing::is_capable(agent, task, protocol))
}

/// At least one.
pub(super) fn registered(db: &Reader) -> Result<Vec<Agent>> {
    let agents = db.agents()?;
    if agents.is_empty() {
        return Err(Code::NotFound
            .because("no agent is registered")
            .fix("add one, like `cleo agent add claude`"));
    }
    Ok(agents)
}

/// Who works on which task, in the whole project.
pub(super) struct Load(BTreeMap<TaskId, String>);

impl Load {
    pub fn of(db: &Reader, pending: &[(TaskId, String)]) -> Result<Self> {
        let open = db.open_tries()?.into_iter();
        let open = open.map(|one| (one.task_id, one.agent));
        Ok(Self(pending.iter().cloned().chain(open).collect()))
    }

    pub fn add(&mut self, task: TaskId, agent: &str) {
        self.0.insert(task, agent.to_owned());
    }

    pub fn tasks(&self) -> Vec<TaskId> {
        self.0.keys().copied().collect()
    }

    pub fn tasks_of(&self, agent: &Agent) -> impl Iterator<Item = TaskId> {
        let own = self.0.iter().filter(|(_, name)| **name == agent.name);
        own.map(|(task, _)| *task)
    }

    pub fn free_slots(&self, agent: &Agent) -> usize {
        (agent.capacity as usize).saturating_sub(self.tasks_of(agent).count())
    }
}

/// Those that may take the task now. An agent that has failed at it keeps it while it has tries left.
pub(super) fn candidates<'a>(
    agents: &'a [Agent],
    load: &Load,
    task: &Task,
    protocol: Protocol,
    retry: &Retry,
) -> Vec<Candidate<'a>> {
    let mut able: Vec<_> = agents
        .iter()
        .filter(|agent| routing::is_capable(agent, task, protocol))
        .filter(|agent| !retry.spent_agents.contains(&agent.name))
        .collect();
    let is_same = |agent: &&Agent| retry.same_agent.as_ref() == Some(&agent.name);
    if able.iter().any(is_same) {
        able.retain(is_same);
    }

    let candidates = able.into_iter().map(|agent| Candidate {
        name: &agent.name,
        free_slots: load.free_slots(agent),
    });
    candidates.filter(|it| it.free_slots > 0).collect()
}

pub(super) fn choose(
    experience: &Experience,
    task: &Task,
    protocol: Protocol,
    candidates: &[Candidate],
) -> Option<Assignment> {
    let choice = experience.choose(routing::kind_of(task, protocol), candidates)?;
    Some(Assignment {
        task_id: task.id,
        agent: choice.agent,
        reason: choice.reason,
    })
}

pub(super) fn experience(db: &Reader) -> Result<Experience> {
    let tries = db.ended_tries(REMEMBERED_TRIES)?;
    let tasks = db.tasks_among(&tries.iter().map(|one| one.task_id).collect::<Vec<_>>())?;
    let protocols = skills::protocols_of(db, &tasks.iter().collect::<Vec<_>>())?;
    let kinds: HashMap<_, _> = std::iter::zip(&tasks, protocols)
        .map(|(task, protocol)| (task.id, routing::kind_of(task, protocol)))
        .collect();

    let mut experience = Experience::default();
    for one in &tries {
        if let (Some(kind), Some(outcome), Some(end)) =
            (kinds.get(&one.task_id), one.outcome, one.ended_at)
        {
            experience.learn(&one.agent, kind, outcome, end.since(one.started_at));
        }
    }
    Ok(experience)
}
