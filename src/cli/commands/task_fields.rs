//! The arguments of `cleo add` and `cleo update`.

use clap::Args;
use cleo_core::tasks::{add, update};
use cleo_model::check::Check;
use cleo_model::nexus::Anywhere;
use cleo_model::task::{Priority, Protocol, Size, TaskProfile, TaskStatus, TaskType};
use cleo_model::{Date, DecisionId, TaskId};

use crate::cli::input;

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
    pub files: Vec<String>,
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
    pub fields: Fields,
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
    pub fields: Fields,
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
    pub remove_files: Vec<String>,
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
