//! Shell lines for the headless modes of well-known agents.
//!
//! Each reads the prompt on stdin, may edit files in its working folder, and may run `cleo`.

use std::path::Path;

pub const NAMES: [&str; 3] = ["claude", "codex", "gemini"];

/// `store_folder` is the `.cleo` folder of the main worktree.
pub fn command(name: &str, store_folder: &Path) -> Option<String> {
    Some(match name {
        "claude" => "claude -p --permission-mode acceptEdits --allowedTools 'Bash(cleo *)'".into(),
        // Only Codex sandboxes commands by default, and cleo has to write to the store.
        "codex" => format!(
            "codex exec --sandbox workspace-write --add-dir {} -",
            shlex::try_quote(&store_folder.to_string_lossy()).ok()?
        ),
        "gemini" => {
            "gemini --approval-mode auto_edit --allowed-tools 'run_shell_command(cleo)'".into()
        }
        _ => return None,
    })
}
