//! The command that serves the review desk.

use clap::Subcommand;
use cleo_model::Result;
use serde::Serialize;

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::web::{Authority, Server};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Review, decide and reconcile in a browser
    #[command(after_help = "Example: cleo web --port 7420")]
    Web {
        /// The port on 127.0.0.1; 0 picks a free one
        #[arg(long, default_value_t = 0)]
        port: u16,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Serving {
    url: String,
    read_only: bool,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        let Self::Web { port } = self;
        let authority = Authority::of(
            &app.cleo.caller,
            app.globals.key.clone(),
            app.globals.dry_run,
        );
        let server = Server::bind(&app.cleo, port, authority.clone())?;

        let serving = Serving {
            url: server.url(),
            read_only: authority.why_read_only().is_some(),
        };
        let mut globals = app.globals.clone();
        (globals.quiet, globals.dry_run) = (false, false);
        App::new(globals)?.report(Ok(serving).into(), |serving| {
            let mut lines = Lines::one(&serving.url);
            if !app.globals.quiet {
                lines.add(match authority.why_read_only() {
                    Some(why) => format!("The desk is read-only: {why}. Ctrl-C stops it."),
                    None => "Open this address, and keep it from agents: it decides in your name. Ctrl-C stops the desk.".into(),
                });
            }
            lines
        });
        server.run().map(|()| Exit(0))
    }
}
