//! Answering an agent's hook: the briefing as it starts, and the decisions that govern a file.

use std::path::{Path, PathBuf};

use cleo_core::calling::{Call, Cleo, OneOrMany};
use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::project::{Caller, Layout, Project};
use cleo_core::session::briefing;
use cleo_formats::agents::hook::Request;
use cleo_model::actor::{Actor, ActorKind};

use super::context::{self, CONTEXT};
use super::{Agent, Moment, sandbox};

/// Smaller than the command's, since an agent is told at every reading and edit of a governed file.
const EDIT_BUDGET: u32 = 250;

/// The JSON for the agent. None when there is no project, or nothing to say.
pub fn answer(cleo: &Cleo, agent: Agent, moment: Moment, input: &str) -> Result<Option<String>> {
    let request = Request::parse(input);
    let here = std::path::absolute(cleo.start())
        .map_err(|cause| Error::file("open", cleo.start(), cause))?;
    let folder = request.folder.map(|folder| here.join(folder));
    let folder = folder.filter(|folder| folder.is_dir()).unwrap_or(here);

    let caller = as_agent(&cleo.caller, agent);
    let text = match moment {
        Moment::Start => {
            project_root(&folder).map(|root| briefing(&Cleo::new(root, caller), agent))
        }
        Moment::Edit => {
            let files: Vec<_> = request.paths.iter().map(|path| folder.join(path)).collect();
            decisions(caller, &files)?
        }
    };
    let profile = agent.profile();
    Ok(text.map(|text| profile.answer.with(profile.event(moment), &text)))
}

/// A hook need not get the variables by which the agent's commands are known to be its own.
fn as_agent(caller: &Caller, agent: Agent) -> Caller {
    let mut caller = caller.clone();
    if !caller.has_given_name() {
        caller.actor = Actor::new(ActorKind::Agent, agent.to_string());
    }
    caller
}

fn project_root(path: &Path) -> Option<PathBuf> {
    let layout = Layout::around(locate::nearest_folder(path)?).ok()?;
    layout.config_file().map(|_| layout.root)
}

/// A store that cannot be read is news too: the agent is told once, here, with the fix.
fn briefing(cleo: &Cleo, agent: Agent) -> String {
    let reply = cleo.run(
        &briefing::SHOW,
        briefing::Show { budget: None },
        Call::default(),
    );
    let mut text = match reply.outcome {
        Ok(briefing) => format!("Briefing from cleo.\n{}", briefing.text),
        Err(error) => format!("cleo has no briefing: {error}"),
    };
    let project = Project::find(cleo.start()).ok();
    if let Some(advice) = project.and_then(|project| sandbox::advice(agent, &project)) {
        text += &format!("\n{advice}");
    }
    text
}

/// The project is the files' own, wherever the agent has gone meanwhile.
fn decisions(caller: Caller, files: &[PathBuf]) -> Result<Option<String>> {
    let Some(root) = files.iter().find_map(|file| project_root(file)) else {
        return Ok(None);
    };
    let paths = context::Paths {
        paths: OneOrMany(
            files
                .iter()
                .map(|file| file.to_string_lossy().into_owned())
                .collect(),
        ),
        budget: Some(EDIT_BUDGET),
    };
    let found = Cleo::new(root, caller)
        .run(&CONTEXT, paths, Call::default())
        .outcome?;
    Ok((!found.text.is_empty()).then(|| {
        let paths = clipped(&joined(&found.paths), 200);
        let what = match found.total {
            0 if found.related.iter().any(|one| one.confident) => "Decisions that bear on",
            0 => "Memories of",
            _ => "Decisions that govern",
        };
        format!("{what} {paths}, from `cleo context`:\n{}", found.text)
    }))
}
