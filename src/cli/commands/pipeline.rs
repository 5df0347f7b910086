//! `cleo stage` and `cleo pipeline`.

use clap::{Args, Subcommand};
use cleo_core::pipeline::read::OfEpic;
use cleo_core::pipeline::{control, read, stats};
use cleo_model::pipeline::{PipelineStatus, Profile, Stage as StageName, StageStatus};
use cleo_model::{Result, TaskId};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::show;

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

impl Stage {
    pub fn run(self, app: &App) -> Result<Exit> {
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
    pub fn run(self, app: &App) -> Result<Exit> {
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
