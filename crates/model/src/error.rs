//! The one error type: a code that scripts match on, a cause, and a fix.

use std::fmt;
use std::path::Path;

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure. Its discriminant is the process's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    GeneralError = 1,
    InvalidInput = 2,
    FileError = 3,
    NotFound = 4,
    DependencyError = 5,
    ValidationError = 6,
    LockTimeout = 7,
    ConfigError = 8,
    ParentNotFound = 10,
    CircularReference = 14,
    HasChildren = 16,
    CascadeFailed = 18,
    ChecksumMismatch = 20,
    ConcurrentModification = 21,
    IdCollision = 22,
    SessionNotFound = 31,
    TaskClaimed = 35,
    HandoffRequired = 65,
    NexusProjectNotFound = 71,
    NexusPermissionDenied = 72,
    LifecycleGateFailed = 80,
    LifecycleTransitionInvalid = 83,
    ProvenanceRequired = 84,
    SigningKeyMissing = 91,
    SignatureInvalid = 92,
    DigestMismatch = 93,
}

impl Code {
    pub fn exit_code(self) -> u8 {
        self as u8
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            code: self,
            message: message.into(),
            fix: None,
            details: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub fix: Option<String>,
    /// For programs, where a failure has parts: it goes into the envelope as it is.
    pub details: Option<Box<serde_json::Value>>,
}

impl Error {
    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    pub fn with_details(mut self, details: &impl Serialize) -> Self {
        self.details = serde_json::to_value(details).ok().map(Box::new);
        self
    }

    pub fn details<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(self.details.as_deref()?).ok()
    }

    /// Says where the failure happened, in front of its cause.
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    pub fn file(verb: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Code::FileError
            .because(format!("cannot {verb} {}: {cause}", path.display()))
            .fix("check the path, its permissions and the free space")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.fix {
            Some(fix) => write!(f, "; {fix}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// The known name that a mistyped one most likely meant.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(100).collect::<String>().to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
