//! What a commit of the shared log holds. Each has its own entries only, so it costs what it adds.

use cleo_model::digest;
use cleo_model::sharing::CommitId;

use super::remote::{Draft, Remote};
use crate::prelude::*;

/// It rises when an older cleo could no longer apply every entry as a newer one does.
const VERSION: u32 = 1;

/// A commit without one is of the first version. A later version must give one to each commit.
const HEADER: &str = "log.json";
const FOUNDING: &str = "founding.json";

/// No file is larger, since hosts limit that.
const SEGMENT_BYTES: usize = 8 << 20;
const MOST_SEGMENTS: usize = 128;

/// The entries since the last snapshot must outweigh both it and this before another is due.
const LEAST_BETWEEN_SNAPSHOTS: u64 = 4 << 20;

/// The lines of a commit, each an entry. A snapshot is one entry that inserts everything.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Entries,
    Snapshot,
}

impl Part {
    fn segment(self, number: usize) -> String {
        match self {
            Self::Entries => format!("entries.{number}.jsonl"),
            Self::Snapshot => format!("snapshot.{number}.jsonl"),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    pub project: Uid,
    least_reader: u32,
    least_writer: u32,
}

impl Header {
    pub fn of(remote: &dyn Remote, commit: &CommitId) -> Result<Option<Self>> {
        read_json(remote, commit, HEADER)
    }

    pub fn check_readable(&self) -> Result<()> {
        check_version(self.least_reader, "read")
    }

    pub fn check_writable(&self) -> Result<()> {
        check_version(self.least_writer, "write")
    }
}

fn check_version(least: u32, verb: &str) -> Result<()> {
    if least <= VERSION {
        return Ok(());
    }
    Err(Code::ConfigError
        .because(format!(
            "it takes version {least} of the shared log's format to {verb} it, and cleo {} has {VERSION}",
            env!("CARGO_PKG_VERSION")
        ))
        .fix("upgrade cleo; what you do meanwhile is kept"))
}

/// Beside the snapshot with which an epoch begins.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Founding {
    pub earlier: Vec<CommitId>,
    /// The records whose words no clone may bring back.
    pub blanked: Vec<Uid>,
    pub statement: String,
    pub signature: Option<String>,
}

impl Founding {
    pub fn of(remote: &dyn Remote, commit: &CommitId) -> Result<Option<Self>> {
        read_json(remote, commit, FOUNDING)
    }

    /// The detail of the approval, which so covers all that the epoch begins with.
    pub fn detail(earlier: &[CommitId], blanked: &[Uid], snapshot: &[u8]) -> String {
        digest::of_json(&(earlier, blanked, digest::of_bytes(snapshot)))
    }
}

fn read_json<T: serde::de::DeserializeOwned>(
    remote: &dyn Remote,
    commit: &CommitId,
    file: &str,
) -> Result<Option<T>> {
    let content = remote.read(commit, file, SEGMENT_BYTES)?;
    Ok(content.and_then(|content| serde_json::from_slice(&content).ok()))
}

pub(super) fn until_next_snapshot(last: &[u8]) -> u64 {
    (2 * last.len() as u64).max(LEAST_BETWEEN_SNAPSHOTS)
}

/// A part begins with this line, so that a commit which only keeps its parent's files repeats nothing.
fn first_line(parent: Option<&CommitId>) -> String {
    let parent = parent.map(CommitId::to_string).unwrap_or_default();
    format!("{{\"after\":\"{parent:.10}\"}}\n")
}

impl Draft {
    pub fn after(parent: Option<CommitId>) -> Self {
        let files = Vec::new();
        Self { parent, files }
    }

    pub fn founding(project: Uid, founding: &Founding) -> Self {
        let header = Header {
            project,
            least_reader: VERSION,
            least_writer: VERSION,
        };
        let files = vec![
            (HEADER.into(), json!(header).to_string().into()),
            (FOUNDING.into(), json!(founding).to_string().into()),
        ];
        Self {
            parent: None,
            files,
        }
    }

    pub fn add(&mut self, part: Part, lines: &[u8]) -> Result<()> {
        let content = [first_line(self.parent.as_ref()).as_bytes(), lines].concat();
        if content.len() >= SEGMENT_BYTES * MOST_SEGMENTS {
            return Err(Code::ValidationError
                .because("one exchange would carry more than 1 GiB")
                .fix("a project of this size needs PostgreSQL: `cleo store move URL`"));
        }
        let segments = content.chunks(SEGMENT_BYTES).zip(1..);
        (self.files).extend(segments.map(|(bytes, number)| (part.segment(number), bytes.into())));
        Ok(())
    }
}

/// None if the commit lacks that part, or holds it in a form that cleo did not write.
pub(super) fn read(
    remote: &dyn Remote,
    commit: &CommitId,
    parent: Option<&CommitId>,
    part: Part,
) -> Result<Option<Vec<u8>>> {
    let mut content = Vec::new();
    for number in 1..=MOST_SEGMENTS {
        let segment = remote.read(commit, &part.segment(number), SEGMENT_BYTES)?;
        let segment = segment.unwrap_or_default();
        content.extend_from_slice(&segment);
        if segment.len() < SEGMENT_BYTES {
            break;
        }
    }
    let first = first_line(parent);
    Ok((content.starts_with(first.as_bytes())).then(|| content.split_off(first.len())))
}

/// A commit's entries, as they were fetched.
pub(super) struct Fetched {
    pub commit: CommitId,
    pub entries: Option<Vec<u8>>,
}

/// `commits` follow `parent`, and one another.
pub(super) fn entries_of(
    remote: &dyn Remote,
    parent: &CommitId,
    commits: &[CommitId],
) -> Result<Vec<Fetched>> {
    let parents = std::iter::once(parent).chain(commits);
    let fetched = commits.iter().zip(parents).map(|(commit, parent)| {
        Ok(Fetched {
            entries: read(remote, commit, Some(parent), Part::Entries)?,
            commit: commit.clone(),
        })
    });
    fetched.collect()
}
