//! From a path as a caller spells it to the path from the project root. It need not exist.

use std::fs;
use std::path::{Component, Path, PathBuf};

use cleo_core::project::{Layout, Project};
use cleo_model::paths;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// None for a path outside the project. A relative one starts at the project root.
pub fn in_project(project: &Project, path: &str) -> Option<String> {
    let path = project.root.join(path.replace('\\', "/"));
    let real = resolved(&path);

    // Agents keep worktrees beside the main one or within it, and all have the same decisions.
    let layout = nearest_folder(&real).and_then(|folder| Layout::around(folder).ok());
    let is_same_clone = |other: &Layout| {
        Layout::around(&project.root).is_ok_and(|own| own.main_root == other.main_root)
    };
    let same_clone = layout.filter(|layout| layout.root == project.root || is_same_clone(layout));
    let root = same_clone.map_or_else(|| project.root.clone(), |layout| layout.root);

    let below = real.strip_prefix(&root).or(path.strip_prefix(&root)).ok()?;
    let below = paths::normalised(&below.to_string_lossy());
    (!paths::is_under(&below, "..")).then_some(below)
}

pub fn nearest_folder(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.is_dir())
}

/// Where an absolute path leads, also through a link to a file that is yet to be made.
pub fn resolved(path: &Path) -> PathBuf {
    let mut path = canonical_so_far(path);
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path = canonical_so_far(&path.join(target));
    }
    path
}

fn canonical_so_far(path: &Path) -> PathBuf {
    let split = path.ancestors().find_map(|existing| {
        Some((
            dunce::canonicalize(existing).ok()?,
            path.strip_prefix(existing).ok()?,
        ))
    });
    let (mut real, rest) = split.unwrap_or((PathBuf::new(), path));
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
    }
    real
}

pub fn top_of_repository(root: &Path) -> Option<&Path> {
    root.ancestors().find(|folder| folder.join(".git").exists())
}
