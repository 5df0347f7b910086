//! From a path as a caller spells it to the path from the project root. It need not exist.

use std::fs;
use std::path::{Component, Path, PathBuf};

use cleo_model::paths;

use super::{Layout, Project};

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

/// The one spelling in which a task names a path, whichever worktree of the clone it leads into.
pub fn as_stored(project: &Project, path: &str) -> String {
    let (path, plain) = (path.trim(), paths::normalised(path.trim()));
    let may_be_elsewhere = Path::new(path).is_absolute() || paths::is_under(&plain, "..");
    let located = may_be_elsewhere.then(|| in_project(project, path));
    located.flatten().unwrap_or(plain)
}

/// From the project root, for a path that was typed in `folder`. It starts at that folder if it
/// says so, is a bare name, or leads at least as far into what exists from there as from the root.
pub fn typed_in(folder: &Path, typed: String) -> String {
    let (Ok(folder), Ok(layout)) = (dunce::canonicalize(folder), Layout::around(folder)) else {
        return typed;
    };
    let below = folder.strip_prefix(&layout.root).unwrap_or(Path::new(""));
    let path = Path::new(typed.trim());
    let depth_from = |start: &Path| {
        let steps = path.ancestors().filter(|step| *step != Path::new(""));
        steps.filter(|step| start.join(step).exists()).count()
    };

    let starts_here = match (
        path.components().next(),
        depth_from(&folder),
        depth_from(&layout.root),
    ) {
        (Some(Component::CurDir | Component::ParentDir), ..) => true,
        (Some(Component::Normal(_)), 0, 0) => {
            path.components().count() == 1
                && !path.starts_with(below.iter().next().unwrap_or_default())
        }
        (Some(Component::Normal(_)), from_here, from_root) => from_here >= from_root,
        _ => false,
    };
    match starts_here {
        true => below.join(path).to_string_lossy().into_owned(),
        false => typed,
    }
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
