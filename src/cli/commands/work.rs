//! Commands that make, take and move tasks.

use clap::{Args, Subcommand};
use cleo_core::calling::OneOrMany;
use cleo_core::decisions::review;
use cleo_core::pipeline::spec;
use cleo_core::project::locate;
use cleo_core::tasks::view::OfTask;
use cleo_core::tasks::{abort, add, claim, finish, unblock, update};
use cleo_model::task::{Priority, TaskStatus};
use cleo_model::{Code, ItemId, Result, Span, TaskId};

use super::look::AnyId;
use super::task_fields::{Add, Update};
use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::cli::show::task as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a task
    #[command(
        after_help = "Examples:\n  cleo add \"Fix the login timeout\" -p high -l auth\n  cleo add \"Rotate the keys\" --governed --size s --check 'tests=cargo test'"
    )]
    Add(Add),
    /// Report a bug
    #[command(after_help = "Example: cleo bug \"Crash on empty input\" --severity P1")]
    Bug {
        title: String,
        /// P0 (critical) to P3 (low)
        #[arg(long, short, short_alias = 'p', alias = "priority")]
        severity: Option<Priority>,
        /// How to make it happen
        #[arg(long, short)]
        description: Option<String>,
        /// The epic or task that it belongs to
        #[arg(long)]
        parent: Option<TaskId>,
        /// The files at fault, separated by commas
        #[arg(long, value_delimiter = ',')]
        files: Vec<String>,
    },
    /// Change a task
    #[command(after_help = "Example: cleo update T002 -p high --depends T001")]
    Update(Update),
    /// Append a note to a task, a decision or a specification
    #[command(after_help = "Example: cleo note T002 \"The index needs a migration\"")]
    Note {
        id: AnyId,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Take a task on a lease: the named one, or the best that is ready
    #[command(after_help = "Example: cleo claim --epic T001")]
    Claim {
        id: Option<TaskId>,
        /// Choose only below this task
        #[arg(long, conflicts_with = "id")]
        epic: Option<TaskId>,
        /// Choose only among tasks with this label
        #[arg(long, short, conflicts_with = "id")]
        label: Option<String>,
        /// How long you may be silent before others may take over, like 30m
        #[arg(long)]
        lease: Option<Span>,
    },
    /// Start a task, or renew your claim on it
    #[command(after_help = "Example: cleo start T002")]
    Start { id: TaskId },
    /// Give a claim back
    #[command(after_help = "Example: cleo release T002")]
    Release { id: TaskId },
    /// Finish a task, running its checks
    #[command(
        visible_alias = "complete",
        after_help = "Example: cleo done T002 --note \"Fixed in the session store\""
    )]
    Done {
        id: TaskId,
        /// Appended to the task
        #[arg(long)]
        note: Option<String>,
    },
    /// Stop a task that has met unknowns
    #[command(after_help = "Example: cleo abort T002 --reason \"The API has no bulk endpoint\"")]
    Abort {
        id: TaskId,
        /// What was met
        #[arg(long, short)]
        reason: String,
    },
    /// Make a finished or aborted plain task ready again
    #[command(after_help = "Example: cleo reopen T002")]
    Reopen(Moving),
    /// Give a task up
    #[command(after_help = "Example: cleo cancel T002 --reason \"No longer needed\"")]
    Cancel(Moving),
    /// Mark a task as stuck on something outside the project
    #[command(after_help = "Example: cleo block T002 --reason \"Waiting for the API key\"")]
    Block(Moving),
    /// Send blocked tasks back to where they were
    #[command(after_help = "Example: cleo unblock T002")]
    Unblock {
        /// An epic stands for the blocked tasks below it
        #[arg(value_name = "ID", required = true)]
        ids: Vec<TaskId>,
        /// Kept with the task
        #[arg(long, short)]
        reason: Option<String>,
    },
    /// Make any move that the rules allow
    #[command(after_help = "Example: cleo move T002 superseded --by T007")]
    Move {
        #[command(flatten)]
        moving: Moving,
        status: TaskStatus,
        /// For superseded: the replacement
        #[arg(long, value_name = "TASK")]
        by: Option<TaskId>,
    },
}

#[derive(Args)]
pub struct Moving {
    id: TaskId,
    /// Kept with the task
    #[arg(long, short)]
    reason: Option<String>,
}

impl Command {
    fn paths(&mut self) -> impl Iterator<Item = &mut String> {
        let (named, removed): (&mut [String], &mut [String]) = match self {
            Self::Add(task) => (&mut task.fields.files, &mut []),
            Self::Bug { files, .. } => (files, &mut []),
            Self::Update(change) => (&mut change.fields.files, &mut change.remove_files),
            _ => (&mut [], &mut []),
        };
        named.iter_mut().chain(removed)
    }

    pub fn run(mut self, app: &App) -> Result<Exit> {
        for path in self.paths() {
            *path = locate::typed_in(app.cleo.start(), std::mem::take(path));
        }
        let moved = |Moving { id, reason }, to, replacement_id| {
            app.perform(
                &finish::TRANSITION,
                finish::Transition {
                    task_id: id,
                    to,
                    reason,
                    replacement_id,
                },
                show::moved,
            )
        };
        match self {
            Self::Add(task) => app.perform(&add::ADD, task.into(), show::added),
            Self::Bug {
                title,
                severity,
                description,
                parent,
                files,
            } => app.perform(
                &add::BUG,
                add::Bug {
                    title,
                    severity,
                    description,
                    parent,
                    files,
                },
                show::added,
            ),
            Self::Update(change) => app.perform(&update::UPDATE, change.into(), show::changed),
            Self::Note { id, text } => note(app, id, text.join(" ")),
            Self::Claim {
                id,
                epic,
                label,
                lease,
            } => app.perform(
                &claim::CLAIM,
                claim::Claim {
                    task_id: id,
                    epic_id: epic,
                    label,
                    lease,
                },
                |taken| taken.as_ref().map(show::started).unwrap_or_default(),
            ),
            Self::Start { id } => app.perform(&claim::START, OfTask { task_id: id }, show::started),
            Self::Release { id } => {
                app.perform(&claim::RELEASE, OfTask { task_id: id }, show::changed)
            }
            Self::Done { id, note } => app.perform(
                &finish::COMPLETE,
                finish::Complete { task_id: id, note },
                show::moved,
            ),
            Self::Abort { id, reason } => app.perform(
                &abort::ABORT,
                abort::Abort {
                    task_id: id,
                    reason,
                },
                show::aborted,
            ),
            Self::Reopen(moving) => moved(moving, Some(TaskStatus::Ready), None),
            Self::Cancel(moving) => moved(moving, Some(TaskStatus::Cancelled), None),
            Self::Block(moving) => moved(moving, Some(TaskStatus::Blocked), None),
            Self::Unblock { ids, reason } => match ids[..] {
                [id] if app.cleo.read(|cx| unblock::meant_by(cx.db, id))? == [id] => {
                    moved(Moving { id, reason }, None, None)
                }
                _ => {
                    let task_ids = OneOrMany(ids);
                    let params = unblock::Unblock { task_ids, reason };
                    app.perform(&unblock::UNBLOCK, params, show::unblocked)
                }
            },
            Self::Move { moving, status, by } => moved(moving, Some(status), by),
        }
    }
}

fn note(app: &App, id: AnyId, text: String) -> Result<Exit> {
    match id.as_meant(app)? {
        AnyId::Item(ItemId::Task(task_id)) => app.perform(
            &update::NOTE,
            update::AddNote { task_id, text },
            show::noted,
        ),
        AnyId::Item(ItemId::Spec(spec_id)) => {
            app.perform(&spec::NOTE, spec::AddNote { spec_id, text }, |_| {
                Lines::one(format!("Noted on {spec_id}."))
            })
        }
        AnyId::Decision(decision_id) => {
            app.perform(&review::NOTE, review::AddNote { decision_id, text }, |_| {
                Lines::one(format!("Noted on {decision_id}."))
            })
        }
        _ => Err(Code::InvalidInput
            .because("only a task, a decision or a specification takes notes")
            .fix("write its id like T001, ADR-001 or SPEC-001")),
    }
}
