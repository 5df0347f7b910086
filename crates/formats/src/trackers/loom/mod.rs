//! Loom: `runs/BEAD/bead.json`, `runs/journal.jsonl` and `decision_ledger.jsonl`.

mod bead;
mod history;

use std::path::{Path, PathBuf};

pub use bead::{bead, read};
pub use history::{Past, execution_record, read_past};

pub const RUNS: &str = "runs";
pub const JOURNAL: &str = "runs/journal.jsonl";
pub const LEDGER: &str = "decision_ledger.jsonl";
pub const BEAD: &str = "bead.json";
/// Beside a bead, which may have no other fields: the whole task, as a beads issue.
pub const WHOLE_TASK: &str = "cleo.json";

/// The folder that holds `runs/`.
pub fn recognise(path: &Path) -> Option<PathBuf> {
    let levels_up = [(JOURNAL, 2), (LEDGER, 1), (RUNS, 1)];
    let named = levels_up.iter().find(|(name, _)| path.ends_with(name));
    let root = path
        .ancestors()
        .nth(named.map_or(0, |(_, levels)| *levels))?;

    let is_loom = !bead_folders(root).is_empty()
        || root.join(LEDGER).is_file() && root.join(JOURNAL).is_file();
    is_loom.then(|| root.to_owned())
}

fn bead_folders(root: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root.join(RUNS))
        .into_iter()
        .flatten()
        .flatten();
    let folders = entries.map(|entry| entry.path());
    let mut folders: Vec<_> = folders
        .filter(|folder| folder.join(BEAD).exists())
        .collect();
    // So that work-t999 comes before work-t1000.
    folders.sort_by_cached_key(|folder| (folder.as_os_str().len(), folder.clone()));
    folders
}
