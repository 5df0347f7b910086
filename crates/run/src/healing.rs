//! Noticing a failed agent, and what is done about it.

use cleo_core::prelude::*;
use cleo_core::tasks::moves::Move;
use cleo_core::tasks::{board, hierarchy};
use cleo_model::approval::{Action, Request};
use cleo_model::journal::Entity;
use cleo_model::run::{Outcome, Retry, Try};
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{Span, keyword};

use super::tries;
use crate::orchestrate::routing;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&HEALTH, &TIMEOUT, &RETRY, &KILL, &TRIES];

pub const HEALTH: Operation<Within, Page<Pulse>> =
    Operation::query("orchestrate.agent.health", Tier::Rare, health)
        .help("The agents that cleo has started and that are running, with their heartbeats");

pub const TIMEOUT: Operation<Within, Page<Freed>> =
    Operation::mutate("orchestrate.agent.timeout", Tier::Rare, timeout)
        .help("Free the tasks whose runner has died or whose claim has run out");

pub const RETRY: Operation<RetryOf, NextStep> =
    Operation::mutate("orchestrate.agent.retry", Tier::Rare, retry)
        .help("What follows a task's failed tries: back-off, another agent, or a person's inbox")
        .example(r#"{"taskId":"T002"}"#);

pub const KILL: Operation<Kill, Try> =
    Operation::mutate("orchestrate.agent.kill", Tier::Rare, kill)
        .help(
            "Have the runner end a task's agent, gracefully and then by force; the task is blocked",
        )
        .example(r#"{"taskId":"T002","reason":"It is going in circles"}"#);

pub const TRIES: Operation<TriesOf, Page<Try>> =
    Operation::query("orchestrate.tries", Tier::Rare, tries_of)
        .help("A task's tries, with their outcomes, branches and logs")
        .example(r#"{"taskId":"T002"}"#);

params! {
    pub struct Within {
        /// Only work below this task.
        pub epic_id: Option<TaskId>,
    }

    pub struct RetryOf {
        pub task_id: TaskId,
        /// The agents that could take it; the registered ones that can, unless given.
        pub agents: Option<Vec<String>>,
    }

    pub struct Kill {
        pub task_id: TaskId,
        pub reason: Option<String>,
    }

    pub struct TriesOf {
        pub task_id: TaskId,
    }
}

keyword! {
    Step, "step" {
        Retry = "retry",
        AnotherAgent = "another_agent",
        Person = "person",
    }
}

results! {
    pub struct Pulse {
        #[serde(flatten)]
        pub running: Try,
        pub title: String,
        pub silent_seconds: i64,
        pub alive: bool,
    }

    pub struct Freed {
        pub id: TaskId,
        pub from: String,
    }

    pub struct NextStep {
        pub step: Step,
        /// Those that may take it next.
        pub agents: Vec<String>,
        pub wait_seconds: i64,
    }
}

fn is_within(db: &Reader, task: &Task, epic: Option<TaskId>) -> Result<bool> {
    let Some(epic) = epic else { return Ok(true) };
    Ok(hierarchy::lineage(db, task)?
        .iter()
        .any(|card| card.id == epic))
}

pub(super) fn health(cx: &Query, args: Within) -> Result<Page<Pulse>> {
    args.epic_id.map(|epic| cx.db.task(epic)).transpose()?;
    let mut pulses = Vec::new();
    for running in cx.db.open_tries()? {
        let task = cx.db.task(running.task_id)?;
        if is_within(cx.db, &task, args.epic_id)? {
            pulses.push(Pulse {
                title: task.title,
                silent_seconds: cx.now().since(running.heartbeat_at).seconds(),
                alive: !running.is_dead(cx.now()),
                running,
            });
        }
    }
    Ok(Page::whole(pulses))
}

fn timeout(cx: &Mutation, args: Within) -> Result<Page<Freed>> {
    let mut freed = Vec::new();
    for Pulse {
        running,
        silent_seconds,
        ..
    } in health(cx, args.clone())?
        .items
        .into_iter()
        .filter(|pulse| !pulse.alive)
    {
        let reason = format!(
            "its runner was silent for {}",
            Span::of_seconds(silent_seconds).roughly()
        );
        tries::end(cx, running.uid, Outcome::Interrupted, Some(reason))?;
        freed.push(Freed {
            id: running.task_id,
            from: running.agent,
        });
    }

    let leased = cx.db.leased_tasks()?;
    let board = board::around(cx.db, &leased)?;
    for mut task in leased
        .into_iter()
        .filter(|task| board.is_abandoned(&task.into()))
    {
        if is_within(cx.db, &task, args.epic_id)? {
            let from = task.claimed_by.clone().unwrap_or_default();
            Move::by_engine(TaskStatus::Ready)
                .noting(format!("The claim of {from} had run out."))
                .make(cx, &mut task)?;
            freed.push(Freed { id: task.id, from });
        }
    }
    Ok(Page::whole(freed))
}

pub(super) fn retry(cx: &Mutation, args: RetryOf) -> Result<NextStep> {
    let mut task = cx.db.task(args.task_id)?;
    let mut earlier = cx.db.tries_of(task.id)?;
    let retry = Retry::after(&earlier);
    let last = earlier
        .pop()
        .filter(|last| last.outcome.is_some() && task.status == TaskStatus::Ready);
    let last = last.ok_or_else(|| {
        Code::LifecycleTransitionInvalid
            .because(format!(
                "{} is {}, and waits for no retry",
                task.id, task.status
            ))
            .fix(format!("`cleo tries {}` shows its tries", task.id))
    })?;

    let mut agents = args
        .agents
        .map_or_else(|| capable_agents(cx.db, &task, &last), Ok)?;
    agents.retain(|agent| !retry.spent_agents.contains(agent) && !retry.keeps_conflicting);
    if let Some(same) = retry.same_agent.filter(|same| agents.contains(same)) {
        agents = vec![same];
    }
    let step = match () {
        () if agents.is_empty() => Step::Person,
        () if retry.spent_agents.contains(&last.agent) => Step::AnotherAgent,
        () => Step::Retry,
    };
    if step == Step::Person {
        escalate(cx, &mut task, last)?;
    }
    let wait = retry
        .not_before
        .filter(|_| step != Step::Person)
        .map(|then| then.since(cx.now()));
    Ok(NextStep {
        step,
        agents,
        wait_seconds: wait.map_or(0, |wait| wait.duration().as_secs_f64().ceil() as i64),
    })
}

fn capable_agents(db: &Reader, task: &Task, last: &Try) -> Result<Vec<String>> {
    let mut names = vec![last.agent.clone()];
    for agent in db
        .agents()?
        .into_iter()
        .filter(|agent| agent.name != last.agent)
    {
        if routing::is_capable(db, &agent, task)? {
            names.push(agent.name);
        }
    }
    Ok(names)
}

fn escalate(cx: &Mutation, task: &mut Task, last: Try) -> Result<()> {
    let why = clipped(last.reason.as_deref().unwrap_or_default(), 300);
    let reason = format!(
        "no agent finished it in {} tries; the last: {why}",
        last.ordinal
    );
    Move::by_engine(TaskStatus::Blocked)
        .because(Some(reason.clone()))
        .make(cx, task)?;
    cx.log(
        Entity::Request,
        task.id,
        Event::ApprovalRequested,
        json!({"reason": reason}),
    )?;
    cx.db.put(&Request {
        action: Action::MoveTask,
        subject: task.id.to_string(),
        summary: format!("{}: {reason}", task.title),
        command: format!("cleo unblock {}", task.id),
        requested_by: last.agent.clone(),
        requested_at: cx.now(),
    })?;
    cx.db.update(&Try {
        escalated: true,
        ..last
    })
}

fn kill(cx: &Mutation, args: Kill) -> Result<Try> {
    let task = cx.db.task(args.task_id)?;
    let open = cx.db.open_try_of(task.id)?.ok_or_else(|| {
        Code::NotFound
            .because(format!(
                "cleo runs no agent on {}, and ends only what it started",
                task.id
            ))
            .fix("`cleo running` shows those that it runs")
    })?;
    let why = args
        .reason
        .map(|reason| limits::line("reason", &reason))
        .transpose()?;
    let why = why.map(|why| format!(": {why}")).unwrap_or_default();
    let stopping = Try {
        stop_reason: Some(format!("{} stopped its agent{why}", cx.caller_name())),
        ..open
    };
    cx.db.update(&stopping)?;
    Ok(stopping)
}

fn tries_of(cx: &Query, args: TriesOf) -> Result<Page<Try>> {
    Ok(Page::whole(cx.db.tries_of(cx.db.task(args.task_id)?.id)?))
}
