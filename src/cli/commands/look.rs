//! Commands that read tasks.

use std::str::FromStr;

use clap::{Args, Subcommand};
use cleo_core::tasks::view::OfTask;
use cleo_core::tasks::{blockers, hierarchy, ledger, next, read};
use cleo_core::{decisions, memory, pipeline};
use cleo_model::task::{Priority, TaskStatus, TaskType};
use cleo_model::{Code, DecisionId, Error, ItemId, ManifestId, MemoryId, Result, TaskId};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List tasks
    #[command(alias = "ls", after_help = "Example: cleo list --open --label auth")]
    List(List),
    /// Show a task, a decision, a specification, a document or a memory
    #[command(after_help = "Example: cleo show T002")]
    Show { id: AnyId },
    /// Search tasks; typos are forgiven
    #[command(alias = "search", after_help = "Example: cleo find login timeout")]
    Find {
        #[arg(required = true)]
        query: Vec<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Ready work, best first, and why
    #[command(visible_alias = "ready", after_help = "Example: cleo next --epic T001")]
    Next {
        /// Only work below this task
        #[arg(long)]
        epic: Option<TaskId>,
        /// Only tasks with this label
        #[arg(long, short)]
        label: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Epics, ready work, blockers and bugs on one page
    #[command(after_help = "Example: cleo plan")]
    Plan {
        /// How many to show in each part
        #[arg(long, short = 'n')]
        limit: Option<u32>,
    },
    /// The hierarchy
    #[command(after_help = "Example: cleo tree T001")]
    Tree {
        id: Option<TaskId>,
        /// Also finished tasks without a parent
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// What is at the root of the waiting, for the project or one task
    #[command(after_help = "Example: cleo blockers T003")]
    Blockers {
        id: Option<TaskId>,
        #[command(flatten)]
        paging: Paging,
    },
    /// A task's ledger and every attempted move
    #[command(after_help = "Example: cleo journal T002")]
    Journal { id: TaskId },
}

#[derive(Args)]
pub struct List {
    /// Only this status, such as in_progress
    #[arg(long, short)]
    status: Option<TaskStatus>,
    /// Only those that are not finished
    #[arg(long)]
    open: bool,
    /// Only those that an ended decision has flagged
    #[arg(long)]
    flagged: bool,
    /// Only this task's children
    #[arg(long)]
    parent: Option<TaskId>,
    /// epic, task, subtask, bug or discovery
    #[arg(long = "type", short = 't', value_name = "TYPE")]
    kind: Option<TaskType>,
    /// critical, high, medium or low
    #[arg(long, short)]
    priority: Option<Priority>,
    /// Only those with this label
    #[arg(long, short)]
    label: Option<String>,
    /// Only those that are assigned to this name
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// Only those that this agent holds
    #[arg(long, value_name = "AGENT")]
    claimed_by: Option<String>,
    #[command(flatten)]
    paging: Paging,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::List(List {
                status,
                open,
                flagged,
                parent,
                kind,
                priority,
                label,
                assignee,
                claimed_by,
                paging: Paging { limit, offset },
            }) => {
                let list = read::List {
                    status,
                    open,
                    needs_review: flagged,
                    without_bare_epics: kind.is_none() && !flagged && !app.globals.wants_json(),
                    parent,
                    kind,
                    priority,
                    label,
                    assignee,
                    claimed_by,
                    limit,
                    offset,
                };
                app.perform(&read::LIST, list, show::tasks::list)
            }
            Self::Show { id } => show_any(app, id),
            Self::Find { query, paging } => app.perform(
                &read::FIND,
                read::Find {
                    query: query.join(" "),
                    limit: paging.limit_or(20),
                    offset: paging.offset,
                },
                show::tasks::found,
            ),
            Self::Next {
                epic,
                label,
                paging,
            } => app.perform(
                &next::NEXT,
                next::Next {
                    epic_id: epic,
                    label,
                    limit: paging.limit_or(10),
                    offset: paging.offset,
                },
                show::tasks::next,
            ),
            Self::Plan { limit } => {
                app.perform(&next::PLAN, next::PlanOf { limit }, show::tasks::plan)
            }
            Self::Tree { id, all, paging } => app.perform(
                &hierarchy::TREE,
                hierarchy::Tree {
                    task_id: id,
                    all,
                    limit: paging.limit_or(200),
                    offset: paging.offset,
                },
                show::tasks::tree,
            ),
            Self::Blockers {
                id,
                paging: Paging { limit, offset },
            } => app.perform(
                &blockers::BLOCKERS,
                blockers::Blockers {
                    task_id: id,
                    limit,
                    offset,
                },
                show::tasks::blockers,
            ),
            Self::Journal { id } => app.perform(
                &ledger::JOURNAL,
                OfTask { task_id: id },
                show::task::journal,
            ),
        }
    }
}

/// The id of anything that `cleo show` can show.
#[derive(Clone, Copy)]
pub enum AnyId {
    Item(ItemId),
    Decision(DecisionId),
    Manifest(ManifestId),
    Memory(MemoryId),
}

impl FromStr for AnyId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = text.parse().map(Self::Item);
        id.or_else(|_| text.parse().map(Self::Decision))
            .or_else(|_| text.parse().map(Self::Manifest))
            .or_else(|_| text.parse().map(Self::Memory))
            .map_err(|_| {
                Code::InvalidInput
                    .because(format!("\"{text:.60}\" is not an id"))
                    .fix("write it like T001, ADR-001, SPEC-001, M001 or L001")
            })
    }
}

impl AnyId {
    /// `D7` reads as the id of a memory. Where there is no such memory, a log may call a decision so.
    pub fn as_meant(self, app: &App) -> Result<Self> {
        let Self::Memory(memory_id) = self else {
            return Ok(self);
        };
        if app.cleo.read(|cx| cx.db.memory(memory_id)).is_ok() {
            return Ok(self);
        }
        let id = app.cleo.current_id(&memory_id.to_string())?;
        Ok(id.and_then(|id| id.parse().ok()).unwrap_or(self))
    }
}

fn show_any(app: &App, id: AnyId) -> Result<Exit> {
    match id.as_meant(app)? {
        AnyId::Item(ItemId::Task(task_id)) => {
            app.perform(&read::SHOW, OfTask { task_id }, show::task::detail)
        }
        AnyId::Item(ItemId::Spec(spec_id)) => app.perform(
            &pipeline::spec::SHOW,
            pipeline::spec::Show { spec_id },
            show::spec::detail,
        ),
        AnyId::Decision(decision_id) => app.perform(
            &decisions::read::SHOW,
            decisions::read::Show { decision_id },
            show::decision::detail,
        ),
        AnyId::Manifest(manifest_id) => app.perform(
            &memory::manifest::SHOW,
            memory::manifest::Show { manifest_id },
            show::manifest::detail,
        ),
        AnyId::Memory(memory_id) => app.perform(
            &memory::read::SHOW,
            memory::read::Show { memory_id },
            show::memory::detail,
        ),
    }
}
