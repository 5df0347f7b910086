//! Commands on the log that all clones share.

use clap::Subcommand;
use cleo_core::sharing::founding::{self, Share, Shared};
use cleo_core::sharing::{allowing, background};
use cleo_model::{Result, TaskId};

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give every clone the same project, through a git remote (a person's act)
    #[command(
        after_help = "Examples:\n  cleo share\n  cleo share private --branch cleo-log\n  cleo share --blank T012"
    )]
    Share {
        /// The name of a git remote; origin unless given
        remote: Option<String>,
        /// Keep the log on this branch, for a host that allows no other refs
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// Replace the log's history with a snapshot
        #[arg(long)]
        new_epoch: bool,
        /// Start a new epoch without this record's words
        #[arg(long, value_name = "ID")]
        blank: Vec<String>,
    },
    /// Let checks run here, though another clone wrote them (a person's act)
    #[command(after_help = "Example: cleo allow T002")]
    Allow {
        /// Without one, the policy's checks
        id: Option<TaskId>,
    },
    #[command(name = background::COMMAND, hide = true)]
    Exchange,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Share {
                remote,
                branch,
                new_epoch,
                blank,
            } => {
                let args = Share {
                    remote,
                    branch,
                    new_epoch,
                    blank,
                };
                app.perform(&founding::SHARE, args, shared)
            }
            Self::Allow { id } => app.perform(
                &allowing::ALLOW,
                allowing::Allow { task_id: id },
                |allowed| {
                    Lines::one(match allowed.commands.is_empty() {
                        true => "Those checks may run here already.",
                        false => "Those checks may now run here.",
                    })
                },
            ),
            Self::Exchange => background::run(&app.cleo).map(|()| Exit(0)),
        }
    }
}

fn shared(shared: &Shared) -> Lines {
    let verb = if shared.founded { "is now" } else { "is" };
    let mut lines = Lines::one(format!(
        "The project {verb} shared through {}.",
        shared.remote
    ));
    lines.field("where", format!("{}, as {}", shared.url, shared.reference));
    lines.next(
        "commit and push .cleo/config.toml; a new clone joins by itself once it has that file",
    );
    lines
}
