//! The one place where a task's status changes. Every attempt leaves an execution record.

use cleo_model::actor::Actor;
use cleo_model::approval::{Action, Role};
use cleo_model::ledger::{self, ArtifactLink, ExecutionRecord, GitState, OnTask, Phase};
use cleo_model::moves::{self, Mover};
use cleo_model::task::{Task, TaskStatus};

use super::ledger::blank_record;
use super::safeguards;
use crate::approval::command_line;
use crate::calling::notify;
use crate::prelude::*;

#[derive(Clone, Default)]
enum By {
    #[default]
    Caller,
    Engine,
    Person(Actor),
}

/// An attempt to bring a task to a status.
pub struct Move {
    pub to: TaskStatus,
    by: By,
    pub reason: Option<String>,
    /// All that stands in its way. With any, the move is refused.
    pub unmet: Vec<Error>,
    pub notes: Vec<String>,
    pub links: Vec<ArtifactLink>,
    pub commands: Vec<String>,
    pub git: Option<GitState>,
}

impl Move {
    pub fn to(to: TaskStatus) -> Self {
        Self {
            to,
            by: By::Caller,
            reason: None,
            unmet: Vec::new(),
            notes: Vec::new(),
            links: Vec::new(),
            commands: Vec::new(),
            git: None,
        }
    }

    pub fn by_engine(to: TaskStatus) -> Self {
        Self {
            by: By::Engine,
            ..Self::to(to)
        }
    }

    /// For an abort, which a person at a terminal makes in their own name, and which opens no gate.
    pub fn explicit_abort(person: Actor) -> Self {
        Self {
            by: By::Person(person),
            ..Self::to(TaskStatus::Aborted)
        }
    }

    pub fn because(self, reason: Option<String>) -> Self {
        Self { reason, ..self }
    }

    pub fn unless(mut self, unmet: impl IntoIterator<Item = Error>) -> Self {
        self.unmet.extend(unmet);
        self
    }

    pub fn linking(mut self, link: ArtifactLink) -> Self {
        self.links.push(link);
        self
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Fails on record, listing every unmet condition, unless the move could go ahead.
    /// A move that only lacks a person's approval could.
    pub fn check(&self, cx: &Mutation, task: &Task) -> Result<()> {
        let not_listed = match (moves::mover(task, self.to), &self.by) {
            (None, _) => Some(not_in_table(task, self.to)),
            (Some(Mover::Engine), By::Caller | By::Person(_)) => Some(
                Code::LifecycleTransitionInvalid
                    .because(format!("only the engine moves {} to {}", task.id, self.to))
                    .fix(format!("`cleo verify {}` has it run the checks", task.id)),
            ),
            _ => None,
        };
        let mut unmet: Vec<_> = self.unmet.iter().cloned().chain(not_listed).collect();
        unmet.sort_by_key(|error| urgency(error.code));
        let Some(first) = unmet.first() else {
            return Ok(());
        };

        cx.create(
            &self.record(cx, task, &unmet)?,
            Event::ExecutionRecorded,
            json!({"refused": self.to}),
        )?;
        let causes: Vec<_> = unmet.iter().map(|error| error.message.as_str()).collect();
        Err(cx.refuse_on_record(Error {
            message: causes.join(";\n"),
            ..first.clone()
        }))
    }

    /// Asks a person for the move, which is then theirs. Without one, its refusal is recorded.
    pub fn approved(mut self, cx: &Mutation, task: &Task, act: Act) -> Result<Self> {
        self.check(cx, task)?;
        let no_person = Code::HandoffRequired.because("it needs a person's approval");
        let act = act.on(Role::Concerned, task.uid, Some(task.content_hash()));
        let approval = cx.approval(act.or_record(self.record(cx, task, &[no_person])?))?;
        self.notes.push(format!(
            "Approved by {} ({}).",
            approval.record().by,
            approval.record().level
        ));
        self.by = By::Person(approval.person());
        Ok(self)
    }

    /// The same, for a move that has no act of its own.
    pub fn approved_as_move(
        self,
        cx: &Mutation,
        task: &Task,
        why: &str,
        extra: &[String],
    ) -> Result<Self> {
        let mut words = vec!["move".to_owned(), task.id.to_string(), self.to.to_string()];
        words.extend(
            self.reason
                .iter()
                .flat_map(|reason| ["--reason".to_owned(), reason.clone()]),
        );
        words.extend_from_slice(extra);

        let headline = format!("Move {} from {} to {}", task.name(), task.status, self.to);
        let act = Act::new(Action::MoveTask, task.id, headline, command_line(&words))
            .detail(ledger::transition(task.status, self.to))
            .showing(
                self.reason
                    .iter()
                    .map(|reason| format!("  reason  {reason}")),
            )
            .showing(self.notes.iter().cloned())
            .showing([format!("This takes a person because {why}.")]);
        self.approved(cx, task, act)
    }

    pub fn person(&self) -> Option<&Actor> {
        match &self.by {
            By::Person(person) => Some(person),
            _ => None,
        }
    }

    pub fn make(mut self, cx: &Mutation, task: &mut Task) -> Result<()> {
        self.check(cx, task)?;
        if self.person().is_none() {
            let is_reserved = matches!(
                (moves::mover(task, self.to), &self.by),
                (Some(Mover::Person), _) | (Some(Mover::PersonOrEngine), By::Caller)
            );
            let guard = cx.rules().guard_of_move(task, self.to)?;
            if let Some(why) = guard.or(is_reserved.then_some("the task is governed")) {
                self = self.approved_as_move(cx, task, why, &[])?;
            }
        }
        self.apply(cx, task)
    }

    fn apply(self, cx: &Mutation, task: &mut Task) -> Result<()> {
        let record = self.record(cx, task, &[])?;
        notify(|observer| observer.on_move(cx, task, self.to))?;
        let from = task.status;
        let closed = from.is_terminal().then(|| task.clone());
        task.enter(self.to, self.reason, cx.now());
        // What was asked of a person can no longer be done.
        if matches!(from, TaskStatus::ApprovalPending | TaskStatus::Blocked)
            || self.to.is_terminal()
        {
            cx.db.delete_requests(&task.id.to_string(), None)?;
        }

        let event = if self.to == TaskStatus::Done {
            Event::TaskCompleted
        } else {
            Event::TaskMoved
        };
        save(
            cx,
            task,
            event,
            json!({"from": from, "to": self.to, "reason": task.reason}),
        )?;
        cx.create(&record, Event::ExecutionRecorded, ())?;
        closed.map_or(Ok(()), |closed| safeguards::on_reopening(cx, &closed, task))
    }

    fn record(&self, cx: &Query, task: &Task, unmet: &[Error]) -> Result<OnTask<ExecutionRecord>> {
        let by = match &self.by {
            By::Caller => cx.caller.actor.clone(),
            By::Engine => Actor::engine(),
            By::Person(person) => person.clone(),
        };
        let mut record = blank_record(cx, task, by, Phase::of_move(task.status, self.to))?;
        let transition = ledger::transition(task.status, self.to);
        let reason = self.reason.iter().map(|reason| format!("Reason: {reason}"));
        let refusals = unmet
            .iter()
            .map(|error| format!("- Unmet: {}", error.message));
        let notes: Vec<_> = self
            .notes
            .iter()
            .cloned()
            .chain(reason)
            .chain(refusals)
            .collect();

        let body = &mut record.body;
        body.stamp.links = self.links.clone();
        body.commands = self.commands.clone();
        body.git = self.git.clone();
        body.exit_code = unmet
            .first()
            .map_or(0, |error| error.code.exit_code().into());
        body.notes_md = (!notes.is_empty()).then(|| notes.join("\n"));
        body.applied_transition = unmet.is_empty().then(|| transition.clone());
        body.requested_transition = Some(transition);
        Ok(record)
    }
}

/// Of several unmet conditions, the lowest gives the exit code.
fn urgency(code: Code) -> u8 {
    match code {
        Code::CascadeFailed => 0,
        Code::TaskClaimed => 1,
        Code::LifecycleTransitionInvalid => 2,
        Code::LifecycleGateFailed => 3,
        _ => 4,
    }
}

fn not_in_table(task: &Task, to: TaskStatus) -> Error {
    use TaskStatus::*;
    let id = task.id;
    let fix = match task.status {
        Draft | Sized => format!(
            "a governed task needs a review first: cleo review {id} --effort S --check NAME=COMMAND"
        ),
        Ready => format!("claim it first; `cleo show {id}` tells if anything holds it up"),
        InProgress | VerificationPending if task.needs_proof() => format!("cleo verify {id}"),
        Verified | ApprovalPending => format!("ask a person to run `cleo approve {id}`"),
        Blocked => format!("cleo unblock {id}"),
        Aborted if task.needs_proof() => format!("review it anew: cleo review {id} --effort S"),
        Aborted | Done | Cancelled if !task.needs_proof() => format!("cleo reopen {id}"),
        InProgress => format!("cleo done {id}"),
        _ => "add a new task for further work".into(),
    };
    let cause = if task.status == to {
        format!("{id} is {to} already")
    } else {
        format!(
            "{id} is {}, and cannot move from there to {to}",
            task.status
        )
    };
    Code::LifecycleTransitionInvalid.because(cause).fix(fix)
}

/// A person's ruling on the task itself, such as reworking it, which the table does not bind.
pub(crate) fn by_ruling(
    cx: &Mutation,
    task: &mut Task,
    to: TaskStatus,
    reason: String,
    approval: &Approval,
) -> Result<()> {
    Move {
        by: By::Person(approval.person()),
        ..Move::to(to)
    }
    .because(Some(reason))
    .apply(cx, task)
}

/// Any write by its holder shows that the holder is alive, and so renews the lease.
pub(crate) fn save(
    cx: &Mutation,
    task: &mut Task,
    event: Event,
    details: impl Serialize,
) -> Result<()> {
    task.version += 1;
    task.updated_at = cx.now();
    if task.status.is_leased() && cx.db.is_claimed_by(task, &cx.caller.actor.name) {
        task.handed_off_lease = None;
        task.lease_expires_at = Some(cx.now().plus(task.lease.unwrap_or(cx.db.policy()?.lease)));
    }
    cx.save(task, event, details)
}

/// A ready task that has just become governed goes back to be reviewed.
pub(super) fn into_draft(cx: &Mutation, task: &mut Task) -> Result<()> {
    Move::by_engine(TaskStatus::Draft)
        .noting("The task became governed.")
        .apply(cx, task)
}
