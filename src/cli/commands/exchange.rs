//! Commands that bring records in and take them out.

use std::path::PathBuf;

use clap::Subcommand;
use cleo_core::admin::activity;
use cleo_core::calling::Nothing;
use cleo_core::interchange::{exchange, sync};
use cleo_model::Result;
use cleo_model::origin::Source;

use crate::cli::app::{App, Exit};
use crate::cli::show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Take in an export, or the tasks of beads, Backlog.md, Task Master or Loom
    #[command(
        after_help = "Examples:\n  cleo import .beads/issues.jsonl\n  cleo import backlog --dry-run"
    )]
    Import {
        /// A file, or the other tool's folder
        path: PathBuf,
        /// cleo, beads, backlog, taskmaster or loom; recognised unless given
        #[arg(long, value_name = "FORMAT")]
        from: Option<Source>,
    },
    /// Write everything as sorted JSONL, or the tasks in another tool's layout
    #[command(
        after_help = "Examples:\n  cleo export cleo.jsonl\n  cleo export issues.jsonl --to beads"
    )]
    Export {
        /// A file; for Loom, a folder
        path: PathBuf,
        /// cleo (unless given), beads or loom
        #[arg(long, alias = "format", value_name = "FORMAT")]
        to: Option<Source>,
    },
    /// Exchange with the shared log now; without one, merge the tasks in the repository and write them back
    #[command(after_help = "Example: git pull && cleo sync && git commit .cleo -m 'Sync tasks'")]
    Sync,
    /// What happened here, and in the clones whose records have arrived
    #[command(after_help = "Example: cleo log --since 7d")]
    Log {
        /// A length of time like 7d, or a date
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
        /// At most this many
        #[arg(long)]
        limit: Option<u32>,
        /// After leaving out this many of the newest
        #[arg(long)]
        offset: Option<u32>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Import { path, from } => app.perform(
                &exchange::IMPORT,
                exchange::Import { path, from },
                show::exchange::imported,
            ),
            Self::Export { path, to } => app.perform(
                &exchange::EXPORT,
                exchange::Export { path, to },
                show::exchange::exported,
            ),
            Self::Sync => app.perform(&sync::SYNC, Nothing {}, show::exchange::synced),
            Self::Log {
                since,
                limit,
                offset,
            } => app.perform(
                &activity::LOG,
                activity::Log {
                    since,
                    limit,
                    offset,
                },
                show::exchange::log,
            ),
        }
    }
}
