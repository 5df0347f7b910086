//! What `cleo doctor` asks about the set-up.

use std::path::Path;

use cleo_core::prelude::*;
use cleo_core::project::Layout;
use cleo_model::Keyword;

use super::originals::Originals;
use super::{Mode, Target, run};

/// For each target that was set up and is no longer whole, what it lacks.
pub(crate) fn broken(root: &Path) -> Vec<Error> {
    let was_set_up = |target: &&Target| {
        target.has_own_piece(root) || **target == Target::GitHook && had_git_hook(root)
    };
    let targets = Target::ALL.iter().filter(was_set_up);
    targets
        .filter_map(|target| run(root, &[*target], Mode::Check, true).err())
        .collect()
}

/// The agents that the repository shows signs of, and that were never set up.
pub(crate) fn agents_left_out(root: &Path) -> Vec<Target> {
    let agents = Target::ALL.iter().filter(|target| target.agent().is_some());
    agents
        .filter(|target| target.is_detected(root) && !target.has_own_piece(root))
        .copied()
        .collect()
}

/// Whether `cleo check` could be set up here, and never was.
pub(crate) fn lacks_a_check(root: &Path) -> bool {
    let checks = [Target::GitHook, Target::Ci];
    Target::GitHook.pieces(root).is_ok()
        && !had_git_hook(root)
        && !checks.iter().any(|target| target.has_own_piece(root))
}

fn had_git_hook(root: &Path) -> bool {
    Layout::around(root).is_ok_and(|layout| Originals::read(&layout.main_root).has_git_hook())
}

/// Whether neither an agent nor git would ever call cleo here.
pub(crate) fn has_no_hook(root: &Path) -> bool {
    let mut agents = Target::ALL.iter().filter(|target| target.agent().is_some());
    lacks_a_check(root) && !agents.any(|target| target.has_own_piece(root))
}
