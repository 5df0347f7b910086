//! Spreading ready work over free slots.

use cleo_core::prelude::*;
use cleo_model::routing::Experience;
use cleo_model::run::{Agent, Retry};
use cleo_model::schedule::files_overlap;
use cleo_model::task::Task;

use super::routing::{self, Load};
use super::skills;
use super::work::OpenWork;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&BALANCE];

pub const BALANCE: Operation<Balance, Page<Assignment>> =
    Operation::query("orchestrate.agent.balance", Tier::Rare, balance)
        .help("Which registered agent would take which ready task now; nothing is claimed")
        .example(r#"{"epicId":"T001","slots":4}"#);

params! {
    pub struct Balance {
        pub epic_id: TaskId,
        /// At most this many tasks; without it, as many as the agents have room for.
        pub slots: Option<u32>,
    }
}

results! {
    pub struct Assignment {
        pub task_id: TaskId,
        pub agent: String,
        pub reason: String,
    }
}

fn balance(cx: &Query, args: Balance) -> Result<Page<Assignment>> {
    let agents = routing::registered(cx.db)?;
    let slots = args.slots.map_or(usize::MAX, |slots| slots as usize);
    assign(cx, args.epic_id, &agents, slots, &[], &[]).map(Page::whole)
}

/// At most `slots` tasks that may start now, the longest remaining path first, each with an agent.
/// `pending` are those that the caller has picked, and whose tries may not be stored yet.
pub fn assign(
    cx: &Query,
    epic: TaskId,
    agents: &[Agent],
    slots: usize,
    pending: &[(TaskId, String)],
    passed_over: &[TaskId],
) -> Result<Vec<Assignment>> {
    let mut assignments = Vec::new();
    let mut load = Load::of(cx.db, pending)?;
    let is_full = |load: &Load| agents.iter().all(|agent| load.free_slots(agent) == 0);
    if slots == 0 || is_full(&load) {
        return Ok(assignments);
    }

    let work = OpenWork::below(cx.db, epic)?;
    let mut startable = work.startable();
    startable.retain(|task| !passed_over.contains(&task.id));
    let protocols = skills::protocols_of(cx.db, &startable)?;
    let mut taken = Taken::by(cx.db, &load)?;
    // Most calls assign nothing, and need no history.
    let mut experience: Option<Experience> = None;

    for (task, protocol) in startable.into_iter().zip(protocols) {
        if assignments.len() == slots || is_full(&load) {
            break;
        }
        let Some(retry) = taken.lets_start(cx, task)? else {
            continue;
        };
        let candidates = routing::candidates(agents, &load, task, protocol, &retry);
        if candidates.is_empty() {
            continue;
        }

        let experience = match &mut experience {
            Some(known) => known,
            unknown => unknown.insert(routing::experience(cx.db)?),
        };
        if let Some(assignment) = routing::choose(experience, task, protocol, &candidates) {
            load.add(task.id, &assignment.agent);
            taken.files.extend(task.files.iter().cloned());
            assignments.push(assignment);
        }
    }
    Ok(assignments)
}

/// The tasks that are being worked on, and the files that they name.
pub(super) struct Taken {
    tasks: Vec<TaskId>,
    files: Vec<String>,
}

impl Taken {
    pub fn by(db: &Reader, load: &Load) -> Result<Self> {
        let tasks = load.tasks();
        let running = db.tasks_among(&tasks)?.into_iter();
        Ok(Self {
            files: running.flat_map(|task| task.files).collect(),
            tasks,
        })
    }

    /// What the task's tries ask of the next one; none while it has to wait.
    pub fn lets_start(&self, cx: &Query, task: &Task) -> Result<Option<Retry>> {
        if self.tasks.contains(&task.id) || files_overlap(&task.files, &self.files) {
            return Ok(None);
        }
        let retry = Retry::after(&cx.db.tries_of(task.id)?);
        let is_due = retry.not_before.is_none_or(|time| time <= cx.now());
        Ok(is_due.then_some(retry))
    }
}
