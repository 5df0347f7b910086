//! The folder of a publication. cleo replaces and removes only the files that it wrote there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cleo_model::{Code, Error, Result};

/// Lists what cleo wrote, one name on a line.
const RECORD: &str = ".cleo-publication";

/// Each file's content by its name. There are no sub-folders.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Folder {
    path: PathBuf,
    ours: BTreeSet<String>,
    others: BTreeSet<String>,
}

impl Folder {
    /// One that is missing, empty, or an earlier publication.
    pub fn claim(path: &Path) -> Result<Self> {
        let mut present = match names_in(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => BTreeSet::new(),
            names => names.map_err(|cause| Error::file("publish into", path, cause))?,
        };
        let record = path.join(RECORD);
        let listed = if present.remove(RECORD) {
            fs::read_to_string(&record).map_err(|cause| Error::file("read", &record, cause))?
        } else if present.is_empty() {
            String::new()
        } else {
            return Err(Code::FileError
                .because(format!(
                    "{} holds other files, and is not an earlier publication",
                    path.display()
                ))
                .fix("name a new or an empty folder"));
        };

        // Names come from the folder itself, so an edited list cannot point outside it.
        let listed = listed.trim_start_matches('\u{feff}').lines();
        let listed: BTreeSet<_> = listed.map(str::trim).collect();
        let (ours, others) = present.into_iter().partition(|it| listed.contains(&**it));
        Ok(Self {
            path: path.to_owned(),
            ours,
            others,
        })
    }

    pub fn check_room_for(&self, files: &Files) -> Result<()> {
        match self.others.iter().find(|name| files.contains_key(*name)) {
            None => Ok(()),
            Some(name) => Err(Code::FileError
                .because(format!(
                    "{} is in the way, and cleo did not write it",
                    self.path.join(name).display()
                ))
                .fix("move it away, or name another folder")),
        }
    }

    /// The list comes first, so that publishing again repairs an interrupted run.
    pub fn fill(&self, files: &Files) -> Result<()> {
        fs::create_dir_all(&self.path).map_err(|cause| Error::file("make", &self.path, cause))?;
        let stale = || self.ours.iter().filter(|name| !files.contains_key(*name));
        self.record(files.keys().chain(stale()))?;

        for (name, content) in files {
            self.write(name, content)?;
        }
        for path in stale().map(|name| self.path.join(name)) {
            fs::remove_file(&path).map_err(|cause| Error::file("remove", &path, cause))?;
        }
        self.record(files.keys())
    }

    fn record<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let lines: String = names.map(|name| format!("{name}\n")).collect();
        self.write(RECORD, lines.as_bytes())
    }

    /// By renaming, which leaves no half-written page and follows no link.
    fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let (path, draft) = (self.path.join(name), uuid::Uuid::new_v4());
        let draft = self.path.join(format!(".{draft}"));
        let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, &path));
        written.map_err(|cause| {
            let _ = fs::remove_file(&draft);
            Error::file("write", &path, cause)
        })
    }
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<String>> {
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    fs::read_dir(folder)?.map(|it| it.map(name)).collect()
}
