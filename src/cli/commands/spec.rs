//! `cleo spec`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use cleo_core::pipeline::spec;
use cleo_model::spec::SpecStatus;
use cleo_model::{DecisionId, Result, SpecId, TaskId};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::{input, show};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Spec {
    /// Draft a specification on an accepted decision
    #[command(after_help = "Example: cleo spec add \"Storage\" --decision ADR-001 --file spec.md")]
    Add {
        title: String,
        /// The decision that authorises it
        #[arg(long, alias = "adr")]
        decision: DecisionId,
        /// The decision's epic, or a new one, unless given
        #[arg(long)]
        epic: Option<TaskId>,
        /// Also activate it, and make this task from it: a title, or JSON as tasks.add takes it; repeat for more
        #[arg(long = "task", value_parser = input::task, value_name = "TASK")]
        tasks: Vec<cleo_core::tasks::add::Add>,
        #[command(flatten)]
        text: Text,
    },
    /// Put a draft in force
    #[command(after_help = "Example: cleo spec activate SPEC-001")]
    Activate { id: SpecId },
    /// Rewrite a draft
    #[command(after_help = "Example: cleo spec edit SPEC-001 --file spec.md")]
    Edit {
        id: SpecId,
        /// A new title
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        text: Text,
    },
    /// Take a specification out of force
    #[command(after_help = "Example: cleo spec retire SPEC-001 --as superseded")]
    Retire {
        id: SpecId,
        /// deprecated or superseded
        #[arg(long = "as", default_value = "deprecated")]
        status: SpecStatus,
    },
    /// One specification, with its decision and tasks
    #[command(after_help = "Example: cleo spec show SPEC-001")]
    Show { id: SpecId },
    /// The specifications on record
    #[command(after_help = "Example: cleo spec list --epic T001")]
    List {
        /// Only this epic's
        #[arg(long)]
        epic: Option<TaskId>,
        /// Only those on this decision
        #[arg(long)]
        decision: Option<DecisionId>,
        #[command(flatten)]
        paging: Paging,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Text {
    /// The text's file, or - for standard input
    #[arg(long)]
    file: Option<PathBuf>,
    /// The text itself
    #[arg(long)]
    content: Option<String>,
}

impl Text {
    fn read(self) -> Result<Option<String>> {
        self.file
            .map_or(Ok(self.content), |file| input::file(&file).map(Some))
    }
}

impl Spec {
    pub fn run(self, app: &App) -> Result<Exit> {
        let update = |spec_id, title, content, status| {
            app.perform(
                &spec::UPDATE,
                spec::Update {
                    spec_id,
                    title,
                    content,
                    status,
                },
                show::spec::changed,
            )
        };
        match self {
            Self::Add {
                title,
                decision,
                epic,
                tasks,
                text,
            } => {
                let content = text.read()?.ok_or_else(|| {
                    cleo_model::Code::InvalidInput
                        .because("the specification has no text")
                        .fix("give it with --file or --content")
                })?;
                app.perform(
                    &spec::ADD,
                    spec::Add {
                        epic_id: epic,
                        decision_id: decision,
                        title,
                        content,
                        tasks,
                    },
                    show::spec::changed,
                )
            }
            Self::Activate { id } => app.perform(
                &spec::ACTIVATE,
                spec::Show { spec_id: id },
                show::spec::changed,
            ),
            Self::Edit { id, title, text } => update(id, title, text.read()?, None),
            Self::Retire { id, status } => update(id, None, None, Some(status)),
            Self::Show { id } => {
                app.perform(&spec::SHOW, spec::Show { spec_id: id }, show::spec::detail)
            }
            Self::List {
                epic,
                decision,
                paging: Paging { limit, offset },
            } => app.perform(
                &spec::LIST,
                spec::List {
                    epic_id: epic,
                    decision_id: decision,
                    limit,
                    offset,
                },
                show::spec::list,
            ),
        }
    }
}
