//! `.cleo/config.toml`: committed, and so never a place for policy.

use std::path::Path;

use cleo_formats::adr::StatusWords;
use cleo_model::paths;
use cleo_model::sharing::{CommitId, Place};
use cleo_store::ServerAddress;

use crate::complaint::explain;
use crate::prelude::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub project_id: Uid,
    /// Where new decisions are written, from the project root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adr_dir: Option<String>,
    /// The PostgreSQL server that holds the store, without a password.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database_url: Option<String>,
    /// The model on Hugging Face by which the team searches. No clone fetches it unasked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub semantic_model: Option<String>,
    /// The log's own words for a decision's status.
    #[serde(default, skip_serializing_if = "StatusWords::is_empty")]
    pub statuses: StatusWords,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<Share>,
}

/// The log that a clone joins. Only `cleo share` founds one, so no edit here sends anything anywhere new.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Share {
    pub remote: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The log's first commit.
    pub founding: CommitId,
    /// The checks that may run whichever clone wrote them. A last `*` stands for plain arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow_commands: Vec<String>,
}

impl Share {
    pub fn place(&self) -> Result<Place> {
        Place::new(&self.remote, self.branch.as_deref())
    }
}

impl Config {
    pub fn new(project_id: Uid, adr_dir: Option<String>) -> Self {
        Self {
            project_id,
            adr_dir,
            database_url: None,
            semantic_model: None,
            statuses: StatusWords::default(),
            share: None,
        }
    }

    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(&cleo_formats::text::read(file)?.text, file)
    }

    /// `file` is only named in errors.
    pub(crate) fn parse(text: &str, file: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|cause| {
            let (problem, known) = explain(cause.message(), "key");
            let before = text
                .get(..cause.span().map_or(0, |span| span.start))
                .unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            let fix = known.map_or_else(
                || "correct that line".into(),
                |known| format!("{known}; rules are set with `cleo policy set`"),
            );
            Code::ConfigError
                .because(format!("{}, line {line}: {problem}", file.display()))
                .fix(fix)
        })?;

        if let Some(dir) = &mut config.adr_dir {
            if dir.starts_with('/') || paths::is_under(&paths::normalised(dir), "..") {
                return Err(Code::ConfigError
                    .because(format!(
                        "{}: adr_dir \"{dir}\" is outside the project",
                        file.display()
                    ))
                    .fix("give a folder from the project root, like docs/decisions"));
            }
            *dir = paths::normalised(dir);
        }
        if let Some(url) = &config.database_url {
            check_address(url).map_err(|error| error.within(file.display()))?;
        }
        let place = config.share.as_ref().map(Share::place).transpose();
        place.map_err(|error| error.within(file.display()))?;
        Ok(config)
    }

    pub fn text(&self) -> String {
        let keys = toml::to_string(self).unwrap_or_default();
        format!("# Commit this file. Rules live in the store: see `cleo policy show`.\n{keys}")
    }
}

fn check_address(url: &str) -> Result<()> {
    if url.parse::<ServerAddress>()?.password().is_some() {
        return Err(Code::ConfigError
            .because("database_url holds a password, and this file is meant to be committed")
            .fix("take it out, and give it in PGPASSWORD or ~/.pgpass; if it was committed, change it"));
    }
    Ok(())
}
