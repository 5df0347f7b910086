//! Acceptance checks, and what came of running them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Result, Span, Timestamp, limits, paths};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[serde(expecting = r#"a check such as {"name":"tests","command":"make test"}"#)]
pub struct Check {
    pub name: String,
    /// A shell line. Without one, the check needs matching output hashes or a person's word.
    #[serde(default)]
    pub command: Option<String>,
    /// From the project root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// Ten minutes unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// 0 unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_exit_code: Option<i32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<OutputFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputFile {
    /// From the project root.
    pub path: String,
    /// Expected: none means that the file need only exist. Found: none means that it does not.
    #[serde(default)]
    pub sha256: Option<String>,
}

impl Check {
    pub fn new(name: &str, command: &str) -> Self {
        Self {
            name: name.to_owned(),
            command: Some(command.to_owned()),
            directory: None,
            timeout: None,
            expected_exit_code: None,
            outputs: Vec::new(),
        }
    }

    pub fn time_limit(&self) -> Span {
        self.timeout.unwrap_or(Span::minutes(10))
    }

    /// As `--check` takes it: `NAME=COMMAND` where that says it all, else JSON.
    pub fn argument(&self) -> String {
        match &self.command {
            Some(command)
                if *self == Self::new(&self.name, command) && !self.name.contains(['=', '{']) =>
            {
                format!("{}={command}", self.name)
            }
            _ => serde_json::to_string(self).unwrap_or_default(),
        }
    }

    /// `tests: cargo test`, with whatever else decides whether it passes.
    pub fn describe(&self) -> String {
        let mut text = format!(
            "{}: {}",
            self.name,
            self.command.as_deref().unwrap_or("(no command)")
        );
        if let Some(directory) = &self.directory {
            text += &format!(" (in {directory})");
        }
        if let Some(code) = self.expected_exit_code {
            text += &format!(" (expects exit {code})");
        }
        for output in &self.outputs {
            text += &format!(" (makes {})", output.path);
        }
        text
    }

    /// Why the run does not cover this check, if it does not.
    pub fn shortfall(&self, run: &Run) -> Option<String> {
        if let Some(fault) = &run.fault {
            return Some(fault.clone());
        }
        let expected = self.expected_exit_code.unwrap_or(0);
        match (&self.command, run.exit_code) {
            (Some(_), Some(code)) if code == expected => {}
            (Some(_), Some(code)) => return Some(format!("exited with {code}, not {expected}")),
            (Some(_), None) => return Some("was ended by a signal".into()),
            (None, _) if self.outputs.iter().any(|output| output.sha256.is_some()) => {}
            (None, _) => return Some("has no command, and no person has attested it".into()),
        }

        self.outputs
            .iter()
            .zip(&run.outputs)
            .find_map(|(wanted, found)| match (&wanted.sha256, &found.sha256) {
                (_, None) => Some(format!("left no file {}", wanted.path)),
                (Some(hash), Some(actual)) if !hash.eq_ignore_ascii_case(actual) => Some(format!(
                    "left {} with the hash {actual}, not {hash}",
                    wanted.path
                )),
                _ => None,
            })
    }
}

/// Refuses checks that could not be told apart or that point outside the project.
pub fn validate(checks: &[Check]) -> Result<()> {
    limits::count("checks", checks.len())?;
    let mut names = std::collections::HashSet::new();
    for check in checks {
        let name = limits::line("check name", &check.name)?;
        if let Some(command) = &check.command {
            limits::prose("check command", command)?;
        }
        let mut places = check
            .outputs
            .iter()
            .map(|output| &output.path)
            .chain(&check.directory);
        if let Some(place) = places.find(|place| {
            place.starts_with('/') || paths::is_under(&paths::normalised(place), "..")
        }) {
            return Err(Code::ValidationError
                .because(format!(
                    "the check \"{name}\" names {place}, which is outside the project"
                ))
                .fix("give a path from the project root"));
        }
        if !names.insert(name.clone()) {
            return Err(Code::ValidationError
                .because(format!("two checks are named \"{name}\""))
                .fix("give each check its own name"));
        }
    }
    Ok(())
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub name: String,
    pub command: Option<String>,
    pub exit_code: Option<i32>,
    /// It timed out or could not start.
    pub fault: Option<String>,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
    /// The start and the end of what it printed.
    pub output: String,
    pub outputs: Vec<OutputFile>,
}
