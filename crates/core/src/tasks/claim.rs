//! Taking a task on a lease, and giving it back.

use cleo_model::evidence::{DecisionToRead, Grounding};
use cleo_model::knowledge::{Item, Topic};
use cleo_model::ledger::ArtifactType;
use cleo_model::task::{Task, TaskProfile, TaskStatus, TaskType};
use cleo_model::{Keyword, Span};

use super::moves::{self, Move};
use super::view::{OfTask, TaskView, view};
use super::{abort, ground, ready, stage_gate, workspace};
use crate::knowledge::{self, Knowledge};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CLAIM, &START, &RELEASE];

pub const CLAIM: Operation<Claim, Option<Started>> =
    Operation::mutate("tasks.claim", Tier::Everyday, claim)
        .help("Take a task, or the best ready one, on a lease; null when nothing is ready")
        .if_provisional(|taken| taken.iter_mut().for_each(|it| it.provisional = true))
        .example(r#"{"taskId":"T002"}"#);

pub const START: Operation<OfTask, Started> =
    Operation::mutate("tasks.start", Tier::Everyday, start)
        .help("Start a task; for its holder, renew the lease")
        .if_provisional(|started| started.provisional = true)
        .example(r#"{"taskId":"T002"}"#);

pub const RELEASE: Operation<OfTask, TaskView> =
    Operation::mutate("tasks.release", Tier::Everyday, release)
        .help("Give a claim back")
        .example(r#"{"taskId":"T002"}"#);

const MOST_OF_A_TOPIC: usize = 5;
const LONGEST_ITEM: usize = 600;

params! {
    pub struct Claim {
        pub task_id: Option<TaskId>,
        /// Choose only among work below this task.
        pub epic_id: Option<TaskId>,
        pub label: Option<String>,
        /// How long the holder may be silent; the policy's unless given.
        pub lease: Option<Span>,
    }
}

results! {
    pub struct Started {
        #[serde(flatten)]
        pub view: TaskView,
        pub decisions: Vec<DecisionToRead>,
        /// Likely decisions, standing rules, memories and closing notes; the first five of each.
        pub knowledge: Vec<Item>,
        /// How many more rules and memories apply.
        pub memories_left_out: usize,
        /// For a governed task: what to read first.
        pub grounding: Option<Grounding>,
        /// Whose claim had run out, or was handed off in another clone.
        pub taken_over_from: Option<String>,
        /// True while the shared log does not have the claim, so that another clone may yet win it.
        pub provisional: bool,
    }
}

pub fn claim(cx: &Mutation, args: Claim) -> Result<Option<Started>> {
    let best = || {
        let ranks = ready::ranked(cx.db, args.epic_id, args.label.clone(), Window::first(1))?;
        Ok::<_, Error>(ranks.items.first().map(|rank| rank.id))
    };
    let Some(id) = args.task_id.map_or_else(best, |id| Ok(Some(id)))? else {
        cx.look_for_news();
        cx.warn("nothing is ready; `cleo blockers` and `cleo inbox` show what work waits for");
        return Ok(None);
    };
    let task = cx.db.task(id)?;
    let is_epic = (task.kind == TaskType::Epic).then(|| {
        Code::ValidationError
            .because(format!(
                "{id} is an epic, and only its tasks can be claimed"
            ))
            .fix(format!("cleo claim --epic {id}"))
    });
    // Two agents may go by one name, so a claim never succeeds on the strength of the name alone.
    let is_held = task
        .holder(cx.now())
        .map(|holder| claimed(cx, &task, holder));
    take(
        cx,
        task,
        args.lease,
        is_held.into_iter().chain(is_epic).collect(),
    )
    .map(Some)
}

pub(super) fn start(cx: &Mutation, args: OfTask) -> Result<Started> {
    let task = cx.db.task(args.task_id)?;
    let other = task
        .holder(cx.now())
        .filter(|_| !is_open_to(cx.db, &task, &cx.caller.actor.name));
    let unmet = other.map(|holder| claimed(cx, &task, holder));
    let lease = task.lease;
    take(cx, task, lease, unmet.into_iter().collect())
}

fn take(cx: &Mutation, mut task: Task, lease: Option<Span>, unmet: Vec<Error>) -> Result<Started> {
    stage_gate::record_try(cx, &task)?;
    let mut starting = Move::to(TaskStatus::InProgress)
        .unless(unmet)
        .unless(cx.rules().bars_to_starting(&task)?);
    if task.status == TaskStatus::Blocked {
        let reason = task.reason.as_deref().unwrap_or_default();
        starting.unmet.push(
            Code::LifecycleTransitionInvalid
                .because(format!("{} is blocked: {reason}", task.id))
                .fix(format!("cleo unblock {}", task.id)),
        );
    }
    if task.needs_proof() {
        starting = with_governed_conditions(cx, &task, starting)?;
    }
    let is_under_way = task.status.is_leased();
    if !is_under_way || !starting.unmet.is_empty() {
        starting.check(cx, &task)?;
    }

    let mut grounding = None;
    if task.needs_proof() {
        starting.git = Some(workspace::settle(cx, &mut task)?);
        let bundle = grounding.insert(ground::build(cx, &task)?);
        starting
            .links
            .push(ArtifactType::GroundingBundle.link(bundle.uid));
    }
    let was_own = cx.db.is_claimed_by(&task, &cx.caller.actor.name);
    let was_handed_off = task.holder(cx.now()).is_some();
    let taken_over_from =
        (task.claimed_by.replace(cx.caller_name())).filter(|_| is_under_way && !was_own);
    task.claimed_in = cx.db.clone_id();
    task.lease = lease;

    match &taken_over_from {
        Some(earlier) => {
            let expired = task.lease_expires_at;
            moves::save(
                cx,
                &mut task,
                Event::TaskTakenOver,
                json!({"from": earlier, "expiredAt": expired}),
            )?;
            let why = match was_handed_off {
                true => "whose session in another clone had ended",
                false => "whose claim had run out",
            };
            let remark = format!(
                "{} took the task over from {earlier}, {why}.",
                cx.caller_name()
            );
            super::ledger::remark(cx, &task, remark)?;
        }
        None if is_under_way => {
            moves::save(cx, &mut task, Event::TaskUpdated, json!({"renewed": true}))?
        }
        None => starting.make(cx, &mut task)?,
    }
    stage_gate::begin_implementation(cx, &task)?;
    abort::enforce_anti_stall(cx, &mut task)?;

    if !is_under_way {
        super::unmerged::warn_of_dependencies(cx, &task)?;
        crate::sharing::allowing::warn_of_barred(cx, &task)?;
    }
    let known = told(cx, &task, is_under_way)?;
    let left_out = |topic| known.count(topic).saturating_sub(MOST_OF_A_TOPIC);
    Ok(Started {
        view: view(cx.db, task)?,
        knowledge: first_items(&known),
        memories_left_out: left_out(Topic::Rule) + left_out(Topic::Memory),
        decisions: known.decisions,
        grounding,
        taken_over_from,
        provisional: false,
    })
}

/// How like tasks failed is a warning, and only when the work begins.
fn told(cx: &Mutation, task: &Task, is_under_way: bool) -> Result<Knowledge> {
    if cx.is_batch() {
        return Ok(Knowledge::default());
    }
    let known = knowledge::of_task_in_write(cx, task)?;
    for failure in known.on(Topic::Failure).filter(|_| !is_under_way) {
        cx.warn(format!(
            "a task like this went wrong: {} {}",
            failure.id, failure.text
        ));
    }
    Ok(known)
}

fn first_items(known: &Knowledge) -> Vec<Item> {
    let topics = Topic::ALL.iter().filter(|topic| **topic != Topic::Failure);
    let items = topics.flat_map(|topic| known.on(*topic).take(MOST_OF_A_TOPIC));
    let short = |item: &Item| Item {
        text: clipped(&item.text, LONGEST_ITEM),
        ..item.clone()
    };
    items.map(short).collect()
}

fn with_governed_conditions(cx: &Query, task: &Task, mut starting: Move) -> Result<Move> {
    starting.unmet.extend(workspace::needs_git(cx, task));
    if task.profile == TaskProfile::Exception {
        let ledger = cx.db.ledger(task.id)?;
        match ledger
            .iter()
            .rfind(|entry| entry.is_exception_in_force(cx.now()))
        {
            Some(entry) => starting.links.push(entry.link()),
            None => starting.unmet.push(
                Code::ValidationError
                    .because(format!(
                        "{} has the profile exception, and no exception entry is in force",
                        task.id
                    ))
                    .fix(format!(
                        "cleo decide {} exception SUMMARY --expires 2d",
                        task.id
                    )),
            ),
        }
    }
    Ok(starting)
}

pub(super) fn release(cx: &Mutation, args: OfTask) -> Result<TaskView> {
    let mut task = cx.db.task(args.task_id)?;
    if task.status != TaskStatus::Ready {
        let is_not_claimed = (!task.status.is_leased()).then(|| {
            Code::LifecycleTransitionInvalid
                .because(format!(
                    "{} is {}, so nobody works on it",
                    task.id, task.status
                ))
                .fix(format!("`cleo show {}` tells its next step", task.id))
        });
        let holder = task.claimed_by.clone().unwrap_or_default();
        let releasing = Move::to(TaskStatus::Ready)
            .unless(is_not_claimed)
            .unless(not_anothers(cx, &task));
        releasing
            .noting(format!("The claim of {holder} was released."))
            .make(cx, &mut task)?;
    }
    view(cx.db, task)
}

fn claimed(cx: &Query, task: &Task, holder: &str) -> Error {
    let until = task
        .lease_expires_at
        .map(|end| format!(" until {end}"))
        .unwrap_or_default();
    let (id, is_elsewhere) = (task.id, cx.db.is_claimed_elsewhere(task));
    let fix = match is_elsewhere {
        true if is_open_to(cx.db, task, &cx.caller.actor.name) => {
            format!("that session has ended, so `cleo start {id}` picks the task up here")
        }
        true => format!(
            "`cleo claim` takes the next ready task; if that work has stopped, a person runs `cleo release {id}`"
        ),
        false => {
            "`cleo claim` takes the next ready task; a claim that runs out can be taken over".into()
        }
    };
    let place = if is_elsewhere {
        " in another clone"
    } else {
        ""
    };
    Code::TaskClaimed
        .because(format!("{id} is claimed by {holder}{place}{until}"))
        .fix(fix)
}

/// An agent may not end or give back another's live claim. Their person may.
pub(super) fn not_anothers(cx: &Query, task: &Task) -> Option<Error> {
    let holder = task.holder(cx.now())?;
    let is_agent = cx.caller.agent_marker.is_some();
    if !is_agent && cx.db.is_claimed_elsewhere(task) {
        cx.warn(format!(
            "{} was claimed by {holder} in another clone, where the work may be going on",
            task.id
        ));
    }
    let is_other = is_agent && !cx.db.is_claimed_by(task, &cx.caller.actor.name);
    is_other.then(|| claimed(cx, task, holder))
}

/// Whether the agent has it in hand here, or may pick it up from a namesake whose session has ended.
pub(crate) fn is_open_to(db: &Reader, task: &Task, agent: &str) -> bool {
    let is_handed_off = task.handed_off_lease.is_some()
        && task.handed_off_lease == task.lease_expires_at
        && task.claimed_by.as_deref() == Some(agent);
    is_handed_off || db.is_claimed_by(task, agent)
}

/// Lets the agent's next session go on in any clone, since this one may be thrown away.
pub(crate) fn hand_off(cx: &Mutation, agent: &str) -> Result<()> {
    if !cx.db.is_shared() {
        return Ok(());
    }
    // Blocked tasks keep their claims too.
    let mut claimed = Vec::new();
    cx.db.each(|task: Task| {
        claimed.extend(task.holder(cx.now()).is_some().then_some(task));
        Ok(())
    })?;
    for task in claimed {
        if cx.db.is_claimed_by(&task, agent) {
            cx.db.update(&Task {
                handed_off_lease: task.lease_expires_at,
                ..task
            })?;
        }
    }
    Ok(())
}
