//! `cleo setup`, `cleo context`, and `cleo hook`, which agents call.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use cleo_agents::setup::{self, Mode, Target};
use cleo_agents::{Agent, Moment, context, hook};
use cleo_core::calling::{OneOrMany, Reply};
use cleo_formats::text;
use cleo_model::{Error, Result, limits};

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::cli::show::agents as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Connect coding agents, git and CI to this project
    #[command(after_help = "Example: cleo setup claude git-hook")]
    Setup {
        /// claude, codex, cursor, gemini, copilot, agents-md, git-hook or ci.
        /// Unless given: the agents that the repository shows signs of, else agents-md
        #[arg(value_name = "WHAT")]
        targets: Vec<Target>,
        /// Change nothing, and fail if something is missing or outdated
        #[arg(long, conflicts_with = "remove")]
        check: bool,
        /// Take out what set-up put in; all of it, unless something is named
        #[arg(long)]
        remove: bool,
    },
    /// The decisions that govern these files or folders, with what they forbid and rejected
    #[command(after_help = "Example: cleo context src/db/pool.rs")]
    Context {
        /// They need not exist yet
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// In tokens of 4 bytes; 400 unless given
        #[arg(long)]
        budget: Option<u32>,
    },
    /// Answer an agent's hook, whose JSON is on standard input. `cleo setup` installs the calls
    #[command(
        after_help = "Example: echo '{\"tool_input\": {\"file_path\": \"src/db/pool.rs\"}}' | cleo hook claude edit"
    )]
    Hook {
        /// claude, codex, cursor, gemini or copilot
        agent: Agent,
        /// start, prompt and edit inform the agent; guard may refuse an edit, and stop a stop
        moment: Moment,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        let start = app.cleo.start();
        match self {
            Self::Setup {
                targets,
                check,
                remove,
            } => {
                let mode = match (check, remove) {
                    (true, _) => Mode::Check,
                    (_, true) => Mode::Remove,
                    _ => Mode::Add,
                };
                let dry_run = app.globals.dry_run;
                let reply = Reply {
                    dry_run,
                    ..setup::run(start, &targets, mode, dry_run).into()
                };
                Ok(app.report(reply, show::setup))
            }
            Self::Context { paths, budget } => {
                let paths = paths.iter().map(|path| absolute(&start.join(path)));
                let paths = OneOrMany(paths.collect::<Result<_>>()?);
                app.perform(
                    &context::CONTEXT,
                    context::Paths { paths, budget },
                    show::context,
                )
            }
            Self::Hook { agent, moment } => {
                // It always succeeds: to some agents, any other exit code refuses the tool.
                let _ = match hook::answer(&app.cleo, agent, moment, &hook_input()) {
                    Ok(Some(answer)) => writeln!(std::io::stdout(), "{answer}"),
                    Ok(None) => Ok(()),
                    Err(error) => write!(
                        std::io::stderr(),
                        "{}",
                        Lines::one(format!("cleo: {error}")).text()
                    ),
                };
                Ok(Exit(0))
            }
        }
    }
}

fn absolute(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::file("find", path, cause))?;
    Ok(absolute.to_string_lossy().into_owned())
}

/// Input that is too large is still read to its end, so that the agent's write does not fail.
fn hook_input() -> String {
    let (mut stdin, mut bytes) = (std::io::stdin(), Vec::new());
    if !stdin.is_terminal() {
        let _ = stdin
            .by_ref()
            .take(limits::REQUEST_BYTES)
            .read_to_end(&mut bytes);
        let _ = std::io::copy(&mut stdin, &mut std::io::sink());
    }
    text::decode(&bytes).text
}
