//! Commands on where the store is.

use std::io::Write;

use clap::Subcommand;
use cleo_core::admin::store_move::{self, Move, Moved};
use cleo_model::Result;
use cleo_model::prose::counted;

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Share the store on a PostgreSQL server
    #[command(after_help = "Example: cleo store move postgres://cleo@db.example.com/team")]
    Store {
        #[command(subcommand)]
        command: Store,
    },
}

#[derive(Subcommand)]
pub enum Store {
    /// Move the store to a server or back, keeping the source (a person's act)
    #[command(
        after_help = "Examples:\n  cleo store move 'postgres://cleo@db.example.com/team?sslmode=verify-full'\n  cleo store move sqlite"
    )]
    Move {
        /// A postgres:// address, or `sqlite` for the clone's own file
        #[arg(value_name = "URL")]
        to: String,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        let Self::Store {
            command: Store::Move { to },
        } = self;
        let progress = |table: &str, rows: u64| {
            if rows > 0 && !app.globals.quiet {
                let rows = counted(rows as usize, "row");
                let _ = writeln!(std::io::stderr(), "  copied {table}: {rows}");
            }
        };
        let reply = store_move::move_store(&app.cleo, Move { to }, app.call(), &progress);
        Ok(app.report(reply, moved))
    }
}

fn moved(moved: &Moved) -> Lines {
    let mut lines = Lines::one(format!("Moved the store to {}.", moved.to));
    let (entries, head) = (moved.journal_entries, &moved.head);
    lines.field(
        "journal",
        format!("{entries} entries, head {head:.12} at both ends"),
    );
    lines.field("source", format!("{}, kept for reading", moved.from));
    lines.field_if("replaced", moved.kept.as_ref().map(|kept| kept.display()));
    lines.next("commit .cleo/config.toml, so that every checkout follows");
    lines
}
