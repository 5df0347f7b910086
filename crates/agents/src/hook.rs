//! Answering an agent's hooks. Three inform it, and two may refuse.

use std::path::{Path, PathBuf};

use cleo_core::calling::{Call, Cleo, OneOrMany};
use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::project::{Caller, Layout, Project};
use cleo_core::session::briefing;
use cleo_formats::agents::hook::{Answer, Request};
use cleo_model::actor::{Actor, ActorKind};

use super::context::{self, CONTEXT};
use super::hook_session::Session;
use super::{Agent, Moment, guard, prompt, sandbox, stop, unheard};

/// Smaller than the command's, since the agent has not asked.
const EDIT_BUDGET: u32 = 250;
const LIKELY_BYTES: usize = 360;

/// The JSON for the agent. None when there is no project, or nothing to say.
pub fn answer(cleo: &Cleo, agent: Agent, moment: Moment, input: &str) -> Result<Option<String>> {
    let request = Request::parse(input);
    let here = std::path::absolute(cleo.start())
        .map_err(|cause| Error::file("open", cleo.start(), cause))?;
    let folder = request.folder.as_ref().map(|folder| here.join(folder));
    let folder = folder.filter(|folder| folder.is_dir()).unwrap_or(here);

    let agent = host_of(agent);
    let caller = as_agent(&cleo.caller, agent);
    let session = || Session::of(agent, &request);
    let answer = match moment {
        Moment::Guard => guard::refusal(&caller, &folder, &request.files)?.map(Answer::RefuseEdit),
        Moment::Edit => {
            let files: Vec<_> = request
                .files
                .iter()
                .map(|file| folder.join(&file.path))
                .collect();
            decisions(caller, &files, &session()?)?.map(Answer::Inform)
        }
        Moment::Start | Moment::Prompt | Moment::Stop => {
            let Some(root) = project_root(&folder) else {
                return Ok(None);
            };
            let session = session()?;
            session.touch();
            unheard::any_session(agent, &root)?.touch();
            let cleo = Cleo::new(root, caller);
            match moment {
                Moment::Start => on_start(&cleo, agent, &request, &session).map(Answer::Inform),
                Moment::Prompt => on_prompt(&cleo, &request, &session)?.map(Answer::Inform),
                _ => on_stop(&cleo, &request, &session)?.map(Answer::RefuseStop),
            }
        }
    };
    let profile = agent.profile();
    let event = request.event.as_deref().or(profile.event(moment));
    Ok(answer.map(|answer| answer.to_json(profile.dialect, event.unwrap_or_default())))
}

/// Copilot runs Claude Code's hooks too, and gives this variable to hooks alone.
fn host_of(named: Agent) -> Agent {
    match std::env::var_os("COPILOT_PROJECT_DIR") {
        Some(_) if named == Agent::Claude => Agent::Copilot,
        _ => named,
    }
}

fn on_start(cleo: &Cleo, agent: Agent, request: &Request, session: &Session) -> Option<String> {
    if !session.starts(&request.source) {
        return None;
    }
    cleo.wait_for_news();
    if request.source != "compact" {
        session.forget_old_ones();
        // Without one, the stop hook holds nothing against the agent; the briefing still matters.
        let _ = stop::take_baseline(cleo, session);
    }
    Some(briefing(cleo, agent))
}

fn on_prompt(cleo: &Cleo, request: &Request, session: &Session) -> Result<Option<String>> {
    if session.begin_turn() || session.baseline(cleo.start()).is_none() {
        let _ = stop::take_baseline(cleo, session);
    }
    let (paths, mut likely) = cleo.read(|cx| {
        let words = &request.prompt;
        Ok((
            prompt::paths_in(cx, words),
            prompt::items_by_words(cx, words)?,
        ))
    })?;
    let mut entries = Vec::new();
    if !paths.is_empty() {
        let governing = governing(cleo, paths)?.text;
        likely.retain(|item| !names(&governing, &item.id));
        entries.push(governing);
    }
    entries.extend(likely.iter().map(|item| item.line(LIKELY_BYTES)));
    let news = session.news_in(entries.join("\n").trim());
    Ok(news.map(|news| format!("From cleo's record, which may bear on this request:\n{news}")))
}

fn on_stop(cleo: &Cleo, request: &Request, session: &Session) -> Result<Option<String>> {
    session.end_turn();
    if request.was_kept_going {
        return Ok(None);
    }
    stop::refusal(cleo, session)
}

/// A hook need not get the variables by which the agent's commands are known to be its own.
fn as_agent(caller: &Caller, agent: Agent) -> Caller {
    let mut caller = caller.clone();
    if !caller.has_given_name() {
        caller.actor = Actor::new(ActorKind::Agent, agent.to_string());
    }
    caller
}

pub(super) fn project_root(path: &Path) -> Option<PathBuf> {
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
fn decisions(caller: Caller, files: &[PathBuf], session: &Session) -> Result<Option<String>> {
    let Some(root) = files.iter().find_map(|file| project_root(file)) else {
        return Ok(None);
    };
    let paths = files.iter().map(|file| file.to_string_lossy().into_owned());
    let found = governing(&Cleo::new(root, caller), paths.collect())?;
    Ok(session.news_in(&found.text).map(|news| {
        let paths = clipped(&joined(&found.paths), 200);
        let is_news = |id: DecisionId| names(&news, &id.to_string());
        let what = if found.items.iter().any(|one| is_news(one.id)) {
            "Decisions that govern"
        } else if found.related.iter().any(|one| is_news(one.id)) {
            "Decisions that bear on"
        } else {
            "Memories of"
        };
        format!("{what} {paths}, from `cleo context`:\n{news}")
    }))
}

fn names(text: &str, id: &str) -> bool {
    let mut words = text.split(|sign: char| !sign.is_alphanumeric() && sign != '-');
    words.any(|word| word == id)
}

fn governing(cleo: &Cleo, paths: Vec<String>) -> Result<context::Context> {
    let paths = context::Paths {
        paths: OneOrMany(paths),
        budget: Some(EDIT_BUDGET),
    };
    cleo.run(&CONTEXT, paths, Call::default()).outcome
}
