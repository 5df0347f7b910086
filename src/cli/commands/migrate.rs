//! The command that takes in the first CLEO's files.

use clap::Subcommand;
use cleo_core::calling::Nothing;
use cleo_model::Result;
use cleo_model::prose::{clipped, counted};
use cleo_trackers::legacy::{self, Migrated, MigratedFile};

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Take in the JSON files of the first CLEO, and rename each to .bak
    #[command(after_help = "Example: cleo migrate --dry-run")]
    Migrate,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        app.perform(&legacy::MIGRATE, Nothing {}, |result| {
            migrated(result, app.globals.dry_run)
        })
    }
}

fn migrated(migrated: &Migrated, dry_run: bool) -> Lines {
    if migrated.files.is_empty() {
        return Lines::one("Nothing to migrate: no file of the first CLEO is left here.");
    }
    let mut lines = Lines::one(format!(
        "{} {} from {}.",
        if dry_run { "Would take in" } else { "Took in" },
        counted(migrated.total.added + migrated.total.updated, "record"),
        counted(migrated.files.len(), "file")
    ));
    let heading = ["", "read", "added", "updated", "unchanged", "skipped", ""].map(String::from);
    let rows = migrated.files.iter().map(row);
    lines.table("  ", std::iter::once(heading).chain(rows));

    for task in &migrated.renumbered {
        let (from, to, title) = (&task.from, &task.to, clipped(&task.title, 60));
        lines.add(format!("  {from} was taken, so \"{title}\" is {to}"));
    }
    if dry_run {
        lines.next("cleo migrate");
    } else {
        if migrated.files.iter().any(|file| file.backup.is_some()) {
            lines.add("Each file that was read is kept as a .bak beside its old place.");
        }
        lines.next("cleo status");
    }
    lines
}

fn row(file: &MigratedFile) -> [String; 7] {
    let tally = file.tally;
    let remark = match file.backup {
        Some(_) => "",
        None => "unreadable, left in place",
    };
    [
        file.path.clone(),
        tally.parsed.to_string(),
        tally.added.to_string(),
        tally.updated.to_string(),
        tally.unchanged.to_string(),
        tally.skipped.to_string(),
        remark.into(),
    ]
}
