//! Ending a task, and the other moves that a caller names by their status.

use cleo_model::evidence::EvidenceBundle;
use cleo_model::ledger::ArtifactType;
use cleo_model::task::{RelationType, Task, TaskStatus};

use super::checks::{self, Trial};
use super::hand_in::hand_in;
use super::moves::Move;
use super::view::{OfTask, TaskSummary, TaskView, summaries_of, view};
use super::{
    abort, add, approve, change_check, claim, hierarchy, relate, stage_gate, update, verify,
};
use crate::admit::review;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&COMPLETE, &TRANSITION];

pub const COMPLETE: Operation<Complete, Moved> =
    Operation::mutate("tasks.complete", Tier::Everyday, complete)
        .help("Finish a task, running its checks; a governed one then waits for a person")
        .example(r#"{"taskId":"T002"}"#);

pub const TRANSITION: Operation<Transition, Moved> =
    Operation::mutate("tasks.transition", Tier::Lifecycle, transition)
        .help("Move a task to a status, through the same gates as its own operation")
        .example(r#"{"taskId":"T002","to":"blocked","reason":"Waiting for the API key"}"#);

params! {
    pub struct Complete {
        pub task_id: TaskId,
        pub note: Option<String>,
    }

    pub struct Transition {
        pub task_id: TaskId,
        /// Without it, a blocked task goes back to where it was.
        #[serde(alias = "status")]
        pub to: Option<TaskStatus>,
        /// Needed for blocked, aborted, failed and cancelled.
        pub reason: Option<String>,
        /// Needed for superseded.
        pub replacement_id: Option<TaskId>,
    }
}

results! {
    pub struct Moved {
        #[serde(flatten)]
        pub view: TaskView,
        /// The work that is ready because of this.
        pub freed: Vec<TaskSummary>,
        /// What its checks showed, if they ran.
        pub evidence: Option<EvidenceBundle>,
    }
}

pub(super) fn moved(db: &Reader, task: Task, evidence: Option<EvidenceBundle>) -> Result<Moved> {
    let mut freed = Vec::new();
    if task.status.meets_dependency() {
        let mut waiting: Vec<_> = db
            .dependencies_on(&[task.id])?
            .into_iter()
            .map(|(dependant, _)| dependant)
            .collect();
        waiting.extend(
            hierarchy::generations(db, &waiting)?
                .iter()
                .flatten()
                .map(|card| card.id),
        );
        freed = summaries_of(db, &waiting)?;
        freed.retain(|task| task.ready && task.status == TaskStatus::Ready);
    }
    Ok(Moved {
        view: view(db, task)?,
        freed,
        evidence,
    })
}

fn complete(cx: &Mutation, args: Complete) -> Result<Moved> {
    let mut task = cx.db.task(args.task_id)?;
    let note = args
        .note
        .map(|note| limits::prose("note", &note))
        .transpose()?;
    let evidence = match task.status {
        TaskStatus::Done if cx.rules().pauses(&task)?.is_empty() => {
            cx.warn(format!("{} was done already", task.id));
            None
        }
        TaskStatus::InProgress | TaskStatus::VerificationPending | TaskStatus::ApprovalPending
            if task.needs_proof() =>
        {
            Some(verify::prove(cx, &mut task, &[])?)
        }
        _ => complete_plainly(cx, &mut task)?,
    };
    if let Some(note) = note {
        update::append_note(cx, &mut task, note)?;
    }
    moved(cx.db, task, evidence)
}

/// The last move of a task, for a rehearsal: its checks count as passed, and a governed one as proved.
pub fn suppose_done(cx: &Mutation, mut task: Task) -> Result<()> {
    let is_set_aside = matches!(task.status, TaskStatus::Blocked | TaskStatus::Aborted);
    if task.needs_proof() && !task.status.is_terminal() && !is_set_aside {
        task.enter(TaskStatus::ApprovalPending, None, cx.now());
    }
    complete_plainly(cx, &mut task).map(drop)
}

/// All that keeps the caller from finishing the task, its checks aside.
pub(super) fn finishable(cx: &Mutation, task: &Task) -> Result<Vec<Error>> {
    stage_gate::record_try(cx, task)?;
    let mut unmet = cx.rules().bars_to_finishing(task)?;
    unmet.extend(claim::not_anothers(cx, task));
    Ok(unmet)
}

fn complete_plainly(cx: &Mutation, task: &mut Task) -> Result<Option<EvidenceBundle>> {
    let mut completing = Move::to(TaskStatus::Done).unless(finishable(cx, task)?);
    // The checks run even beside other unmet conditions, so that one refusal names every gap;
    // but never for work that is paused, another's, or not at this point at all.
    let may_run = cleo_model::moves::mover(task, TaskStatus::Done).is_some()
        && !completing
            .unmet
            .iter()
            .any(|error| matches!(error.code, Code::CascadeFailed | Code::TaskClaimed));

    if may_run {
        completing = completing.unless(change_check::objections(cx, task, &cx.project.root)?);
    }
    let mut evidence = None;
    if may_run && !task.checks.is_empty() && !cx.is_rehearsal() {
        let (trial, root) = (Trial::of(cx, task, &[])?, cx.project.root.clone());
        let coverage = cx.unlocked(trial.key(), move || Ok(trial.run_in(&root)))?;
        let bundle = evidence.insert(verify::bundle(cx, task, coverage));
        cx.create(bundle, Event::EvidenceCollected, ())?;

        completing.commands = checks::commands_run(&bundle.checks);
        completing = completing
            .unless(checks::shortfalls(task, &bundle.checks))
            .linking(ArtifactType::EvidenceBundle.link(bundle.uid));
    }
    if !cx.is_rehearsal() {
        completing.git = super::workspace::present_commit(cx)?;
    }
    completing.check(cx, task)?;
    if !cx.is_rehearsal() && hand_in(cx, task)? {
        cx.warn(format!(
            "{} is handed in; `cleo run` makes it done once its work is merged",
            task.id
        ));
        return Ok(evidence);
    }
    completing.make(cx, task)?;
    stage_gate::begin_implementation(cx, task)?;
    Ok(evidence)
}

/// For a runner, after the task was handed in, which ran its checks, and its branch was merged.
pub fn complete_merged(cx: &Mutation, task: &mut Task, branch: &str) -> Result<()> {
    let mut completing = Move::to(TaskStatus::Done).noting(format!("Merged from {branch}."));
    completing.git = super::workspace::present_commit(cx)?;
    if let Some(bundle) = cx.db.latest_evidence(task.id)? {
        completing.commands = checks::commands_run(&bundle.checks);
        completing = completing.linking(ArtifactType::EvidenceBundle.link(bundle.uid));
    }
    // A refusal is not put on record, so that the runner can end the try in another way.
    let is_gone =
        || Code::LifecycleTransitionInvalid.because(format!("{} became {}", task.id, task.status));
    let mut unmet = finishable(cx, task)?
        .into_iter()
        .chain((!task.status.is_leased()).then(is_gone));
    unmet.next().map_or(Ok(()), Err)?;
    completing.make(cx, task)
}

pub fn transition(cx: &Mutation, args: Transition) -> Result<Moved> {
    use TaskStatus::*;
    let (task_id, mut task) = (args.task_id, cx.db.task(args.task_id)?);
    let to = args.to.or(task.blocked_from).ok_or_else(|| {
        Code::LifecycleTransitionInvalid
            .because(format!("{task_id} is {}, not blocked", task.status))
            .fix("name the status to move it to")
    })?;
    let reason = args
        .reason
        .map(|reason| limits::prose("reason", &reason))
        .transpose()?;
    let plain = Move::to(to).because(reason.clone());

    let moving = match to {
        _ if task.blocked_from == Some(to) && to.is_leased() => {
            plain.unless(cx.rules().pauses(&task)?)
        }
        _ if task.blocked_from == Some(to) => plain,
        Done if task.status == ApprovalPending => return approve::approve(cx, OfTask { task_id }),
        Done => {
            return complete_plainly(cx, &mut task)
                .and_then(|evidence| moved(cx.db, task, evidence));
        }
        InProgress if !task.status.is_leased() => {
            return moved(cx.db, claim::start(cx, OfTask { task_id })?.view.task, None);
        }
        Ready if task.status.is_leased() => {
            return moved(cx.db, claim::release(cx, OfTask { task_id })?.task, None);
        }
        Aborted if reason.is_some() => {
            let aborted = abort::abort(
                cx,
                abort::Abort {
                    task_id,
                    reason: reason.unwrap_or_default(),
                },
            )?;
            return moved(cx.db, aborted.view.task, None);
        }
        Ready if task.status == Sized => plain.unless(review::bars_to_ready(cx.db, &task, false)?),
        VerificationPending => plain
            .unless(cx.rules().pauses(&task)?)
            .unless(claim::not_anothers(cx, &task)),
        Blocked | Aborted => plain
            .unless(needs_reason(&reason, to))
            .unless(claim::not_anothers(cx, &task)),
        Failed | Cancelled => give_up(cx, &task, plain.unless(needs_reason(&reason, to)), &[])?,
        Superseded => supersede(cx, &task, plain, args.replacement_id)?,
        _ => plain,
    };
    moving.make(cx, &mut task)?;
    moved(cx.db, task, None)
}

fn needs_reason(reason: &Option<String>, to: TaskStatus) -> Option<Error> {
    reason.is_none().then(|| {
        Code::ValidationError
            .because(format!("a move to {to} needs a reason"))
            .fix("give it with --reason")
    })
}

fn give_up(cx: &Mutation, task: &Task, moving: Move, words: &[String]) -> Result<Move> {
    let (rules, to) = (cx.rules(), moving.to);
    let moving = moving
        .unless(claim::not_anothers(cx, task))
        .unless(rules.open_children(task, to)?);
    match rules.guard_of_move(task, to)? {
        Some(why) => moving.approved_as_move(cx, task, why, words),
        None => Ok(moving),
    }
}

fn supersede(
    cx: &Mutation,
    task: &Task,
    moving: Move,
    replacement: Option<TaskId>,
) -> Result<Move> {
    let Some(replacement) = replacement
        .filter(|id| *id != task.id)
        .map(|id| cx.db.task(id))
        .transpose()?
    else {
        return Ok(moving.unless([Code::ValidationError
            .because("a superseded task needs another as its replacement")
            .fix("name it with --by")]));
    };
    let moving = moving
        .linking(ArtifactType::Bead.link(cleo_model::ledger::bead_id(replacement.id)))
        .noting(format!("Replaced by {}.", replacement.name()));
    let moving = give_up(
        cx,
        task,
        moving,
        &["--by".into(), replacement.id.to_string()],
    )?;
    moving.check(cx, task)?;

    relate::add_relation(cx, &replacement, RelationType::Supersedes, task)?;
    // A superseded task never meets a dependency, so what waited for it waits for the replacement.
    for (dependant, _) in cx.db.dependencies_on(&[task.id])? {
        cx.db.remove_dependency(dependant, task.id)?;
        if dependant != replacement.id {
            add::depend(cx, dependant, replacement.id)?;
        }
    }
    Ok(moving)
}
