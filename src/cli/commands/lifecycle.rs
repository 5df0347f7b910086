//! The stages around a decision: research, consensus, specification, decomposition.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use cleo_model::consensus::Vote;
use cleo_model::manifest::ManifestStatus;
use cleo_model::pipeline::{PipelineStatus, Profile, Stage as StageName, StageStatus};
use cleo_model::spec::SpecStatus;
use cleo_model::{DecisionId, ManifestId, Result, SpecId, TaskId};
use cleo_ops::memory::manifest;
use cleo_ops::pipeline::read::OfEpic;
use cleo_ops::pipeline::{consensus, control, decompose, read, spec, stats};
use cleo_ops::tasks::add::Add;

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::{input, show};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record and read research and other documents
    #[command(
        subcommand,
        after_help = "Example: cleo research add --epic T001 --title \"Storage options\" --file notes/storage.md"
    )]
    Research(Research),
    /// Record a vote
    #[command(
        subcommand,
        after_help = "Example: cleo consensus add T001 \"Which store?\" --vote 'claude:SQLite:0.9:No server'"
    )]
    Consensus(Consensus),
    /// Specifications of accepted decisions
    #[command(
        subcommand,
        after_help = "Example: cleo spec add \"Storage\" --decision ADR-001 --file spec.md"
    )]
    Spec(Spec),
    /// Make tasks from an active specification
    #[command(
        after_help = "Example: cleo decompose SPEC-001 \"Write the schema\" \"Write the queries\" --in-order"
    )]
    Decompose {
        spec: SpecId,
        /// A title, or JSON as tasks.add takes it
        #[arg(required = true, value_parser = input::task)]
        tasks: Vec<Add>,
        /// Each task depends on the one before
        #[arg(long)]
        in_order: bool,
    },
    /// Start, complete or skip a stage by hand, or see the gates
    #[command(subcommand, after_help = "Example: cleo stage complete T001 testing")]
    Stage(Stage),
    /// Epics' pipelines
    #[command(
        subcommand,
        after_help = "Example: cleo pipeline init T001 --profile rcadsd-icr"
    )]
    Pipeline(Pipeline),
}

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

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Stage {
    /// Start a stage, through its gate
    #[command(after_help = "Example: cleo stage start T001 testing")]
    Start(OfStage),
    /// Complete a stage, through its gate
    #[command(after_help = "Example: cleo stage complete T001 testing")]
    Complete(OfStage),
    /// Skip a stage (a person's act)
    #[command(after_help = "Example: cleo stage skip T001 research --reason \"Well known ground\"")]
    Skip(OfStage),
    /// Each gate, with what it still needs
    #[command(after_help = "Example: cleo stage gates T001")]
    Gates { epic: TaskId },
}

#[derive(Args)]
pub struct OfStage {
    epic: TaskId,
    stage: StageName,
    /// Kept with the transition
    #[arg(long, short)]
    reason: Option<String>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Pipeline {
    /// Give an epic a pipeline
    #[command(after_help = "Example: cleo pipeline init T001 --profile rcadsd-icr")]
    Init {
        epic: TaskId,
        /// rcasd (nine stages) or rcadsd-icr (eight)
        #[arg(long)]
        profile: Option<Profile>,
    },
    /// An epic's stages
    #[command(after_help = "Example: cleo pipeline show T001")]
    Show { epic: TaskId },
    /// All pipelines
    #[command(after_help = "Example: cleo pipeline list --status suspended")]
    List {
        /// active, suspended, completed or cancelled
        #[arg(long)]
        status: Option<PipelineStatus>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Complete the stage in hand, and start the next
    #[command(after_help = "Example: cleo pipeline advance T001")]
    Advance { epic: TaskId },
    /// Close a pipeline whose stages are all passed
    #[command(after_help = "Example: cleo pipeline complete T001")]
    Complete { epic: TaskId },
    /// Give a pipeline up (a person's act)
    #[command(
        after_help = "Example: cleo pipeline cancel T001 --reason \"Plain maintenance after all\""
    )]
    Cancel {
        epic: TaskId,
        /// Kept in the journal
        #[arg(long, short)]
        reason: String,
    },
    /// Time per stage, and gate failures
    #[command(after_help = "Example: cleo pipeline stats")]
    Stats { epic: Option<TaskId> },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Research(command) => command.run(app),
            Self::Consensus(Consensus::Add {
                epic,
                question,
                votes,
                claim,
            }) => app.perform(
                &consensus::RECORD,
                consensus::Record {
                    epic_id: epic,
                    question,
                    votes,
                    claim,
                },
                show::manifest::recorded,
            ),
            Self::Consensus(Consensus::Show { id }) => Research::Show { id }.run(app),
            Self::Spec(command) => command.run(app),
            Self::Decompose {
                spec,
                mut tasks,
                in_order,
            } => {
                for (earlier, task) in tasks.iter_mut().enumerate().skip(1).filter(|_| in_order) {
                    task.after.push(earlier);
                }
                app.perform(
                    &decompose::DECOMPOSE,
                    decompose::Decompose {
                        spec_id: spec,
                        tasks,
                    },
                    show::task::made,
                )
            }
            Self::Stage(command) => command.run(app),
            Self::Pipeline(command) => command.run(app),
        }
    }
}

impl Research {
    fn run(self, app: &App) -> Result<Exit> {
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

impl Text {
    fn read(self) -> Result<Option<String>> {
        self.file
            .map_or(Ok(self.content), |file| input::file(&file).map(Some))
    }
}

impl Spec {
    fn run(self, app: &App) -> Result<Exit> {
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

impl Stage {
    fn run(self, app: &App) -> Result<Exit> {
        let (
            OfStage {
                epic,
                stage,
                reason,
            },
            status,
        ) = match self {
            Self::Start(stage) => (stage, StageStatus::InProgress),
            Self::Complete(stage) => (stage, StageStatus::Completed),
            Self::Skip(stage) => (stage, StageStatus::Skipped),
            Self::Gates { epic } => {
                return app.perform(
                    &read::GATES,
                    OfEpic { epic_id: epic },
                    show::pipeline::gates,
                );
            }
        };
        app.perform(
            &control::RECORD,
            control::Record {
                epic_id: epic,
                stage,
                status,
                reason,
            },
            show::pipeline::detail,
        )
    }
}

impl Pipeline {
    fn run(self, app: &App) -> Result<Exit> {
        use show::pipeline::detail;
        match self {
            Self::Init { epic, profile } => app.perform(
                &control::INIT,
                control::Init {
                    epic_id: epic,
                    profile,
                },
                detail,
            ),
            Self::Show { epic } => app.perform(&read::SHOW, OfEpic { epic_id: epic }, detail),
            Self::List {
                status,
                paging: Paging { limit, offset },
            } => app.perform(
                &read::LIST,
                read::List {
                    status,
                    limit,
                    offset,
                },
                show::pipeline::list,
            ),
            Self::Advance { epic } => {
                app.perform(&control::ADVANCE, OfEpic { epic_id: epic }, detail)
            }
            Self::Complete { epic } => {
                app.perform(&control::COMPLETE, OfEpic { epic_id: epic }, detail)
            }
            Self::Cancel { epic, reason } => app.perform(
                &control::CANCEL,
                control::Cancel {
                    epic_id: epic,
                    reason,
                },
                detail,
            ),
            Self::Stats { epic } => app.perform(
                &stats::STATS,
                stats::Scope { epic_id: epic },
                show::pipeline::stats,
            ),
        }
    }
}
