//! Commands that keep the store safe, and find what is wrong with it.

use std::path::PathBuf;

use clap::Subcommand;
use cleo_core::admin::{backup, doctor, rebuild, restore};
use cleo_model::Result;

use crate::cli::app::{App, Exit};
use crate::cli::show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Copy the store into one SQLite file, while others go on writing
    #[command(after_help = "Example: cleo backup ../backups/")]
    Backup {
        /// A file, or a folder to make one in; else beside this clone's snapshots
        path: Option<PathBuf>,
    },
    /// Bring back a backup or a snapshot, keeping what it replaces (a person's act)
    #[command(after_help = "Example: cleo restore ../backups/project.db")]
    Restore {
        /// The newest snapshot of this clone, unless given
        file: Option<PathBuf>,
    },
    /// Find what is wrong with the set-up, and say the fix; exits 6 on a fault
    #[command(after_help = "Example: cleo doctor")]
    Doctor {
        /// Rebuild the search index if it is stale
        #[arg(long)]
        fix: bool,
        /// Make the tables again from the log, which undoes what was changed outside cleo
        #[arg(long, conflicts_with = "fix")]
        rebuild: bool,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Backup { path } => app.perform(
                &backup::BACKUP,
                backup::Backup { path },
                show::project::backed_up,
            ),
            Self::Restore { file } => Ok(app.report(
                restore::restore(&app.cleo, restore::Restore { path: file }, app.call()),
                show::project::restored,
            )),
            Self::Doctor { rebuild: true, .. } => Ok(app.report(
                rebuild::rebuild(&app.cleo, app.call()),
                show::project::rebuilt,
            )),
            Self::Doctor { fix, .. } => {
                let reply = match fix {
                    true => doctor::fix(&app.cleo, app.call()),
                    false => doctor::doctor(&app.cleo),
                };
                Ok(app.report(reply, show::project::diagnosis))
            }
        }
    }
}
