//! Commands for programs: JSON in and the envelope out, completions and the manual.

use std::io::Write;

use clap::Subcommand;
use cleo_core::admin::{self, help};
use cleo_core::calling::{Reply, parse_json};
use cleo_model::{Result, limits};

use crate::cli::app::{App, Exit, envelope};
use crate::cli::{input, manual, show};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run any operation, and print the envelope
    #[command(after_help = "Example: cleo call tasks.add '{\"title\": \"Add the index\"}'")]
    Call {
        operation: String,
        /// A JSON object, or - to read it from standard input
        params: Option<String>,
    },
    /// Apply lines of {"operation": …, "params": {…}} from standard input: all of them or none
    #[command(after_help = "Example: cleo batch < tasks.jsonl")]
    Batch,
    /// List the operations, or explain one
    #[command(after_help = "Example: cleo operations tasks.add")]
    Operations {
        operation: Option<String>,
        /// 0: everyday work. 1: also the lifecycle. 2: everything
        #[arg(long, default_value_t = 2)]
        tier: u8,
        /// As the manual's page, with each one's parameters
        #[arg(long, conflicts_with = "operation")]
        markdown: bool,
    },
    /// Print completions for a shell
    #[command(
        after_help = "Example: cleo completions bash > ~/.local/share/bash-completion/completions/cleo"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example: cleo man | man -l -")]
    Man,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Call { operation, params } => {
                let text = match params {
                    Some(dash) if dash == "-" => input::stdin(limits::REQUEST_BYTES),
                    given => Ok(given.unwrap_or_default()),
                };
                let reply = text
                    .and_then(|text| parse_json(&text))
                    .map(|params| admin::call(&app.cleo, &operation, params, app.call()));
                Ok(envelope(
                    &reply.unwrap_or_else(|error| Reply::from(Err(error))),
                ))
            }
            Self::Batch => {
                let reply = input::stdin(limits::BATCH_BYTES)
                    .map(|lines| app.cleo.batch(&lines, app.globals.dry_run));
                Ok(envelope(
                    &reply.unwrap_or_else(|error| Reply::from(Err(error))),
                ))
            }
            Self::Operations { markdown: true, .. } => {
                Ok(print_bytes(manual::operations().as_bytes()))
            }
            Self::Completions { shell } => Ok(print_bytes(&manual::completions(shell))),
            Self::Man => Ok(print_bytes(&manual::page())),
            Self::Operations {
                operation, tier, ..
            } => {
                let help = help::Help {
                    tier: Some(tier),
                    operation,
                    limit: None,
                    offset: None,
                };
                app.perform(&help::HELP, help, show::project::operations)
            }
        }
    }
}

/// cleo's own text, which needs no escaping. A reader that has gone away is no error.
fn print_bytes(text: &[u8]) -> Exit {
    let _ = std::io::stdout().write_all(text);
    Exit(0)
}
