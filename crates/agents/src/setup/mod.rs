//! `cleo setup`: putting cleo into the files of agents, git and CI, and taking it out again.
//!
//! Like `init` it is no operation: it needs no store, and no agent should reach it as a tool.

mod git_hook;
mod health;
mod hook_manager;
mod originals;
mod plan;
mod steps;
mod target;
mod workflow;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::project::{Layout, Project};
use cleo_model::{Keyword, keyword};

pub(crate) use health::{agents_left_out, broken, has_no_hook, lacks_a_check};
use originals::Originals;
use plan::Plan;
use target::Piece;
pub use target::{Role, Target};

use super::sandbox;

keyword! {
    Mode, "mode" {
        Add = "add",
        Check = "check",
        Remove = "remove",
    }
}

keyword! {
    State, "state" {
        Added = "added",
        Updated = "updated",
        Current = "current",
        /// The user's own entry has cleo's name.
        Yours = "yours",
        Removed = "removed",
        /// An agent that stays set up reads the same file.
        Kept = "kept",
    }
}

results! {
    pub struct Report {
        pub mode: Mode,
        pub targets: Vec<Target>,
        pub items: Vec<Item>,
        pub total: usize,
        /// What is left for the user to do or know.
        pub notes: Vec<String>,
    }

    pub struct Item {
        pub target: Target,
        /// From the project root, where it is within it.
        pub path: String,
        pub holds: Role,
        pub state: State,
    }
}

/// With no target named: all for removal, else those that the repository uses or has set up.
pub fn run(start: &Path, named: &[Target], mode: Mode, dry_run: bool) -> Result<Report> {
    let layout = Layout::around(start)?;
    let mut setup = Setup {
        root: &layout.root,
        plan: Plan::default(),
        items: Vec::new(),
        notes: Vec::new(),
    };
    let targets = setup.choose(named, mode);
    let mut originals = Originals::read(&layout.main_root);

    // Removal needs no project, since `.cleo` may be the first thing that a leaving user deletes.
    let steps = if mode == Mode::Remove {
        setup.remove(&targets)?;
        setup.plan.steps_to_remove(&mut originals)?
    } else {
        let project = Project::find(start)?;
        targets
            .iter()
            .try_for_each(|target| setup.add(*target, &project))?;
        setup.plan.steps_to_add(&mut originals)?
    };
    if mode == Mode::Check {
        refuse_if_behind(&setup.items)?;
        if targets.contains(&Target::GitHook) {
            refuse_if_not_run(&layout.root)?;
        }
    } else if !dry_run {
        if targets.contains(&Target::GitHook) {
            originals.note_git_hook(mode == Mode::Add);
        }
        setup.plan.carry_out(&steps, originals, &layout.root)?;
    }
    Ok(Report {
        mode,
        targets,
        total: setup.items.len(),
        items: setup.items,
        notes: setup.notes,
    })
}

struct Setup<'a> {
    root: &'a Path,
    plan: Plan,
    items: Vec<Item>,
    notes: Vec<String>,
}

impl Setup<'_> {
    fn choose(&self, named: &[Target], mode: Mode) -> Vec<Target> {
        let is_meant = |target: &Target| match mode {
            _ if !named.is_empty() => named.contains(target),
            Mode::Remove => target.pieces(self.root).is_ok(),
            _ => target.is_detected(self.root) || target.has_own_piece(self.root),
        };
        let mut targets: Vec<_> = Target::ALL.iter().copied().filter(is_meant).collect();
        if targets.is_empty() {
            targets.push(Target::AgentsMd);
        }
        targets
    }

    fn add(&mut self, target: Target, project: &Project) -> Result<()> {
        let mut is_new = false;
        for piece in target.pieces(self.root)? {
            let path = self.shown(&piece.file);
            if let Some(link) = piece.link_out {
                return Err(Code::ValidationError
                    .because(format!("{link} leads out of the repository, to {path}"))
                    .fix(
                        "cleo sets up one project only; replace the link with a file of its own",
                    ));
            }
            let state = self.plan.add(&piece).map_err(|error| named(error, &path))?;
            is_new |= state == State::Added;
            if state == State::Yours {
                self.notes.push(format!(
                    "{path} has a server named cleo that runs another command, and it stays; delete it to get `cleo mcp`"
                ));
            }
            if let Some(displaced) = piece.displaced.as_ref().filter(|it| !it.has_moved) {
                self.notes.push(format!(
                    "your own hook is now {} and runs after the check; if it goes by its file name, teach it the new one",
                    self.shown(&displaced.aside)
                ));
            }
            self.list(target, &piece, state);
        }

        if let Some(agent) = target.agent() {
            let profile = agent.profile();
            self.notes.extend(is_new.then(|| {
                let (name, first_use) = (profile.name, profile.first_use);
                format!("{name}: restart it in this folder, not below it, and {first_use}")
            }));
            self.notes.extend(sandbox::advice(agent, project));
            self.notes
                .extend(sandbox::for_snapshots(agent, project).filter(|_| is_new));
        } else if target == Target::GitHook {
            self.notes.extend(git_hook::left_to_do(self.root));
        } else if target == Target::Ci && is_new {
            self.notes.extend(workflow::left_to_do());
        }
        Ok(())
    }

    fn remove(&mut self, targets: &[Target]) -> Result<()> {
        let mut pieces = Vec::new();
        for target in targets {
            pieces.extend(
                target
                    .pieces(self.root)?
                    .into_iter()
                    .map(|piece| (*target, piece)),
            );
        }
        pieces.retain(|(_, piece)| piece.link_out.is_none());
        let in_use = self.files_of_those_staying(&pieces);

        for (target, piece) in &pieces {
            let path = self.shown(&piece.file);
            if in_use.contains(&piece.file) {
                if piece.is_present() {
                    self.list(*target, piece, State::Kept);
                }
            } else if self
                .plan
                .remove(piece)
                .map_err(|error| named(error, &path))?
            {
                self.list(*target, piece, State::Removed);
            }
        }
        Ok(())
    }

    /// A target stays if it has a piece in a file that this removal does not reach.
    fn files_of_those_staying(&self, going: &[(Target, Piece)]) -> BTreeSet<PathBuf> {
        let is_reached = |piece: &Piece| going.iter().any(|(_, other)| other.file == piece.file);
        let stays = |pieces: &Vec<Piece>| {
            let mut own = pieces
                .iter()
                .filter(|piece| piece.role != Role::Instructions);
            own.any(|piece| !is_reached(piece) && piece.is_present())
        };
        let all = Target::ALL
            .iter()
            .filter_map(|target| target.pieces(self.root).ok());
        all.filter(stays)
            .flatten()
            .map(|piece| piece.file)
            .collect()
    }

    /// A piece that several targets share is listed once.
    fn list(&mut self, target: Target, piece: &Piece, state: State) {
        let (path, holds) = (self.shown(&piece.file), piece.role);
        if !self
            .items
            .iter()
            .any(|item| item.path == path && item.holds == holds)
        {
            self.items.push(Item {
                target,
                path,
                holds,
                state,
            });
        }
    }

    fn shown(&self, file: &Path) -> String {
        file.strip_prefix(self.root)
            .unwrap_or(file)
            .display()
            .to_string()
    }
}

/// An error of reading names its file already.
fn named(error: Error, path: &str) -> Error {
    if error.code == Code::ValidationError {
        error.within(format!("nothing was changed, because of {path}"))
    } else {
        error
    }
}

fn refuse_if_behind(items: &[Item]) -> Result<()> {
    let mut lines = vec!["the set-up is not current".to_owned()];
    let mut targets = BTreeSet::new();
    for item in items {
        let fault = match item.state {
            State::Added => "missing",
            State::Updated => "outdated",
            _ => continue,
        };
        lines.push(format!("{fault}: {} in {}", item.holds, item.path));
        targets.insert(item.target.as_str());
    }
    if targets.is_empty() {
        return Ok(());
    }
    Err(Code::ValidationError.because(lines.join("\n")).fix(format!(
        "run `cleo setup {}`",
        Vec::from_iter(targets).join(" ")
    )))
}

/// A hook manager's files come with a clone, but git's hooks do not.
fn refuse_if_not_run(root: &Path) -> Result<()> {
    match git_hook::left_to_do(root) {
        Some(step) => Err(Code::ValidationError
            .because("the git hook is set up, but is not in force in this clone")
            .fix(step)),
        None => Ok(()),
    }
}
