//! Other projects: their names, and the links that tie work here to their tasks and decisions.

use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::journal::{Audited, Entity};
use crate::{Code, Error, Result, TaskId, Timestamp, Uid, keyword};

const LONGEST_NAME: usize = 64;

/// What one machine's registry calls a project. Always in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProjectName(String);

impl ProjectName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn with<Id>(&self, id: Id) -> Remote<Id> {
        Remote {
            project: self.clone(),
            id,
        }
    }
}

impl fmt::Display for ProjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl FromStr for ProjectName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim();
        let is_allowed = |sign: char| sign.is_alphanumeric() || "-_.".contains(sign);
        if name.starts_with(char::is_alphanumeric)
            && name.chars().all(is_allowed)
            && name.chars().count() <= LONGEST_NAME
        {
            return Ok(Self(name.to_lowercase()));
        }
        Err(Code::InvalidInput
            .because(format!("\"{text:.80}\" is not the name of a project"))
            .fix(format!(
                "start with a letter or digit, and use up to {LONGEST_NAME} of those and - _ ."
            )))
    }
}

crate::json_as_text!(ProjectName, { "type": "string", "examples": ["api"] });

/// A record of another project: `api:T012`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Remote<Id> {
    pub project: ProjectName,
    pub id: Id,
}

/// A record of this project or of another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Anywhere<Id> {
    Here(Id),
    There(Remote<Id>),
}

impl<Id: Copy> Anywhere<Id> {
    pub fn here(&self) -> Option<Id> {
        match self {
            Self::Here(id) => Some(*id),
            Self::There(_) => None,
        }
    }

    pub fn there(&self) -> Option<&Remote<Id>> {
        match self {
            Self::Here(_) => None,
            Self::There(remote) => Some(remote),
        }
    }
}

impl<Id: fmt::Display> fmt::Display for Remote<Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}:{}", self.project, self.id))
    }
}

impl<Id: fmt::Display> fmt::Display for Anywhere<Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Here(id) => id.fmt(f),
            Self::There(remote) => remote.fmt(f),
        }
    }
}

impl<Id: FromStr<Err = Error>> FromStr for Anywhere<Id> {
    type Err = Error;

    /// `main:3` names no project: other trackers write their own ids so.
    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':') {
            Some((project, id)) if id.trim().starts_with(char::is_alphabetic) => {
                Ok(Self::There(Remote {
                    project: project.parse()?,
                    id: id.parse()?,
                }))
            }
            _ => text.parse().map(Self::Here),
        }
    }
}

impl<'de, Id: FromStr<Err = Error>> Deserialize<'de> for Anywhere<Id> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}

/// In JSON both are text, like the id inside.
macro_rules! written_as_text {
    ($($name:ident),+) => {$(
        impl<Id: fmt::Display> Serialize for $name<Id> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<Id: JsonSchema> JsonSchema for $name<Id> {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                Id::schema_name()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                Id::json_schema(generator)
            }
        }
    )+};
}
written_as_text!(Remote, Anywhere);

/// A project in the registry.
#[derive(Clone, Debug)]
pub struct Registration {
    pub project_id: Uid,
    pub name: ProjectName,
    /// Its folder in the main worktree.
    pub root: String,
    /// The server that the environment named when it was registered, without a password.
    pub server: Option<String>,
    pub writable: bool,
    /// The decisions known to have ended. No copy in which one still holds may be registered.
    pub ended: Vec<Uid>,
    pub registered_at: Timestamp,
    /// The row stays, so that `ended` is not forgotten.
    pub removed_at: Option<Timestamp>,
}

/// One project's copy of a pattern in the global library.
#[derive(Clone, Debug)]
pub struct Contribution {
    /// The same for all copies that say the same.
    pub gist: String,
    pub project_id: Uid,
    pub project_name: ProjectName,
    pub pattern: crate::memory::Pattern,
    pub shared_at: Timestamp,
}

keyword! {
    Tie, "kind of link" {
        DependsOn = "depends_on",
        RestsOn = "rests_on",
    }
}

/// Ties a task to a record of another project. The two uids identify that record;
/// the name, id and title are as they were when it was made, for when the project cannot be read.
#[derive(Clone, Debug)]
pub struct RemoteLink {
    pub uid: Uid,
    pub task_id: TaskId,
    pub tie: Tie,
    pub project_id: Uid,
    pub target_uid: Uid,
    pub project_name: ProjectName,
    pub target_number: u32,
    pub title: String,
    pub created_at: Timestamp,
    pub retired_at: Option<Timestamp>,
}

impl RemoteLink {
    pub fn target(&self) -> (Uid, Uid) {
        (self.project_id, self.target_uid)
    }
}

impl Audited for RemoteLink {
    const ENTITY: Entity = Entity::RemoteLink;

    fn label(&self) -> String {
        self.task_id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let standing = match self.retired_at {
            Some(_) => "retired",
            None => "open",
        };
        let (project, target) = self.target();
        format!("{standing} {} {target} of {project}", self.tie)
    }
}

keyword! {
    /// What a linked record means for the work here.
    Standing, "standing" {
        /// The task is finished, or the decision accepted.
        Met = "met",
        Waiting = "waiting",
        Superseded = "superseded",
        /// The work is flagged, but not paused.
        Deprecated = "deprecated",
        /// It could not be read, which holds the work up like the worst answer.
        Unknown = "unknown",
    }
}

impl Standing {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Superseded | Self::Deprecated)
    }

    pub fn holds_up(self) -> bool {
        !matches!(self, Self::Met | Self::Deprecated)
    }
}

/// A linked record as it stands now.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub project: ProjectName,
    pub number: u32,
    pub title: String,
    pub standing: Standing,
    /// Follows "which": `is in_progress`, `platform:ADR-007 "Use gRPC" superseded`.
    pub fate: String,
    pub changed_at: Timestamp,
    /// Why its whole project could not be read.
    pub fault: Option<Error>,
}
