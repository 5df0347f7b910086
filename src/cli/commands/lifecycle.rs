//! The stages around a decision: research, consensus, specification, decomposition.

use clap::Subcommand;
use cleo_core::pipeline::decompose;
use cleo_core::tasks::add::Add;
use cleo_model::{Result, SpecId};

use super::pipeline::{Pipeline, Stage};
use super::research::{Consensus, Research};
use super::spec::Spec;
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

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Research(command) => command.run(app),
            Self::Consensus(command) => command.run(app),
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
