//! A folder of records, with the links between them resolved.

use std::collections::HashSet;
use std::path::Path;

use cleo_model::decision::DecisionStatus;
use cleo_model::{Code, Error, Result};
use walkdir::{DirEntry, WalkDir};

use super::document::{Document, parse};
use super::folders::{is_searched, relative_within, with_slashes};
use super::name::{Name, is_markdown};
use super::reference::{Catalogue, Reference, Unresolved};
use super::skip;
use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Log {
    pub records: Vec<Record>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// From the project's root, with `/` between its parts.
    pub file: String,
    /// From `id` in cleo's own form, else from the file name. Two records may share one.
    pub number: Option<u32>,
    pub text: String,
    pub document: Document,
    /// Indexes into [`Log::records`], as this file states them.
    pub supersedes: Vec<usize>,
    pub superseded_by: Vec<usize>,
}

/// Reads every markdown file under `root/dir`, in the order of their paths.
pub fn read_log(root: &Path, dir: &str) -> Result<Log> {
    let folder = root.join(dir);
    folder.read_dir().map_err(|cause| match cause.kind() {
        std::io::ErrorKind::NotFound => Code::NotFound
            .because(format!("there is no ADR folder {dir}"))
            .fix("give its path from the project's root"),
        _ => Error::file("read", &folder, cause),
    })?;
    let dir = relative_within(root, &folder).ok_or_else(|| {
        Code::InvalidInput
            .because(format!("the ADR folder {dir} is outside the project"))
            .fix("copy it into the project, and give its path from the root")
    })?;

    let mut log = Log::default();
    let walk = WalkDir::new(root.join(dir)).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_searched(entry)) {
        match entry {
            Ok(entry) => log.add(root, &entry),
            Err(error) => {
                let file = from_root(root, error.path().unwrap_or(&folder));
                log.skip(file, &error.to_string());
            }
        }
    }
    log.drop_other_files();
    log.resolve_references();
    log.skipped.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(log)
}

fn from_root(root: &Path, path: &Path) -> String {
    with_slashes(path.strip_prefix(root).unwrap_or(path))
}

impl Log {
    fn skip(&mut self, file: String, reason: &str) {
        let reason = reason.to_owned();
        self.skipped.push(Skipped { file, reason });
    }

    fn add(&mut self, root: &Path, entry: &DirEntry) {
        let file = from_root(root, entry.path());
        if entry.path_is_symlink() && entry.path().is_dir() {
            return self.skip(file, "a link to a folder, which is not followed");
        }
        if entry.file_type().is_dir() || !is_markdown(&file) {
            return;
        }
        if entry.path_is_symlink() && relative_within(root, entry.path()).is_none() {
            return self.skip(file, "a link to something that is not in the project");
        }
        let decoded = match text::read(entry.path()) {
            Ok(decoded) => decoded,
            Err(error) => return self.skip(file, &error.to_string()),
        };

        // The log's own folder never names a record.
        let name = if entry.depth() == 1 {
            file.rsplit('/').next()
        } else {
            None
        };
        let name = name.unwrap_or(&file);
        let mut document = parse(name, &decoded.text);
        document.anchor(root, &file);
        if decoded.lossy {
            let doubt = "some of its bytes are not UTF-8 and were replaced; save it as UTF-8";
            document.doubts.push(doubt.to_owned());
        }
        self.records.push(Record {
            number: document.own_number.or(Name::of(name).number),
            file,
            text: decoded.text,
            document,
            supersedes: Vec::new(),
            superseded_by: Vec::new(),
        });
    }

    fn drop_other_files(&mut self) {
        let has_serial = |record: &&Record| !Name::of(&record.file).serial.is_empty();
        let is_numbered = self.records.iter().filter(has_serial).count() * 2 >= self.records.len();
        for record in std::mem::take(&mut self.records) {
            match skip::reason(&record.file, &record.document, is_numbered) {
                Some(reason) => self.skip(record.file, reason),
                None => self.records.push(record),
            }
        }
    }

    fn resolve_references(&mut self) {
        let catalogue = Catalogue::of(&self.records);
        for (index, record) in self.records.iter_mut().enumerate() {
            let Record { file, document, .. } = record;
            let mut resolve = |references: &[Reference], relation: &str| {
                let (mut found, mut reported) = (HashSet::new(), HashSet::new());
                let mut resolved = Vec::new();
                for reference in references {
                    match catalogue.resolve(reference, index, file) {
                        Ok(other) => resolved.extend(found.insert(other).then_some(other)),
                        Err(why) if reported.insert(reference.text.clone()) => {
                            document.doubts.push(doubt(relation, reference, why));
                        }
                        Err(_) => {}
                    }
                }
                resolved
            };
            record.supersedes = resolve(&document.supersedes, "supersedes");
            record.superseded_by = resolve(&document.superseded_by, "is superseded by");
        }

        let claimed = self.records.iter().flat_map(|r| r.supersedes.clone());
        let claimed: HashSet<_> = claimed.collect();
        for (index, Record { document, .. }) in self.records.iter_mut().enumerate() {
            let is_superseded = document.status == Some(DecisionStatus::Superseded);
            if is_superseded && document.superseded_by.is_empty() && !claimed.contains(&index) {
                let doubt = "it is superseded, but nothing says by what; link to its successor";
                document.doubts.push(doubt.to_owned());
            }
        }
    }
}

fn doubt(relation: &str, reference: &Reference, why: Unresolved) -> String {
    let problem = match why {
        Unresolved::Missing => "is no other record in this log",
        Unresolved::Ambiguous => "is ambiguous: several records fit",
    };
    let name = &reference.text;
    format!("it {relation} \"{name:.80}\", which {problem}; link to the file that is meant")
}
