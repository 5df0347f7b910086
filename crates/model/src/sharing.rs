//! One log for all clones, through a git remote: where it is, and what is kept about it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result, Timestamp, Uid};

/// A clone that is out of numbers and cannot reach the remote takes a random block from here up.
pub const FIRST_OFFLINE_NUMBER: u32 = 100_000_000;

const DEFAULT_REF: &str = "refs/cleo/log";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct CommitId(String);

impl TryFrom<String> for CommitId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let is_hex = text.bytes().all(|digit| digit.is_ascii_hexdigit());
        match is_hex && matches!(text.len(), 40 | 64) {
            true => Ok(Self(text.to_ascii_lowercase())),
            false => Err(Code::InvalidInput.because(format!("\"{text:.80}\" is no commit's id"))),
        }
    }
}

impl FromStr for CommitId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.trim().to_owned().try_into()
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Tells one clone of a shared project from the others. It is a hash, so it reveals no path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CloneId(u32);

impl FromStr for CloneId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = u32::from_str_radix(text, 16).map(Self);
        number.map_err(|_| Code::InvalidInput.because(format!("\"{text:.80}\" is no clone's id")))
    }
}

impl fmt::Display for CloneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

/// Says in which clone the records of that instant were written.
#[derive(Clone, Debug)]
pub struct CloneWrite {
    pub created_at: Timestamp,
    pub clone_id: CloneId,
    /// That of the machine, by which people tell whose clone it is.
    pub account: String,
}

/// A ref of a named remote. It is never a URL, since each clone has its own way there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub remote: String,
    /// For a host that allows no other refs.
    pub branch: Option<String>,
}

impl Place {
    pub fn new(remote: &str, branch: Option<&str>) -> Result<Self> {
        let is_name = |name: &str| {
            let is_plain = |sign: char| sign.is_alphanumeric() || "._-".contains(sign);
            name.split('/').all(|part| {
                part.starts_with(|sign: char| sign.is_alphanumeric() || sign == '_')
                    && part.chars().all(is_plain)
                    && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
            })
        };
        if !is_name(remote) {
            return Err(Code::InvalidInput
                .because("the log's remote must be given by its name, and not by a URL or a path")
                .fix("name it with `git remote add NAME URL`, and give that name"));
        }
        if let Some(branch) = branch.filter(|branch| !is_name(branch)) {
            return Err(Code::InvalidInput
                .because(format!("\"{branch:.80}\" cannot be a branch's name"))
                .fix("use letters, digits and . _ - /, as in cleo-log"));
        }
        Ok(Self {
            remote: remote.to_owned(),
            branch: branch.map(str::to_owned),
        })
    }

    pub fn reference(&self) -> String {
        match &self.branch {
            Some(branch) => format!("refs/heads/{branch}"),
            None => DEFAULT_REF.to_owned(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.reference(), self.remote)
    }
}

/// How a store stands to the shared log. Its tables are that log up to `position`, and then its
/// own entries after `settled`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Membership {
    pub place: Place,
    /// The first commit of the present epoch.
    pub founding: CommitId,
    /// Those of the epochs before it.
    pub earlier: Vec<CommitId>,
    /// The records whose words this epoch or an earlier one left out.
    pub blanked: Vec<Uid>,
    /// None until the log has been read.
    pub position: Option<CommitId>,
    /// The number of an entry in the store's own log.
    pub settled: i64,
    /// How many more bytes of entries the shared log takes before it is due for a snapshot.
    pub until_snapshot: u64,
    /// The store's schema version, if the log has held fields that it has no place for.
    pub outgrown: Option<u32>,
    /// The store came to this epoch from an earlier one, in which its records got their ids.
    #[serde(default)]
    pub has_changed_epoch: bool,
}

impl Membership {
    pub fn new(place: Place, founding: CommitId, settled: i64) -> Self {
        Self {
            place,
            founding,
            earlier: Vec::new(),
            blanked: Vec::new(),
            position: None,
            settled,
            until_snapshot: 0,
            outgrown: None,
            has_changed_epoch: false,
        }
    }

    /// What the store knew of past epochs, so that none of them can come back.
    pub fn inherit(&mut self, former: &Self) {
        for founding in former.earlier.iter().chain([&former.founding]) {
            if !self.knows(founding) {
                self.earlier.push(founding.clone());
            }
        }
        self.has_changed_epoch = former.has_changed_epoch || former.position.is_some();
        self.blanked.extend(&former.blanked);
        self.blanked.sort();
        self.blanked.dedup();
    }

    pub fn knows(&self, founding: &CommitId) -> bool {
        self.founding == *founding || self.earlier.contains(founding)
    }
}

/// What stands between an entry's changes, so that they can be admitted again as they were at first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    /// The changes so far passed the gate, before those that follow were made.
    Admit,
    /// What follows came from a file.
    Import,
    EndImport,
}

/// Numbers for the short ids of one kind of record, which only their holder gives out.
#[derive(Clone, Debug, PartialEq)]
pub struct NumberBlock {
    /// The records' table.
    pub kind: String,
    pub first: u32,
    pub last: u32,
    pub holder: String,
}

impl NumberBlock {
    /// The holder of numbers that a private memory has in some clone. Nobody gives those out.
    pub const NOBODY: &str = "nobody";

    pub fn has(&self, number: u32) -> bool {
        (self.first..=self.last).contains(&number)
    }

    pub fn is_offline(&self) -> bool {
        self.first >= FIRST_OFFLINE_NUMBER
    }
}

/// Work that was acknowledged in one clone, and that the shared log then could not take.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefusedEntry {
    pub uid: Uid,
    pub agent: Option<String>,
    /// Like `tasks.update of T003`.
    pub summary: String,
    pub reason: String,
    /// What it had changed, in words.
    pub content: String,
    pub created_at: Timestamp,
}

impl RefusedEntry {
    /// As the inbox shows it. A uid begins with the time, so only its end tells it from others.
    pub fn id(&self) -> String {
        format!("refused-{:08x}", self.uid.as_u128() as u32)
    }
}

/// An entry from an outbox, on which the log has had its say.
#[derive(Clone, Debug)]
pub struct OfferedEntry {
    pub uid: Uid,
}

/// A check's command that was written in this clone, or that a person here has allowed.
#[derive(Clone, Debug)]
pub struct AllowedCommand {
    pub digest: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_a_name_that_git_cannot_take_for_an_option_or_a_url() {
        for remote in [
            "--upload-pack=x",
            "https://host/x",
            "host:x",
            "../x",
            "/x",
            "",
        ] {
            assert!(Place::new(remote, None).is_err(), "{remote}");
        }
        for branch in ["-f", "a..b", "a:b", "a b", "a.lock", "a/"] {
            assert!(Place::new("origin", Some(branch)).is_err(), "{branch}");
        }
        let place = Place::new("team.private", Some("cleo/log")).unwrap();
        assert_eq!(place.reference(), "refs/heads/cleo/log");
    }
}
