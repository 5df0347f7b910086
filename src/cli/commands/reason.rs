//! Commands that reason over the record.

use clap::Subcommand;
use cleo_model::likeness::Method;
use cleo_model::{Result, TaskId};
use cleo_reason::counterfactual::{self, Supposed};
use cleo_reason::target::RecordId;
use cleo_reason::{evaluate, impact, similar, timeline};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Tasks like a task or a text, and what they share with it
    #[command(
        after_help = "Examples:\n  cleo similar T014\n  cleo similar T014 --method files\n  cleo similar login timeout"
    )]
    Similar {
        /// A task's id, or words
        #[arg(required_unless_present = "evaluate", value_name = "TASK_OR_WORDS")]
        subject: Vec<String>,
        /// auto, labels, description, files or hierarchy
        #[arg(long, short)]
        method: Option<Method>,
        /// Show at most this many
        #[arg(long, short = 'n')]
        limit: Option<u32>,
        /// Hide this project's links, and score how well they are found again
        #[arg(long, conflicts_with_all = ["subject", "limit"])]
        evaluate: bool,
    },
    /// What depends on a task, a specification, a decision or a path
    #[command(after_help = "Examples:\n  cleo impact ADR-003\n  cleo impact src/db")]
    Impact {
        /// An id or a path
        target: String,
        #[command(flatten)]
        paging: Paging,
    },
    /// A record's history, and how long tasks like it took
    #[command(after_help = "Example: cleo timeline T014")]
    Timeline {
        /// A task, a specification or a decision
        id: RecordId,
        #[command(flatten)]
        paging: Paging,
    },
    /// What an act would flag, pause, free or block; nothing is changed
    #[command(
        after_help = "Examples:\n  cleo what-if supersede ADR-003\n  cleo what-if finish T014"
    )]
    WhatIf {
        /// supersede, deprecate, cancel or finish
        action: Supposed,
        /// A decision or a task
        id: RecordId,
        /// What would supersede it; a decision needs none
        #[arg(long, value_name = "ID")]
        by: Option<RecordId>,
        /// How many to show in each list
        #[arg(long, short = 'n')]
        limit: Option<u32>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Similar {
                evaluate: true,
                method,
                ..
            } => app.perform(
                &evaluate::EVALUATE,
                evaluate::Evaluate { method },
                show::reason::evaluation,
            ),
            Self::Similar {
                subject,
                method,
                limit,
                ..
            } => {
                let subject = subject.join(" ");
                let task_id = task_named(app, &subject)?;
                let asked = similar::Similar {
                    task_id,
                    query: task_id.is_none().then_some(subject),
                    method,
                    limit,
                };
                app.perform(&similar::SIMILAR, asked, show::reason::similar)
            }
            Self::Impact {
                target,
                paging: Paging { limit, offset },
            } => {
                let asked = impact::ImpactOf {
                    target: id_or_path(app, target)?,
                    limit,
                    offset,
                };
                app.perform(&impact::IMPACT, asked, show::reason::impact)
            }
            Self::Timeline {
                id,
                paging: Paging { limit, offset },
            } => {
                let asked = timeline::TimelineOf {
                    target: id,
                    limit,
                    offset,
                };
                app.perform(&timeline::TIMELINE, asked, show::reason::timeline)
            }
            Self::WhatIf {
                action,
                id,
                by,
                limit,
            } => {
                let supposed = counterfactual::Suppose {
                    action,
                    target: id,
                    by,
                    limit,
                };
                app.perform(
                    &counterfactual::COUNTERFACTUAL,
                    supposed,
                    show::reason::difference,
                )
            }
        }
    }
}

/// By its id here, or by the one that it had in another tracker.
fn task_named(app: &App, text: &str) -> Result<Option<TaskId>> {
    match text.parse() {
        Ok(id) => Ok(Some(id)),
        Err(_) => Ok(app.cleo.current_id(text)?.and_then(|id| id.parse().ok())),
    }
}

fn id_or_path(app: &App, target: String) -> Result<String> {
    match app.existing(&target) {
        Some(path) => Ok(path),
        None => Ok(task_named(app, &target)?.map_or(target, |id| id.to_string())),
    }
}
