//! Commands that make, take and move tasks.

use clap::{Args, Subcommand};
use cleo_core::calling::OneOrMany;
use cleo_core::decisions::review;
use cleo_core::pipeline::spec;
use cleo_core::project::locate;
use cleo_core::tasks::view::OfTask;
use cleo_core::tasks::{abort, add, claim, finish, unblock, update};
use cleo_model::check::Check;
use cleo_model::nexus::Anywhere;
use cleo_model::task::{Priority, Protocol, Size, TaskProfile, TaskStatus, TaskType};
use cleo_model::{Code, Date, DecisionId, ItemId, Result, Span, TaskId};

use super::look::AnyId;
use crate::cli::app::{App, Exit};
use crate::cli::input;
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

// Not a doc comment, which clap would show as the command's own help.
// What both `add` and `update` can say of a task. In `update`, lists add to what is there.
#[derive(Args)]
pub struct Fields {
    /// What is to be done
    #[arg(long, short)]
    description: Option<String>,
    /// epic, task, subtask, bug or discovery
    #[arg(long = "type", short = 't', value_name = "TYPE")]
    kind: Option<TaskType>,
    /// critical, high, medium or low; or P0 to P3
    #[arg(long, short)]
    priority: Option<Priority>,
    /// The epic or task that it belongs to
    #[arg(long)]
    parent: Option<TaskId>,
    /// Tasks that must be done first, like T001 or api:T012, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "TASKS")]
    depends: Vec<Anywhere<TaskId>>,
    /// Separated by commas
    #[arg(long, short, alias = "label", value_delimiter = ',')]
    labels: Vec<String>,
    /// The files, folders or globs that it changes, separated by commas
    #[arg(long, alias = "file", value_delimiter = ',')]
    files: Vec<String>,
    /// Who answers for it
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// It is not ready before this date, like 2030-01-31 (UTC)
    #[arg(long, value_name = "DATE")]
    not_before: Option<Date>,
    /// s, m, l or xl
    #[arg(long)]
    size: Option<Size>,
    /// A criterion in words; repeat for more
    #[arg(long)]
    acceptance: Vec<String>,
    /// NAME=COMMAND, or JSON: cleo runs it before the task is done; repeat for more
    #[arg(long = "check", value_parser = input::check, value_name = "CHECK")]
    checks: Vec<Check>,
    /// It must be proved by its checks and approved by a person
    #[arg(long)]
    governed: bool,
    /// Accepted decisions that it implements, like ADR-001 or platform:ADR-004, separated by commas
    #[arg(long = "decision", value_delimiter = ',', value_name = "ADR")]
    decisions: Vec<Anywhere<DecisionId>>,
    /// The protocol that its agent should follow, such as adr
    #[arg(long)]
    protocol: Option<Protocol>,
}

#[derive(Args)]
pub struct Add {
    title: String,
    #[command(flatten)]
    fields: Fields,
    /// The task that it was split from or discovered in
    #[arg(long, value_name = "TASK")]
    from: Option<TaskId>,
    /// exception: it may start only while an exception entry is in force
    #[arg(long)]
    profile: Option<TaskProfile>,
}

#[derive(Args)]
pub struct Update {
    id: TaskId,
    /// A new title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Appended to the task
    #[arg(long, alias = "notes")]
    note: Option<String>,
    /// Move it, through the same gates as `cleo move`
    #[arg(long, short)]
    status: Option<TaskStatus>,
    /// For a status that needs one
    #[arg(long, short, requires = "status")]
    reason: Option<String>,
    /// Take it out from under its parent
    #[arg(long, conflicts_with = "parent")]
    no_parent: bool,
    /// Nobody answers for it any more
    #[arg(long, conflicts_with = "assignee")]
    remove_assignee: bool,
    /// It no longer waits for a date
    #[arg(long, conflicts_with = "not_before")]
    remove_not_before: bool,
    /// It is no longer governed (a person's act)
    #[arg(long, conflicts_with = "governed")]
    plain: bool,
    /// Separated by commas
    #[arg(long, value_delimiter = ',', value_name = "LABELS")]
    remove_labels: Vec<String>,
    /// Separated by commas
    #[arg(long, value_delimiter = ',', value_name = "FILES")]
    remove_files: Vec<String>,
    /// Separated by commas
    #[arg(long, value_delimiter = ',', value_name = "TASKS")]
    remove_depends: Vec<Anywhere<TaskId>>,
    /// By name (a person's act)
    #[arg(long = "remove-check", value_name = "NAME")]
    remove_checks: Vec<String>,
    /// Refuse if the task has changed since it had this version
    #[arg(long, value_name = "VERSION")]
    if_version: Option<u32>,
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

impl From<Add> for add::Add {
    fn from(
        Add {
            title,
            fields,
            from,
            profile,
        }: Add,
    ) -> Self {
        Self {
            title,
            description: fields.description,
            kind: fields.kind,
            parent: fields.parent,
            depends: fields.depends,
            labels: fields.labels,
            files: fields.files,
            priority: fields.priority,
            size: fields.size,
            assignee: fields.assignee,
            not_before: fields.not_before,
            acceptance: fields.acceptance,
            governed: fields.governed.then_some(true),
            checks: fields.checks,
            decisions: fields.decisions,
            spawned_from: from,
            protocol: fields.protocol,
            profile,
            ..Self::default()
        }
    }
}

impl From<Update> for update::Update {
    fn from(change: Update) -> Self {
        let fields = change.fields;
        Self {
            task_id: change.id,
            expected_version: change.if_version,
            title: change.title,
            description: fields.description,
            kind: fields.kind,
            priority: fields.priority,
            size: fields.size,
            protocol: fields.protocol,
            assignee: fields.assignee,
            clear_assignee: change.remove_assignee,
            not_before: fields.not_before,
            clear_not_before: change.remove_not_before,
            note: change.note,
            status: change.status,
            reason: change.reason,
            parent: fields.parent,
            clear_parent: change.no_parent,
            governed: (fields.governed || change.plain).then_some(fields.governed),
            labels: None,
            add_labels: fields.labels,
            remove_labels: change.remove_labels,
            files: None,
            add_files: fields.files,
            remove_files: change.remove_files,
            depends: None,
            add_depends: fields.depends,
            remove_depends: change.remove_depends,
            acceptance: None,
            add_acceptance: fields.acceptance,
            add_checks: fields.checks,
            remove_checks: change.remove_checks,
            add_decisions: fields.decisions,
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
