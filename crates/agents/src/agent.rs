//! The coding agents, as a table of where each keeps what.

use cleo_formats::agents::hook::Dialect;
use cleo_formats::agents::{JsonServer, Nesting, Part};
use cleo_model::keyword;

keyword! {
    Agent, "agent" {
        Claude = "claude",
        Codex = "codex",
        Cursor = "cursor",
        Gemini = "gemini",
        Copilot = "copilot",
    }
}

keyword! {
    /// When a hook is called.
    Moment, "hook" {
        Start = "start",
        Prompt = "prompt",
        Guard = "guard",
        Edit = "edit",
        Stop = "stop",
    }
}

pub(super) struct Profile {
    pub name: &'static str,
    /// Any of these shows that a repository is used with the agent.
    pub signs: &'static [&'static str],
    pub instructions: &'static str,
    pub servers: &'static [(&'static str, Part)],
    pub hooks_file: &'static str,
    pub nesting: Nesting,
    /// Without a matcher it also fires after compaction, where the agent has such an event.
    pub start_event: &'static str,
    /// An event whose answer reaches the model without stopping the tool.
    pub edit_event: &'static str,
    /// The model sees an answer with the tool's result, so only reading a file comes before its edit.
    pub file_tools: &'static str,
    /// None where a hook on the prompt can add nothing to the context.
    pub prompt_event: Option<&'static str>,
    pub guard_event: &'static str,
    pub writing_tools: &'static str,
    pub stop_event: &'static str,
    pub dialect: Dialect,
    /// Tells the agent's commands the session that its hooks are told.
    pub session_variable: Option<&'static str>,
    /// What its user does before it takes up the new files.
    pub first_use: &'static str,
    pub sandbox: Sandbox,
}

/// How a user lets the agent's commands write to a folder outside its own.
pub(super) enum Sandbox {
    /// A list of paths, between these two texts, in a file of the user's own.
    Listed {
        file: &'static str,
        before: &'static str,
        after: &'static str,
    },
    /// An environment variable of `from:to:rw` mounts.
    Mounts(&'static str),
    Unknown,
}

const SERVER: JsonServer = JsonServer {
    under: "mcpServers",
    names_transport: true,
    may_be_bare: false,
    names_variables: false,
};

const CLAUDE: Profile = Profile {
    name: "Claude Code",
    signs: &["CLAUDE.md", ".claude", ".mcp.json"],
    instructions: "CLAUDE.md",
    servers: &[(".mcp.json", Part::JsonServer(SERVER))],
    hooks_file: ".claude/settings.json",
    nesting: Nesting::Grouped,
    start_event: "SessionStart",
    edit_event: "PreToolUse",
    file_tools: "Read|Edit|MultiEdit|Write|NotebookEdit",
    prompt_event: Some("UserPromptSubmit"),
    guard_event: "PreToolUse",
    writing_tools: "Edit|MultiEdit|Write|NotebookEdit",
    stop_event: "Stop",
    dialect: Dialect::Claude,
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    first_use: "approve the server when it asks",
    sandbox: Sandbox::Listed {
        file: "~/.claude/settings.json",
        before: r#""sandbox": {"filesystem": {"allowWrite": "#,
        after: "}}",
    },
};

const CODEX: Profile = Profile {
    name: "Codex",
    signs: &[".codex"],
    instructions: "AGENTS.md",
    servers: &[(".codex/config.toml", Part::TomlServer)],
    hooks_file: ".codex/hooks.json",
    nesting: Nesting::Grouped,
    start_event: "SessionStart",
    edit_event: "PreToolUse",
    file_tools: "apply_patch",
    prompt_event: Some("UserPromptSubmit"),
    guard_event: "PreToolUse",
    writing_tools: "apply_patch",
    stop_event: "Stop",
    dialect: Dialect::Claude,
    session_variable: Some("CODEX_SESSION_ID"),
    first_use: "trust the project and allow the hooks with /hooks",
    sandbox: Sandbox::Listed {
        file: "~/.codex/config.toml",
        before: "writable_roots = ",
        after: " under [sandbox_workspace_write]",
    },
};

const CURSOR: Profile = Profile {
    name: "Cursor",
    signs: &[".cursor", ".cursorrules"],
    instructions: "AGENTS.md",
    servers: &[(".cursor/mcp.json", Part::JsonServer(SERVER))],
    hooks_file: ".cursor/hooks.json",
    nesting: Nesting::Flat,
    start_event: "sessionStart",
    edit_event: "postToolUse",
    file_tools: "Read|Write|Delete",
    prompt_event: None,
    guard_event: "preToolUse",
    writing_tools: "Write|Delete",
    stop_event: "stop",
    dialect: Dialect::Cursor,
    session_variable: None,
    first_use: "trust the workspace and turn the server on",
    sandbox: Sandbox::Listed {
        file: "~/.cursor/sandbox.json",
        before: r#""additionalReadwritePaths": "#,
        after: "",
    },
};

const GEMINI: Profile = Profile {
    name: "Gemini CLI",
    signs: &["GEMINI.md", ".gemini"],
    instructions: "GEMINI.md",
    servers: &[(
        ".gemini/settings.json",
        Part::JsonServer(JsonServer {
            names_transport: false,
            names_variables: true,
            ..SERVER
        }),
    )],
    hooks_file: ".gemini/settings.json",
    nesting: Nesting::Grouped,
    start_event: "SessionStart",
    edit_event: "AfterTool",
    file_tools: "^(read_file|write_file|replace)$",
    prompt_event: Some("BeforeAgent"),
    guard_event: "BeforeTool",
    writing_tools: "^(write_file|replace)$",
    stop_event: "AfterAgent",
    dialect: Dialect::Gemini,
    session_variable: None,
    first_use: "trust the folder",
    sandbox: Sandbox::Mounts("SANDBOX_MOUNTS"),
};

const COPILOT: Profile = Profile {
    name: "Copilot",
    signs: &[
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".github/mcp.json",
        ".vscode/mcp.json",
    ],
    instructions: ".github/copilot-instructions.md",
    // The command-line agent reads the first, and VS Code the second.
    servers: &[
        (
            ".github/mcp.json",
            Part::JsonServer(JsonServer {
                may_be_bare: true,
                ..SERVER
            }),
        ),
        (
            ".vscode/mcp.json",
            Part::JsonServer(JsonServer {
                under: "servers",
                ..SERVER
            }),
        ),
    ],
    hooks_file: ".github/hooks/cleo.json",
    nesting: Nesting::Flat,
    start_event: "sessionStart",
    edit_event: "postToolUse",
    file_tools: "view|create|edit|str_replace_editor|apply_patch",
    prompt_event: Some("userPromptSubmitted"),
    guard_event: "preToolUse",
    writing_tools: "create|edit|str_replace_editor|apply_patch",
    stop_event: "agentStop",
    dialect: Dialect::Copilot,
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    first_use: "trust the folder",
    sandbox: Sandbox::Unknown,
};

impl Agent {
    pub(super) fn profile(self) -> &'static Profile {
        match self {
            Self::Claude => &CLAUDE,
            Self::Codex => &CODEX,
            Self::Cursor => &CURSOR,
            Self::Gemini => &GEMINI,
            Self::Copilot => &COPILOT,
        }
    }
}

impl Profile {
    pub fn event(&self, moment: Moment) -> Option<&'static str> {
        match moment {
            Moment::Start => Some(self.start_event),
            Moment::Prompt => self.prompt_event,
            Moment::Guard => Some(self.guard_event),
            Moment::Edit => Some(self.edit_event),
            Moment::Stop => Some(self.stop_event),
        }
    }

    pub fn tools(&self, moment: Moment) -> Option<&'static str> {
        match moment {
            Moment::Guard => Some(self.writing_tools),
            Moment::Edit => Some(self.file_tools),
            Moment::Start | Moment::Prompt | Moment::Stop => None,
        }
    }
}
