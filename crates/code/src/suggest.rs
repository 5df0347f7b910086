//! From the files that are linked to a decision to a few globs.

use std::collections::{BTreeSet, HashMap};

use cleo_model::paths;

use crate::named::{Tree, folders_of};

/// A folder stands for its files when two or more of them, and at least half, are linked.
pub fn globs(tree: &Tree, linked: &BTreeSet<&str>) -> Vec<String> {
    let mut counts = HashMap::new();
    for folder in linked.iter().flat_map(|file| folders_of(file)) {
        *counts.entry(folder).or_insert(0) += 1;
    }
    let is_mostly_linked = |folder: &&str| {
        let count = counts.get(folder).copied().unwrap_or(0);
        count >= 2 && count * 2 >= tree.size_of(folder).unwrap_or(usize::MAX)
    };
    // Only the file's own folder: one further up may hold whole parts that have nothing to do with it.
    let own_folders = linked.iter().filter_map(|file| folders_of(file).next());
    let whole: BTreeSet<_> = own_folders.filter(is_mostly_linked).collect();

    let glob = |file: &&str| match folders_of(file).filter(|it| whole.contains(it)).last() {
        Some(folder) => format!("{}/**", paths::literal(folder)),
        None => paths::literal(file),
    };
    Vec::from_iter(BTreeSet::from_iter(linked.iter().map(glob)))
}
