//! Coding agents' own files: cleo's part in their configuration, and the messages of their hooks.

mod block;
mod edit;
pub mod hook;
mod json;
mod json_hooks;
mod json_server;
mod outline;
mod toml_server;
pub mod trust;

use cleo_model::{Code, Error, Result};

pub use block::{BEGIN, Block, Comments, Place};
pub use json_hooks::{Hook, Hooks, Nesting};
pub use json_server::JsonServer;
pub use outline::Outline;

use crate::splice::{self, Edit};
use crate::text;

/// The program's name on the `PATH`, and the name of its MCP server.
const PROGRAM: &str = "cleo";

/// What the MCP server needs of the user's environment, and some agents pass on only when told to.
pub const PASSED_VARIABLES: [&str; 15] = [
    "CLEO_AGENT",
    "CLEO_BASE",
    "CLEO_DATABASE_URL",
    "CLEO_HOME",
    "CLEO_SESSION",
    "PGDATABASE",
    "PGHOST",
    "PGPASSFILE",
    "PGPASSWORD",
    "PGPORT",
    "PGSSLCERT",
    "PGSSLKEY",
    "PGSSLMODE",
    "PGSSLROOTCERT",
    "PGUSER",
];

/// What cleo puts into a file that is otherwise its user's.
#[derive(Clone, Debug)]
pub enum Part {
    Block(Block),
    /// A block after which the file must still be YAML.
    YamlBlock(Block),
    Hooks(Hooks),
    JsonServer(JsonServer),
    /// The `mcp_servers` entry of Codex.
    TomlServer,
}

impl Part {
    /// The file with this part up to date. An absent file is an empty one.
    pub fn added_to(&self, file: &[u8]) -> Result<Vec<u8>> {
        self.edit(file, |text| match self {
            Self::Block(block) => block.add(text),
            Self::YamlBlock(block) => block.add(text).and_then(still_yaml),
            Self::Hooks(hooks) => hooks.add(text),
            Self::JsonServer(server) => server.add(text),
            Self::TomlServer => toml_server::add(text),
        })
    }

    /// The file without this part; empty if it held nothing else.
    pub fn taken_from(&self, file: &[u8]) -> Result<Vec<u8>> {
        // A broken file in which cleo has no part must not stand in the way.
        if !text::decode(file).text.contains(PROGRAM) {
            return Ok(file.to_vec());
        }
        self.edit(file, |text| match self {
            Self::Block(block) | Self::YamlBlock(block) => block.remove(text),
            Self::Hooks(hooks) => hooks.remove(text),
            Self::JsonServer(server) => server.remove(text),
            Self::TomlServer => toml_server::remove(text),
        })
    }

    /// Edits see LF and no byte order mark; the file keeps its own encoding and line ends.
    fn edit(&self, file: &[u8], edit: impl Fn(&str) -> Result<String>) -> Result<Vec<u8>> {
        let old = text::decode(file);
        let is_one_span = matches!(self, Self::Block(_));
        if old.text.contains('\0') || old.lossy && !is_one_span {
            return Err(Code::ValidationError
                .because("it is not UTF-8 text")
                .fix("save it as UTF-8"));
        }

        let text = edit(&old.text)?;
        if text.is_empty() && !old.text.is_empty() {
            return Ok(Vec::new());
        }
        let span = 0..old.text.len();
        Ok(splice::apply(file, &old.text, vec![Edit { span, text }]))
    }
}

fn still_yaml(text: String) -> Result<String> {
    match crate::yaml::read::<serde_json::Value>(&text) {
        Ok(_) => Ok(text),
        Err(cause) => Err(Code::ValidationError
            .because(format!("with cleo's lines it would not be valid YAML: {cause}"))
            .fix("write its lists and mappings over several lines, not in brackets, and run the command again")),
    }
}

fn malformed(cause: impl Into<String>) -> Error {
    Code::ValidationError
        .because(cause)
        .fix("correct the file, and run the command again")
}
