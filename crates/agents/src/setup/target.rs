//! What can be set up, and the pieces that each is made of.

use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::system::git;
use cleo_formats::agents::{Block, Comments, Hook, Hooks, Part, Place};
use cleo_model::{Keyword, keyword};

use super::git_hook::{self, Displaced};
use crate::{Agent, Moment};

keyword! {
    Target, "thing to set up" {
        Claude = "claude" | "claude-code",
        Codex = "codex",
        Cursor = "cursor",
        Gemini = "gemini" | "gemini-cli",
        Copilot = "copilot",
        AgentsMd = "agents-md" | "agents.md" | "agents",
        GitHook = "git-hook",
        Ci = "ci",
    }
}

keyword! {
    Role, "part of a set-up" {
        Instructions = "instructions",
        Server = "mcp",
        Hooks = "hooks",
        Check = "check",
    }
}

pub(super) struct Piece {
    pub role: Role,
    /// With links followed, so that two names for one file are one file.
    pub file: PathBuf,
    /// The name by which it was reached, if that leads out of the repository.
    pub link_out: Option<&'static str>,
    pub part: Part,
    pub is_program: bool,
    pub displaced: Option<Displaced>,
}

const AGENTS_MD: &str = "AGENTS.md";
const WORKFLOW: &str = ".github/workflows/cleo.yml";

impl Target {
    pub(super) fn agent(self) -> Option<Agent> {
        Agent::exactly(self.as_str())
    }

    /// Whether the repository shows signs of being used with it.
    pub(super) fn is_detected(self, root: &Path) -> bool {
        let signs = match self.agent() {
            Some(agent) => agent.profile().signs,
            None if self == Self::AgentsMd => &[AGENTS_MD],
            None => &[],
        };
        signs
            .iter()
            .any(|sign| root.join(sign).symlink_metadata().is_ok())
    }

    /// Instructions do not count, since several agents read the same ones.
    pub(crate) fn has_own_piece(self, root: &Path) -> bool {
        let pieces = self.pieces(root).unwrap_or_default();
        pieces
            .iter()
            .any(|piece| piece.role != Role::Instructions && piece.is_present())
    }

    pub(super) fn pieces(self, root: &Path) -> Result<Vec<Piece>> {
        match self.agent() {
            Some(agent) => Ok(of_agent(agent, root)),
            None if self == Self::GitHook => git_hook::pieces(root),
            None if self == Self::Ci => Ok(vec![workflow(root)?]),
            None => Ok(vec![instructions(root, AGENTS_MD)]),
        }
    }
}

impl Piece {
    fn new(root: &Path, name: &'static str, role: Role, part: Part) -> Self {
        let file = locate::resolved(&root.join(name));
        let is_inside = file.starts_with(git::top_of_repository(root).unwrap_or(root));
        Self {
            role,
            file,
            link_out: (!is_inside).then_some(name),
            part,
            is_program: false,
            displaced: None,
        }
    }
}

fn of_agent(agent: Agent, root: &Path) -> Vec<Piece> {
    let profile = agent.profile();
    let mut pieces = vec![instructions(root, profile.instructions)];
    for (name, server) in profile.servers {
        pieces.push(Piece::new(root, name, Role::Server, server.clone()));
    }

    // Some agents refuse the tool when a hook fails, as it would for a colleague without cleo.
    let prefix = format!("cleo hook {agent} ");
    let hook = |moment: &Moment| {
        Some(Hook {
            event: profile.event(*moment)?.into(),
            matcher: profile.tools(*moment).map(str::to_owned),
            command: format!("{prefix}{moment} || true"),
        })
    };
    let wanted = Moment::ALL.iter().filter_map(hook).collect();
    let hooks = Part::Hooks(Hooks {
        nesting: profile.nesting,
        prefix,
        wanted,
    });
    pieces.push(Piece::new(root, profile.hooks_file, Role::Hooks, hooks));
    pieces
}

fn instructions(root: &Path, name: &'static str) -> Piece {
    let block = Block {
        comments: Comments::Html,
        place: Place::End,
        scaffold: "",
        body: include_str!("instructions.md").into(),
    };
    Piece::new(root, name, Role::Instructions, Part::Block(block))
}

fn workflow(root: &Path) -> Result<Piece> {
    let top = git_hook::top_of(root)?;
    let check = git_hook::check_command(root)?;
    let block = Block {
        comments: Comments::Hash,
        place: Place::AfterScaffold,
        scaffold: super::workflow::scaffold(),
        body: format!(
            "      - name: Check the change against the decisions\n        \
             run: |\n          \
             {check} --base \"origin/$GITHUB_BASE_REF\" --format github\n"
        ),
    };
    Ok(Piece::new(top, WORKFLOW, Role::Check, Part::Block(block)))
}
