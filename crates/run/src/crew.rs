//! The agents of a run, each shown to exist before anything is claimed.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use cleo_core::prelude::*;
use cleo_core::project::{FOLDER, Layout};
use cleo_model::run::Agent;

use crate::orchestrate::presets;

/// With neither field, all registered agents.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub command: Option<String>,
    /// Registered agents, or presets.
    pub names: Vec<String>,
}

pub(super) fn gather(cx: &Query, wanted: &Wanted, start: &Path) -> Result<Vec<Agent>> {
    let registered = cx.db.agents()?;
    let store_folder = Layout::around(&cx.project.root)?.main_root.join(FOLDER);
    let for_this_run = |name: &str, command| Agent {
        name: name.to_owned(),
        command,
        capabilities: Vec::new(),
        capacity: u32::MAX,
        registered_at: cx.now(),
    };

    let mut agents = Vec::new();
    if let Some(command) = &wanted.command {
        let name = if cx.caller.has_given_name() {
            cx.caller_name()
        } else {
            "agent".into()
        };
        agents.push(for_this_run(
            &name,
            limits::prose("the agent's command", command)?,
        ));
    }
    for name in &wanted.names {
        let known = registered.iter().find(|agent| agent.name == *name).cloned();
        let agent =
            known.or_else(|| Some(for_this_run(name, presets::command(name, &store_folder)?)));
        agents.push(agent.ok_or_else(|| {
            let names = registered
                .iter()
                .map(|agent| agent.name.as_str())
                .chain(presets::NAMES.iter().copied());
            Code::NotFound
                .because(format!("there is no agent \"{name:.60}\""))
                .fix(format!("use one of: {}", joined(names)))
        })?);
    }
    if agents.is_empty() {
        agents = registered;
    }
    if agents.is_empty() {
        return Err(Code::InvalidInput
            .because("no agent is named or registered")
            .fix(format!(
                "give --agent-command COMMAND, or --agent with one of {}",
                joined(presets::NAMES)
            )));
    }
    agents
        .into_iter()
        .map(|agent| {
            let command = runnable(&agent.command, start)?;
            Ok(Agent {
                command: presets::with_trust(command, &cx.project.root)?,
                ..agent
            })
        })
        .collect()
}

/// With this cleo first, so that the agent's `cleo` is one that knows the store.
pub(super) fn search_path() -> OsString {
    let own = std::env::current_exe()
        .ok()
        .and_then(|own| Some(own.parent()?.to_owned()));
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = std::env::split_paths(&inherited).collect();
    let own = own.filter(|own| !folders.contains(own));
    std::env::join_paths(own.into_iter().chain(folders)).unwrap_or(inherited)
}

/// The command, with a relative program made absolute: it will run in another folder.
fn runnable(command: &str, start: &Path) -> Result<String> {
    let shell = |args: &[&str]| {
        let mut shell = Command::new("sh");
        shell
            .args(args)
            .current_dir(start)
            .env("PATH", search_path())
            .stdin(Stdio::null())
            .output()
    };
    let parsed = shell(&["-n", "-c", command])
        .map_err(|cause| Error::file("run", Path::new("sh"), cause))?;
    if !parsed.status.success() {
        return Err(Code::InvalidInput
            .because(format!(
                "the agent's command is no shell line: {}",
                clipped(&String::from_utf8_lossy(&parsed.stderr), 200)
            ))
            .fix("correct it; nothing was claimed"));
    }

    // Where other signs stand before or in the first word, only the shell can tell what runs.
    let is_plain =
        |word: &&String| !word.contains(['$', '`', '(', '{', '~', '*', '<', '>', '|', '&', ';']);
    let words = shlex::split(&command.replace(';', " ; ")).unwrap_or_default();
    let Some(program) = words
        .iter()
        .take_while(is_plain)
        .find(|word| !word.contains('='))
    else {
        return Ok(command.to_owned());
    };
    let program = program.as_str();
    let test = if program.contains('/') {
        r#"test -f "$1" -a -x "$1""#
    } else {
        r#"command -v "$1""#
    };
    if !shell(&["-c", test, "sh", program]).is_ok_and(|found| found.status.success()) {
        return Err(Code::DependencyError
            .because(format!(
                "the agent's command \"{program:.200}\" is not found, or not executable"
            ))
            .fix("install it, or give its path; nothing was claimed"));
    }

    let absolute = std::path::absolute(start.join(program))
        .ok()
        .filter(|_| program.contains('/'));
    let quoted = absolute
        .as_ref()
        .and_then(|path| shlex::try_quote(path.to_str()?).ok());
    Ok(match (quoted, command.strip_prefix(program)) {
        (Some(quoted), Some(rest)) => format!("{quoted}{rest}"),
        _ => command.to_owned(),
    })
}
