//! `cleo migrate`: the files of the first CLEO, taken in within one transaction.

mod history;
mod known;
mod leftovers;
mod lines;
mod pipelines;
mod research;
mod sessions;
mod tally;
mod tasks;

use std::collections::BTreeMap;

use cleo_core::calling::Nothing;
use cleo_core::numbering::Renumbered;
use cleo_core::prelude::*;
use cleo_core::system::files::Retirement;
use cleo_formats::legacy::{self, File, Kind};
use cleo_model::journal::Entity;

use self::known::Known;
pub use self::leftovers::Leftovers;
pub use self::tally::MigrationCounts;
use self::tally::Reading;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&MIGRATE];

pub const MIGRATE: Operation<Nothing, Migrated> =
    Operation::mutate("admin.migrate", Tier::Rare, |cx, _| {
        cx.importing(|| migrate(cx))
    })
    .help("Take in the JSON files of the first CLEO, and rename each to .bak")
    .example("{}");

results! {
    #[derive(Default)]
    pub struct Migrated {
        #[serde(flatten)]
        pub total: MigrationCounts,
        /// By kind: `tasks`, `manifest`, `log` and so on.
        pub sources: BTreeMap<&'static str, MigrationCounts>,
        pub files: Vec<MigratedFile>,
        /// Links between tasks whose other end is in no file.
        pub dangling: usize,
        pub renumbered: Vec<Renumbered>,
    }

    pub struct MigratedFile {
        pub source: &'static str,
        pub path: String,
        /// None if the file could not be read, and stays where it is.
        pub backup: Option<String>,
        #[serde(flatten)]
        pub tally: MigrationCounts,
    }
}

fn migrate(cx: &Mutation) -> Result<Migrated> {
    let files = legacy::find(&cx.project.root);
    let mut readings: Vec<_> = files.iter().map(|file| Reading::of(cx, file)).collect();
    // Planned before anything is read, so that a write during the migration shows.
    let plan = |file: &File| Retirement::plan(&cx.project.root, &file.path);
    let retirements = files.iter().map(plan).collect::<Result<Vec<_>>>()?;

    let task_files = files.partition_point(|file| file.kind <= Kind::Archive);
    let (of_tasks, others) = readings.split_at_mut(task_files);
    let tasks = tasks::take(cx, of_tasks)?;
    let mut migrated = Migrated {
        dangling: tasks.counts.dangling,
        renumbered: tasks.renumbered,
        ..Migrated::default()
    };
    let mut known = Known::load(cx.db)?;
    for reading in others {
        take(reading, &mut known)?;
    }

    for (reading, retirement) in readings.into_iter().zip(retirements) {
        let backup = reading.was_read.then(|| retirement.backup.clone());
        if reading.was_read {
            cx.retire_file(retirement);
        }
        let (file, tally) = (reading.file, reading.tally);
        migrated.total += tally;
        *migrated.sources.entry(file.kind.name()).or_default() += tally;
        migrated.files.push(MigratedFile {
            source: file.kind.name(),
            path: file.path.clone(),
            backup,
            tally,
        });
    }
    if migrated.total.added + migrated.total.updated > 0 {
        let project = cx.project.config.project_id;
        cx.log(
            Entity::Project,
            project,
            Event::DataMigrated,
            &migrated.sources,
        )?;
        cx.take_snapshot();
    }
    Ok(migrated)
}

fn take(reading: &mut Reading, known: &mut Known) -> Result<()> {
    match reading.file.kind {
        Kind::Tasks | Kind::Archive => Ok(()),
        Kind::Sessions => sessions::take(reading, known),
        Kind::Manifest => research::take(reading, known),
        Kind::Pipelines => pipelines::take(reading, known),
        Kind::Log => history::take_log(reading, known),
        Kind::Decisions => history::take_decisions(reading, known),
        Kind::Compliance => history::take_compliance(reading, known),
        Kind::TokenUsage => history::take_token_usage(reading, known),
    }
}
