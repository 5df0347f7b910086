//! Commands that search everything.

use std::path::PathBuf;

use clap::Subcommand;
use cleo_core::calling::OneOrMany;
use cleo_core::search::evaluate::{EVALUATE, Evaluate};
#[cfg(feature = "semantic")]
use cleo_core::search::semantic;
use cleo_core::search::{SEARCH, Search};
use cleo_model::Result;
use cleo_model::search::SearchKind;

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Search decisions, specifications, research, tasks and memories
    #[command(
        after_help = "Examples:\n  cleo recall \"which database do we use\"\n  cleo recall retries --kind adr,learning --since 2030-01-01"
    )]
    Recall {
        /// A question or a few words; put `--` before one that starts with a dash
        #[arg(required = true)]
        query: Vec<String>,
        /// adr, spec, research, task, decision, pattern or learning; separated by commas
        #[arg(long, value_delimiter = ',')]
        kind: Vec<SearchKind>,
        /// Only records of this day or later
        #[arg(long, value_name = "DAY")]
        since: Option<String>,
        /// Only records of this day or earlier
        #[arg(long, value_name = "DAY")]
        until: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Search by meaning too, with a model on this machine
    #[command(after_help = "Example: cleo semantic enable")]
    Semantic {
        #[command(subcommand)]
        command: Semantic,
    },
}

#[derive(Subcommand)]
pub enum Semantic {
    /// Fetch a model, or take one from a folder, and index every record
    #[cfg(feature = "semantic")]
    #[command(
        after_help = "Examples:\n  cleo semantic enable\n  cleo semantic enable --model ~/models/all-MiniLM-L6-v2"
    )]
    Enable {
        /// A folder, or a name on Hugging Face; at first sentence-transformers/all-MiniLM-L6-v2 (91 MB)
        #[arg(long)]
        model: Option<String>,
        /// Also name it in .cleo/config.toml, which turns it on wherever the model is cached
        #[arg(long)]
        team: bool,
    },
    /// Whether it is on and works, and how much is indexed
    #[cfg(feature = "semantic")]
    #[command(after_help = "Example: cleo semantic status")]
    Status,
    /// Index all that is new, as after an import
    #[cfg(feature = "semantic")]
    #[command(after_help = "Example: cleo semantic index")]
    Index,
    /// Go back to searching by words, and delete the vectors
    #[cfg(feature = "semantic")]
    #[command(after_help = "Example: cleo semantic disable")]
    Disable {
        /// Also take it out of .cleo/config.toml
        #[arg(long)]
        team: bool,
    },
    /// Score the search of this project's decisions, by words and with the model (MRR@10)
    #[command(after_help = "Example: cleo semantic eval questions.tsv")]
    Eval {
        /// Tab-separated, with the columns `query` and `file`: the decision that answers it
        questions: PathBuf,
        /// Only the rows that have this in the column `log`
        #[arg(long)]
        log: Option<String>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Recall {
                query,
                kind,
                since,
                until,
                paging,
            } => {
                let search = Search {
                    query: query.join(" "),
                    kind: OneOrMany(kind),
                    since,
                    until,
                    limit: paging.limit_or(10),
                    offset: paging.offset,
                };
                app.perform(&SEARCH, search, show::search::found)
            }
            Self::Semantic { command } => command.run(app),
        }
    }
}

impl Semantic {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            #[cfg(feature = "semantic")]
            Self::Enable { model, team } => {
                change(app, || semantic::enable(&app.cleo, model, team))
            }
            #[cfg(feature = "semantic")]
            Self::Status => change(app, || semantic::status(&app.cleo)),
            #[cfg(feature = "semantic")]
            Self::Index => change(app, || semantic::catch_up(&app.cleo)),
            #[cfg(feature = "semantic")]
            Self::Disable { team } => change(app, || semantic::disable(&app.cleo, team)),
            Self::Eval { questions, log } => {
                let evaluate = Evaluate { questions, log };
                app.perform(&EVALUATE, evaluate, show::search::evaluation)
            }
        }
    }
}

/// A dry run fetches and deletes nothing, and shows how things stand.
#[cfg(feature = "semantic")]
fn change(app: &App, change: impl FnOnce() -> Result<semantic::Status>) -> Result<Exit> {
    let mut reply = cleo_core::calling::Reply::from(match app.globals.dry_run {
        true => semantic::status(&app.cleo),
        false => change(),
    });
    reply.dry_run = app.globals.dry_run;
    Ok(app.report(reply, show::search::status))
}
