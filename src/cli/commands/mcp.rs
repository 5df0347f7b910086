//! The command that an agent's MCP client starts.

use std::io::{IsTerminal, Write};

use clap::Subcommand;
use cleo_model::{Code, Result};

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::mcp::{self, Settings};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve an agent over MCP, on standard input and output
    #[command(after_help = "Example: cleo mcp -C ~/src/shop")]
    Mcp,
}

impl Command {
    /// A failure goes to standard error even under `--json`: standard output is the protocol's.
    pub fn run(self, app: &App) -> Result<Exit> {
        let Err(error) = serve(app) else {
            return Ok(Exit(0));
        };
        let mut lines = Lines::one(format!("error: {}", error.message));
        lines.add_if(error.fix.map(|fix| format!("  fix: {fix}")));
        remark(&lines);
        Ok(Exit(error.code.exit_code()))
    }
}

fn serve(app: &App) -> Result<()> {
    if app.globals.key.is_some() {
        return Err(Code::InvalidInput
            .because("`cleo mcp` takes no --key, since the agent could then sign a person's acts")
            .fix("leave it out; a person signs by running the handoff's command"));
    }
    if std::io::stdin().is_terminal() {
        remark(&Lines::one(
            "Waiting for an MCP client; Ctrl-D ends this. `cleo setup` connects an agent.",
        ));
    }
    mcp::serve(Settings {
        start: app.cleo.start().to_owned(),
        caller: app.cleo.caller.clone(),
        dry_run: app.globals.dry_run,
    })
}

fn remark(lines: &Lines) {
    let _ = std::io::stderr().write_all(lines.text().as_bytes());
}
