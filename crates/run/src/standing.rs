//! How an epic's work stands for a runner: what can still start, and what keeps the rest.

use cleo_core::decisions::cascade::Cause;
use cleo_core::pipeline::stages;
use cleo_core::prelude::*;
use cleo_core::tasks::{board, hierarchy};
use cleo_model::board::Hold;
use cleo_model::run::{Agent, Retry, Try};
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::tries;
use crate::orchestrate::routing;

results! {
    /// What keeps a task from running. Tasks that only wait for such a one are not listed.
    pub struct Obstacle {
        pub tasks: Vec<TaskId>,
        pub why: String,
        pub command: String,
        pub needs_person: bool,
    }
}

/// Also those that failed or were superseded are left out: no agent can change that.
pub(super) fn open_below(db: &Reader, epic: TaskId) -> Result<Vec<TaskId>> {
    let below = hierarchy::generations(db, &[epic])?.into_iter().flatten();
    let mut open: Vec<_> = below
        .filter(|card| !card.status.is_terminal() && !card.ephemeral)
        .map(|card| card.id)
        .collect();
    open.sort();
    Ok(open)
}

pub(super) fn without_checks(db: &Reader, epic: TaskId) -> Result<Vec<TaskId>> {
    let mut open = db.tasks_among(&open_below(db, epic)?)?;
    open.retain(|task| task.kind != TaskType::Epic && task.checks.is_empty());
    Ok(open.iter().map(|task| task.id).collect())
}

/// The epics below this one whose tasks are all finished. Others may wait for them.
pub(super) fn finished_epics(db: &Reader, epic: TaskId) -> Result<Vec<TaskId>> {
    let below: Vec<_> = hierarchy::generations(db, &[epic])?
        .into_iter()
        .flatten()
        .collect();
    let is_finished = |id: TaskId| {
        let mut children = below
            .iter()
            .filter(|card| card.parent == Some(id))
            .peekable();
        children.peek().is_some() && children.all(|card| card.status.meets_dependency())
    };
    let epics = below
        .iter()
        .filter(|card| card.kind == TaskType::Epic && !card.status.is_terminal());
    Ok(epics
        .map(|card| card.id)
        .filter(|id| is_finished(*id))
        .collect())
}

/// Why the try's agent must stop, if it must.
pub(super) fn reason_to_stop(db: &Reader, uid: Uid) -> Result<Option<String>> {
    let open: Try = db.try_by_uid(uid)?;
    let task = db.task(open.task_id)?;
    if open.outcome.is_some() || open.stop_reason.is_some() {
        return Ok(open.stop_reason.or(open.reason));
    }
    for hold in board::around(db, std::slice::from_ref(&task))?.holds(task.id) {
        if let Hold::Paused { decision } = hold {
            return Ok(Some(format!(
                "it {}",
                Cause::of(db, &db.decision(decision)?)?.clause
            )));
        }
        // A project that cannot be read for a moment is no reason to end an agent. Nothing is merged meanwhile.
        if let Hold::PausedElsewhere {
            has_ended: true, ..
        } = hold
        {
            return Ok(Some(format!("it {hold}")));
        }
    }
    let reason = task
        .reason
        .as_ref()
        .map(|reason| format!(": {reason}"))
        .unwrap_or_default();
    Ok((!tries::holds(db, &open, &task))
        .then(|| format!("the task became {}{reason}", task.status)))
}

/// None while some task of the epic can still be started by one of these agents.
pub(super) fn obstacles(
    db: &Reader,
    epic: TaskId,
    agents: &[Agent],
    outage: Option<String>,
    refused: &[(TaskId, Error)],
) -> Result<Option<Vec<Obstacle>>> {
    let tasks = db.tasks_among(&open_below(db, epic)?)?;
    let board = board::around(db, &tasks)?;
    let mut obstacles = Vec::<Obstacle>::new();
    for task in &tasks {
        let has_open_children = || tasks.iter().any(|other| other.parent == Some(task.id));
        let found = match refused.iter().find(|(id, _)| *id == task.id) {
            Some((_, error)) => Some((
                error.message.clone(),
                error.fix.clone().unwrap_or_default(),
                error.code == Code::HandoffRequired,
            )),
            None if task.kind == TaskType::Epic => None,
            None if !board.is_ready(&task.into()) => held(db, task, &board.holds(task.id), &tasks)?,
            None if has_open_children() => None,
            None if has_agent(db, task, agents)? => return Ok(None),
            None => Some(match &outage {
                Some(cause) => (cause.clone(), format!("cleo run {epic}"), false),
                None => (
                    "no agent of this run can take it".into(),
                    "cleo agent list".into(),
                    false,
                ),
            }),
        };
        let Some((why, command, needs_person)) = found else {
            continue;
        };
        match obstacles
            .iter_mut()
            .find(|known| known.command == command && known.why == why)
        {
            Some(known) => known.tasks.push(task.id),
            None => obstacles.push(Obstacle {
                tasks: vec![task.id],
                why,
                command,
                needs_person,
            }),
        }
    }
    obstacles.sort_by_key(|obstacle| !obstacle.needs_person);
    Ok(Some(obstacles))
}

fn has_agent(db: &Reader, task: &Task, agents: &[Agent]) -> Result<bool> {
    let spent = Retry::after(&db.tries_of(task.id)?).spent_agents;
    for agent in agents.iter().filter(|agent| !spent.contains(&agent.name)) {
        if routing::is_capable(db, agent, task)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Why, the command that helps, and whether it is a person's to run.
fn held(
    db: &Reader,
    task: &Task,
    holds: &[Hold],
    open: &[Task],
) -> Result<Option<(String, String, bool)>> {
    use TaskStatus::*;
    let (id, reason) = (task.id, task.reason.as_deref().unwrap_or_default());
    for hold in holds {
        let found = match *hold {
            Hold::Paused { decision }
            | Hold::Waits {
                flagged_by: Some(decision),
                ..
            } => (
                format!("{hold}"),
                format!("cleo reconcile {decision}"),
                true,
            ),
            Hold::AncestorBlocked { ancestor } => {
                (format!("{hold}"), format!("cleo unblock {ancestor}"), true)
            }
            Hold::Gated { epic } => {
                let gate = stages::gate_of(
                    db,
                    &stages::existing(db, epic)?,
                    cleo_model::pipeline::Stage::Implementation,
                )?;
                let waits_for_ruling = stages::artifacts(db, epic)?.waiting_proposal.is_some();
                (
                    format!("{hold}"),
                    gate.fix.unwrap_or_default(),
                    waits_for_ruling,
                )
            }
            Hold::Waits { on, .. } if open.iter().all(|task| task.id != on) => (
                format!("waits for {on}, which this run does not do"),
                format!("cleo show {on}"),
                false,
            ),
            Hold::Waits { .. } => continue,
            Hold::PausedElsewhere {
                ref decision,
                has_ended: true,
                ..
            } => (
                format!("{hold}"),
                format!("cleo reconcile {decision}"),
                true,
            ),
            Hold::PausedElsewhere { .. } => (format!("{hold}"), "cleo nexus list".into(), false),
            Hold::NotBefore { .. } | Hold::WaitsElsewhere { .. } => {
                (format!("{hold}"), format!("cleo show {id}"), false)
            }
        };
        return Ok(Some(found));
    }
    Ok(match task.status {
        Verified | ApprovalPending => Some((
            "is verified, and waits for approval".into(),
            format!("cleo approve {id}"),
            true,
        )),
        Blocked => Some((
            format!("is blocked: {reason}"),
            format!("cleo unblock {id}"),
            true,
        )),
        Aborted => Some((
            format!("was aborted: {reason}"),
            format!("cleo show {id}"),
            true,
        )),
        Draft | Sized => Some((
            "needs a review".into(),
            format!("cleo review {id} --effort S --check NAME=COMMAND"),
            false,
        )),
        InProgress | VerificationPending => Some((
            format!(
                "is claimed by {}",
                task.claimed_by.as_deref().unwrap_or_default()
            ),
            format!("cleo show {id}"),
            false,
        )),
        _ => None,
    })
}
