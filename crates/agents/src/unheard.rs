//! Telling an agent that its session runs without cleo's hooks, which nothing else would show.

use std::path::Path;
use std::time::Duration;

use cleo_core::calling::Observer;
use cleo_core::prelude::*;
use cleo_core::project::{Caller, Layout};
use cleo_model::Keyword;
use cleo_model::task::{Task, TaskStatus};

use super::Agent;
use super::hook_session::Session;
use super::setup::Target;

/// For an agent whose commands are not told their session: after this, the last one is taken to be over.
const LONGEST_TURN: Duration = Duration::from_secs(3600);

/// Stands for all sessions of the agent in one worktree.
pub(super) fn any_session(agent: Agent, root: &Path) -> Result<Session> {
    Session::named(&format!("{agent} in {}", root.display()))
}

pub fn warning(caller: &Caller, start: &Path) -> Option<String> {
    let agent = Agent::exactly(&caller.actor.name)?;
    let (profile, root) = (agent.profile(), Layout::around(start).ok()?.root);
    let is_heard = match profile.session_variable {
        Some(name) => Session::named(&std::env::var(name).ok()?)
            .ok()?
            .silent_for()
            .is_some(),
        None if agent == Agent::Gemini && std::env::var_os("GEMINI_CLI").is_some() => {
            let silence = any_session(agent, &root).ok()?.silent_for();
            silence.is_some_and(|silence| silence < LONGEST_TURN)
        }
        None => true,
    };
    (!is_heard && Target::exactly(agent.as_str())?.has_own_piece(&root)).then(|| {
        format!(
            "cleo's hooks have not run in this session, so no edit is checked. Tell the user to start {} in {}, and to {}",
            profile.name,
            root.display(),
            profile.first_use
        )
    })
}

pub struct MissingHooks;

impl Observer for MissingHooks {
    fn on_move(&self, cx: &Mutation, _: &Task, to: TaskStatus) -> Result<()> {
        if to == TaskStatus::InProgress
            && let Some(warning) = warning(cx.caller, &cx.project.root)
        {
            cx.warn(warning);
        }
        Ok(())
    }
}
