//! Aborts. Each one, asked for or enforced, applied or refused, writes a `scope_change` entry,
//! its decision-action record and a transition record, in one transaction.

use cleo_model::actor::{Actor, ActorKind};
use cleo_model::boundary::Reach;
use cleo_model::ledger::{ArtifactType, EntryType};
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::ledger;
use super::moves::Move;
use super::view::{TaskView, view};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&ABORT];

pub const ABORT: Operation<Abort, Aborted> =
    Operation::mutate("tasks.abort", Tier::Everyday, abort)
        .help("Stop a task that has met unknowns; it then needs discovery or a split")
        .example(r#"{"taskId":"T002","reason":"The API has no bulk endpoint"}"#);

params! {
    pub struct Abort {
        pub task_id: TaskId,
        pub reason: String,
    }
}

results! {
    pub struct Aborted {
        #[serde(flatten)]
        pub view: TaskView,
        /// Commands that take the work further.
        pub way_on: Vec<String>,
    }
}

/// The rules by which the engine aborts.
pub(super) enum Trigger {
    Unknowns { agent: String, reason: String },
    Boundary(Reach),
    Elapsed(String),
    Interventions(String),
}

impl Trigger {
    fn rule(&self) -> String {
        match self {
            Self::Unknowns { agent, .. } => format!("unknowns reported by the agent {agent}"),
            Self::Boundary(_) => "boundary violation".into(),
            Self::Elapsed(_) => "anti-stall time limit".into(),
            Self::Interventions(_) => "anti-stall limit on interventions".into(),
        }
    }

    fn reason(&self) -> String {
        match self {
            Self::Unknowns { reason, .. } => reason.clone(),
            Self::Boundary(reach) => format!("{}: {}", self.rule(), reach.violations.join("; ")),
            Self::Elapsed(cause) | Self::Interventions(cause) => {
                format!("{}: {cause}", self.rule())
            }
        }
    }

    fn as_move(&self) -> Move {
        let aborting = Move::by_engine(TaskStatus::Aborted)
            .noting(format!("Engine-applied abort. Rule: {}.", self.rule()));
        match self {
            Self::Boundary(reach) => aborting
                .noting(reach.summary())
                .linking(ArtifactType::BoundaryRegistry.link(&reach.registry_hash)),
            _ => aborting,
        }
    }
}

pub(super) fn abort(cx: &Mutation, args: Abort) -> Result<Aborted> {
    let mut task = cx.db.task(args.task_id)?;
    let reason = limits::prose("reason", &args.reason)?;
    let caller = cx.caller.actor.clone();
    match caller.kind {
        ActorKind::Human => write(
            cx,
            &mut task,
            Move::explicit_abort(caller.clone()),
            reason,
            caller,
        )?,
        _ => by_rule(
            cx,
            &mut task,
            &Trigger::Unknowns {
                agent: caller.name,
                reason,
            },
        )?,
    }
    Ok(Aborted {
        way_on: way_on(task.id),
        view: view(cx.db, task)?,
    })
}

fn by_rule(cx: &Mutation, task: &mut Task, trigger: &Trigger) -> Result<()> {
    write(
        cx,
        task,
        trigger.as_move(),
        trigger.reason(),
        Actor::engine(),
    )
}

/// The entry and its record come first, so that they stand even when the move is refused.
fn write(cx: &Mutation, task: &mut Task, aborting: Move, reason: String, by: Actor) -> Result<()> {
    let entry = ledger::append(
        cx,
        task,
        ledger::entry(cx, task, EntryType::ScopeChange, reason.clone(), by),
    )?;
    aborting
        .because(Some(reason))
        .linking(entry.link())
        .make(cx, task)
}

fn way_on(task: TaskId) -> Vec<String> {
    vec![
        format!("cleo add --type discovery --from {task} QUESTION"),
        format!("cleo review {task} --effort L --split TITLE --split TITLE"),
    ]
}

/// Aborts, and fails the operation that met the rule. The abort stands.
pub(super) fn enforce<Never>(cx: &Mutation, task: &mut Task, trigger: Trigger) -> Result<Never> {
    by_rule(cx, task, &trigger)?;
    let cause = format!("the engine aborted {}: {}", task.id, trigger.reason());
    Err(cx.refuse_on_record(
        Code::ValidationError
            .because(cause)
            .fix(way_on(task.id).join(", or ")),
    ))
}

/// Limits count from a governed task's latest review, and bind it until it is verified.
pub(super) fn enforce_anti_stall(cx: &Mutation, task: &mut Task) -> Result<()> {
    use TaskStatus::*;
    if !task.needs_proof()
        || !matches!(
            task.status,
            Draft | Sized | Ready | InProgress | VerificationPending
        )
    {
        return Ok(());
    }
    let policy = cx.db.policy()?;

    let time_box = (task.kind == TaskType::Discovery).then_some(policy.discovery_time);
    let elapsed = task.started_at.map(|start| cx.now().since(start));
    if let Some((elapsed, limit)) = elapsed
        .zip(time_box.into_iter().chain(policy.max_elapsed).min())
        .filter(|(elapsed, limit)| elapsed > limit)
    {
        return enforce(
            cx,
            task,
            Trigger::Elapsed(format!(
                "it was started {} ago, and the limit is {limit}",
                elapsed.roughly()
            )),
        );
    }

    let earlier = task
        .review
        .as_ref()
        .map_or(0, |review| review.earlier_interventions);
    let count = ledger::interventions(cx.db, task)?.saturating_sub(earlier);
    match policy.max_interventions.filter(|limit| count > *limit) {
        Some(limit) => enforce(
            cx,
            task,
            Trigger::Interventions(format!("it has had {count}, and the limit is {limit}")),
        ),
        None => Ok(()),
    }
}
