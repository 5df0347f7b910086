//! Shell lines for the headless modes of well-known agents.
//!
//! Each reads the prompt on stdin, and may edit files in its working folder, use cleo's MCP tools,
//! and run `cleo` and a few ordinary commands.

use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::project::snapshots;
use cleo_formats::agents::{PASSED_VARIABLES, trust};
use cleo_formats::text;

pub const NAMES: [&str; 4] = ["claude", "codex", "gemini", "copilot"];

/// For the agents that have no sandbox, and allow commands by how they begin.
const COMMANDS: [&str; 9] = [
    "cleo",
    "git status",
    "git diff",
    "git log",
    "git add",
    "git commit",
    "git mv",
    "git rm",
    "mkdir",
];

/// Names the file that holds [`gemini_policy`].
pub const GEMINI_POLICY: &str = "CLEO_GEMINI_POLICY";
const GEMINI_TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";

/// `store_folder` is the `.cleo` folder of the main worktree.
pub fn command(name: &str, store_folder: &Path) -> Option<String> {
    // Given here, so that the tools are there also where the set-up is not committed.
    let servers = json!({"mcpServers": {"cleo": {"command": "cleo", "args": ["mcp"]}}});
    let allowed = |spell: fn(&str) -> String| COMMANDS.map(spell).join(" ");
    Some(match name {
        "claude" => format!(
            "claude -p --permission-mode acceptEdits --mcp-config '{servers}' --allowedTools mcp__cleo {} {}",
            allowed(|command| format!("'Bash({command} *)'")),
            with_the_task_variable()
        ),
        "codex" => codex(store_folder)?,
        // Naming a policy replaces the user's own, unless those are named too.
        "gemini" => format!(
            "gemini --approval-mode auto_edit --policy \"${GEMINI_POLICY}\" --policy \"${{GEMINI_CLI_HOME:-$HOME}}/.gemini/policies\""
        ),
        "copilot" => format!(
            "copilot -p \"$(cat)\" --no-ask-user --additional-mcp-config '{servers}' --allow-tool write cleo {}",
            allowed(|command| format!("'shell({command}:*)'"))
        ),
        _ => return None,
    })
}

/// Claude Code runs a command that holds a variable only if a rule spells out all of it.
fn with_the_task_variable() -> String {
    let rules = ["done", "complete", "show"].map(|command| {
        format!(r#"'Bash(cleo {command} $CLEO_TASK)' 'Bash(cleo {command} "$CLEO_TASK")'"#)
    });
    rules.join(" ")
}

/// Gemini CLI takes what it may do from a file. Any rule of the user's own outranks these.
pub fn gemini_policy() -> String {
    let shell = "toolName = \"run_shell_command\"";
    let rules = [
        "mcpName = \"cleo\"\ntoolName = \"*\"".to_owned(),
        format!(
            "{shell}\ncommandPrefix = {}\nallowRedirection = true",
            json!(COMMANDS)
        ),
        // One file, by a path that stays in the worktree.
        format!("{shell}\ncommandRegex = '{}'", r#"rm \w[\w/-]*\.?\w*""#),
    ];
    let allowed =
        rules.map(|rule| format!("[[rule]]\n{rule}\ndecision = \"allow\"\npriority = 0\n"));
    allowed.join("\n")
}

/// Its sandbox allows any command, but cleo has to write to the store. Its login shell may reset `PATH`.
fn codex(store_folder: &Path) -> Option<String> {
    let folders = [
        Some(store_folder.to_owned()),
        snapshots::folder(&store_folder.join("cleo.db")),
    ];
    let mut line = "codex exec --sandbox workspace-write -c allow_login_shell=false".to_owned();
    for folder in folders.iter().flatten() {
        line += &format!(" --add-dir {}", shlex::try_quote(folder.to_str()?).ok()?);
    }
    for (setting, value) in [
        ("command", json!("cleo")),
        ("args", json!(["mcp"])),
        ("env_vars", json!(PASSED_VARIABLES)),
        ("default_tools_approval_mode", json!("approve")),
    ] {
        line += &format!(" -c 'mcp_servers.cleo.{setting}={value}'");
    }
    Some(line + " -")
}

/// Passes the user's trust in the repository on to the run's worktrees, which lie outside it.
pub fn with_trust(command: String, root: &Path) -> Result<String> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let folder = |name| variable(name).map(PathBuf::from);
    let read = |file: PathBuf| text::read(&file).map(|read| read.text).unwrap_or_default();
    let home = std::env::home_dir().unwrap_or_default();

    if let Some(arguments) = command.strip_prefix("copilot -p ") {
        let own = folder("COPILOT_HOME").unwrap_or(home.join(".copilot"));
        if trust::of_copilot(&read(own.join("config.json")), root) {
            return Ok(format!("copilot --trust-folder -p {arguments}"));
        }
    } else if command.starts_with("gemini --approval-mode ")
        && !command.contains("--skip-trust")
        && variable(GEMINI_TRUST).is_none()
    {
        let own = folder("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini");
        let list = folder("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
        let list = read(list.unwrap_or(own.join("trustedFolders.json")));
        if !trust::of_gemini(&read(own.join("settings.json")), &list, root) {
            return Err(Code::DependencyError
                .because(format!(
                    "Gemini CLI works only in a trusted folder, and {} is not one",
                    root.display()
                ))
                .fix("start `gemini` there once, and trust the folder; nothing was claimed"));
        }
        return Ok(format!("{GEMINI_TRUST}=true {command}"));
    }
    Ok(command)
}
