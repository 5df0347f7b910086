//! `cleo check` and `cleo why`.

use clap::{Subcommand, ValueEnum};
use cleo_core::calling::{Nothing, Reply};
use cleo_core::project::Project;
use cleo_core::system::git;
use cleo_model::Result;
use cleo_reason::why::{self, Chain, StepKind};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::app::{App, Exit, envelope, print};
use crate::cli::lines::Lines;
use crate::cli::show::check::{self as show, Outcome};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check the staged change, or a branch, against the decisions that govern it
    #[command(after_help = "Example: cleo check --base origin/main --format github")]
    Check {
        /// Check all that has changed since this revision, by its rules and approvers
        #[arg(long, value_name = "REVISION")]
        base: Option<String>,
        /// Check every file; fail only where a rule has more violations than when it was approved
        #[arg(long, conflicts_with = "base")]
        all: bool,
        /// github adds workflow annotations; markdown is a summary for a pull request
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        /// Use only the committed files, as where the store's server is out of reach
        #[arg(long)]
        no_store: bool,
    },
    /// Why a line, a file or a record is as it is, back to the research
    #[command(after_help = "Examples:\n  cleo why src/db.rs:42\n  cleo why T014")]
    Why {
        /// An id, PATH or PATH:LINE
        target: String,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
    Markdown,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Check {
                base,
                all,
                format,
                no_store,
            } => {
                let files_only = no_store.then(|| app.cleo.without_store()).transpose()?;
                let (cleo, call) = (files_only.as_ref().unwrap_or(&app.cleo), app.call());
                Ok(match all {
                    true => {
                        let reply = cleo.run(&cleo_check::TREE, Nothing {}, call);
                        format.report(app, reply, show::tree_passed)
                    }
                    false => {
                        let reply =
                            cleo.run(&cleo_check::CHANGES, cleo_check::Changes { base }, call);
                        format.report(app, reply, show::passed)
                    }
                })
            }
            Self::Why { target } => app.perform(
                &why::WHY,
                why::Why {
                    target: with_whole_path(app, target),
                },
                chain,
            ),
        }
    }
}

/// `target` is an id or a path, which may end in `:LINE`.
fn with_whole_path(app: &App, target: String) -> String {
    let (path, line) = target.split_at(target.rfind(':').unwrap_or(target.len()));
    let whole = app.existing(path).map(|path| path + line);
    whole.unwrap_or(target)
}

impl Format {
    fn report<R>(self, app: &App, reply: Reply<R>, as_text: fn(&R) -> Lines) -> Exit
    where
        R: Clone + Serialize + DeserializeOwned + Into<Outcome>,
    {
        let outcome = || Outcome::of(&reply, folder_in_repository(app).unwrap_or_default());
        let document = match self {
            _ if app.globals.wants_json() => return envelope(&reply),
            Self::Json => return envelope(&reply),
            Self::Text => return app.report(reply, as_text),
            Self::Github => {
                print(&outcome().annotations());
                return app.report(reply, as_text);
            }
            Self::Sarif => Lines::json(&outcome().sarif()),
            Self::Markdown => outcome().markdown(),
        };
        print(&document);
        app.report(reply, |_| Lines::new())
    }
}

/// With a slash at its end.
fn folder_in_repository(app: &App) -> Option<String> {
    let root = Project::find(app.cleo.start()).ok()?.root;
    let below = root.strip_prefix(git::top_of_repository(&root)?).ok()?;
    Some(
        below
            .iter()
            .map(|part| format!("{}/", part.display()))
            .collect(),
    )
}

fn chain(chain: &Chain) -> Lines {
    let is_asked_for = chain.chain.first().is_some_and(|link| link.from_draft);
    let links = chain
        .chain
        .iter()
        .filter(|link| is_asked_for || !link.from_draft);
    let mut lines = Lines::new();
    lines.table(
        "",
        links.map(|link| {
            let id = match (&link.id, link.kind) {
                (None, _) => "missing".into(),
                (Some(id), StepKind::Commit) => format!("{id:.10}"),
                (Some(id), _) => id.clone(),
            };
            [link.kind.to_string(), id, link.text.clone()]
        }),
    );
    lines
}
