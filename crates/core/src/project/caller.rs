//! Who is calling, as far as the environment says.

use cleo_model::actor::{Actor, ActorKind};
use cleo_model::{Result, SessionId, limits};

const UNNAMED_AGENT: &str = "agent";
const NAME_VARIABLE: &str = "CLEO_AGENT";

/// Variables that coding agents set for the commands they run, with the agent's name.
const AGENT_MARKERS: &[(&str, &str)] = &[
    ("CLAUDECODE", "claude"),
    ("CLAUDE_CODE_ENTRYPOINT", "claude"),
    ("CODEX_SANDBOX", "codex"),
    ("CODEX_SANDBOX_NETWORK_DISABLED", "codex"),
    ("CODEX_THREAD_ID", "codex"),
    ("CODEX_CI", "codex"),
    ("CURSOR_AGENT", "cursor"),
    ("GEMINI_CLI", "gemini"),
    ("COPILOT_CLI", "copilot"),
    ("COPILOT_AGENT", "copilot"),
    ("OPENCODE", "opencode"),
    ("CLINE_ACTIVE", "cline"),
    ("AI_AGENT", UNNAMED_AGENT),
];

#[derive(Clone, Debug)]
pub struct Caller {
    pub actor: Actor,
    /// The variable that shows the caller to be an agent. With one, a terminal counts for nothing.
    pub agent_marker: Option<&'static str>,
    pub session: Option<SessionId>,
    /// Hears how far long work has come: what is being done, how much is done, and of how much.
    pub progress: fn(&str, u64, u64),
}

impl Caller {
    /// A name given with `CLEO_AGENT` outranks any that a host or a client reports.
    pub fn has_given_name(&self) -> bool {
        self.agent_marker == Some(NAME_VARIABLE)
    }

    /// An agent that cleo starts.
    pub fn as_agent(&self, name: &str) -> Self {
        Self {
            actor: Actor::new(ActorKind::Agent, name),
            agent_marker: Some(NAME_VARIABLE),
            session: None,
            ..self.clone()
        }
    }

    /// What a known agent is called in its shell, so that it holds the same claims over MCP.
    pub fn known_name(client: &str) -> Option<&'static str> {
        let client = client.to_lowercase();
        let mut names = AGENT_MARKERS
            .iter()
            .map(|(_, name)| *name)
            .filter(|name| *name != UNNAMED_AGENT);
        names.find(|name| {
            client
                .split(|sign: char| !sign.is_alphanumeric())
                .any(|word| word == *name)
        })
    }

    /// The name of the machine's account.
    pub fn account() -> String {
        let names = ["USER", "LOGNAME", "USERNAME"].into_iter();
        let name = names.filter_map(std::env::var_os).find(|it| !it.is_empty());
        name.map_or_else(|| "user".into(), |it| it.to_string_lossy().into_owned())
    }

    /// A script with no terminal is recorded as an agent, under the account's name.
    pub fn from_environment(has_terminal: bool) -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());

        let named = text(NAME_VARIABLE).map(|name| (NAME_VARIABLE, name));
        let mut markers = AGENT_MARKERS
            .iter()
            .filter(|(marker, _)| variable(marker).is_some());
        let agent = named.or_else(|| {
            markers
                .next()
                .map(|(marker, name)| (*marker, name.to_string()))
        });

        let actor = match &agent {
            Some((marker, name)) => Actor::new(ActorKind::Agent, limits::line(marker, name)?),
            None => {
                let kind = if has_terminal {
                    ActorKind::Human
                } else {
                    ActorKind::Agent
                };
                Actor::new(kind, Self::account())
            }
        };
        let session = text("CLEO_SESSION").map(|id| id.parse::<SessionId>());
        Ok(Self {
            actor,
            progress: |_, _, _| {},
            agent_marker: agent.map(|(marker, _)| marker),
            session: session
                .transpose()
                .map_err(|error| error.within("CLEO_SESSION"))?,
        })
    }
}
