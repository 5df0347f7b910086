//! `cleo research` and `cleo consensus`.

use clap::{Args, Subcommand};
use cleo_core::memory::manifest;
use cleo_core::pipeline::consensus;
use cleo_model::consensus::Vote;
use cleo_model::manifest::ManifestStatus;
use cleo_model::{ManifestId, Result, TaskId};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::{input, show};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Research {
    /// Record a document; complete research completes the epic's first stage
    #[command(
        after_help = "Example: cleo research add --epic T001 --title \"Storage options\" --file notes/storage.md"
    )]
    Add(NewEntry),
    /// The documents on record
    #[command(after_help = "Example: cleo research list --epic T001")]
    List {
        /// Only this epic's
        #[arg(long)]
        epic: Option<TaskId>,
        /// Only this task's
        #[arg(long)]
        task: Option<TaskId>,
        /// research, analysis, specification, decision, …
        #[arg(long, alias = "type")]
        agent_type: Option<String>,
        /// complete, partial or blocked
        #[arg(long)]
        status: Option<ManifestStatus>,
        /// Only those with this topic
        #[arg(long)]
        topic: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// One document; for a consensus, its votes
    #[command(after_help = "Example: cleo research show M001")]
    Show { id: ManifestId },
}

#[derive(Args)]
pub struct NewEntry {
    /// What the document is about
    #[arg(long)]
    title: String,
    /// The document, from the project root
    #[arg(long)]
    file: String,
    /// The epic that it belongs to
    #[arg(long)]
    epic: Option<TaskId>,
    /// The task that produced it
    #[arg(long)]
    task: Option<TaskId>,
    /// Separated by commas
    #[arg(long, value_delimiter = ',')]
    topics: Vec<String>,
    /// Separated by commas
    #[arg(long, value_delimiter = ',')]
    findings: Vec<String>,
    /// One finding, commas and all; repeat for more
    #[arg(long)]
    finding: Vec<String>,
    /// complete (the default), partial or blocked
    #[arg(long)]
    status: Option<ManifestStatus>,
    /// It calls for action
    #[arg(long)]
    actionable: bool,
    /// Tasks or matters to follow up, separated by commas
    #[arg(long, value_delimiter = ',')]
    needs_followup: Vec<String>,
    /// Other tasks that it bears on, separated by commas
    #[arg(long, value_delimiter = ',')]
    linked_tasks: Vec<TaskId>,
    /// The kind of document
    #[arg(long, default_value = "research")]
    agent_type: String,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Consensus {
    /// Turn votes into a verdict
    #[command(
        after_help = "Example: cleo consensus add T001 \"Which store?\" --vote 'claude:SQLite:0.9:No server' --vote 'codex:Files:0.4:Easy to diff'"
    )]
    Add {
        epic: TaskId,
        question: String,
        /// VOTER:OPTION:CONFIDENCE:RATIONALE, or JSON; repeat for each vote
        #[arg(long = "vote", required = true, value_parser = input::vote, value_name = "VOTE")]
        votes: Vec<Vote>,
        /// The option under test: the verdict is REFUTED if another wins
        #[arg(long)]
        claim: Option<String>,
    },
    /// The votes and the verdict
    #[command(after_help = "Example: cleo consensus show M002")]
    Show { id: ManifestId },
}

impl Research {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Add(entry) => {
                let add = manifest::Add {
                    title: entry.title,
                    file: entry.file,
                    agent_type: entry.agent_type,
                    epic_id: entry.epic,
                    task_id: entry.task,
                    topics: entry.topics,
                    findings: [entry.findings, entry.finding].concat(),
                    status: entry.status,
                    actionable: entry.actionable,
                    needs_followup: entry.needs_followup,
                    linked_tasks: entry.linked_tasks,
                };
                app.perform(&manifest::ADD, add, show::manifest::added)
            }
            Self::List {
                epic,
                task,
                agent_type,
                status,
                topic,
                paging: Paging { limit, offset },
            } => {
                let list = manifest::List {
                    epic_id: epic,
                    task_id: task,
                    agent_type,
                    status,
                    topic,
                    limit,
                    offset,
                };
                app.perform(&manifest::LIST, list, show::manifest::list)
            }
            Self::Show { id } => app.perform(
                &manifest::SHOW,
                manifest::Show { manifest_id: id },
                show::manifest::detail,
            ),
        }
    }
}

impl Consensus {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Add {
                epic,
                question,
                votes,
                claim,
            } => {
                let record = consensus::Record {
                    epic_id: epic,
                    question,
                    votes,
                    claim,
                };
                app.perform(&consensus::RECORD, record, show::manifest::recorded)
            }
            Self::Show { id } => Research::Show { id }.run(app),
        }
    }
}
