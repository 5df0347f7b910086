//! A folder of records, with the links between them resolved.

use std::collections::HashSet;
use std::path::Path;

use cleo_model::decision::DecisionStatus;
use cleo_model::{Code, Error, Result};
use walkdir::{DirEntry, WalkDir};

use super::document::{Document, read_markdown};
use super::folders::{is_searched, relative_within, with_slashes};
use super::language::StatusWords;
use super::markup::Markup;
use super::name::{self, Name};
use super::reference::{Catalogue, Reference, Unresolved};
use super::source::read_part;
use super::{parts, skip};
use crate::text;

const UNREAD: &str = "cleo reads only markdown, AsciiDoc and reStructuredText";

#[derive(Clone, Debug, Default)]
pub struct Log {
    pub records: Vec<Record>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
    /// It looks like a record, and was not read.
    pub is_record: bool,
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

impl Record {
    /// Its file and, in one that holds several, which of them it is.
    pub fn place(&self) -> String {
        match &self.document.part {
            Some(part) => format!("{}#{part}", self.file),
            None => self.file.clone(),
        }
    }
}

/// Reads every record under `root/dir`, in the order of their paths. `dir` may also be one file.
pub fn read_log(root: &Path, dir: &str) -> Result<Log> {
    let folder = root.join(dir);
    let opened = match folder.is_file() {
        true => Ok(()),
        false => folder.read_dir().map(drop),
    };
    opened.map_err(|cause| match cause.kind() {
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
    let words = StatusWords::of_project(root);
    let walk = WalkDir::new(root.join(dir)).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_searched(entry)) {
        match entry {
            Ok(entry) => log.add(root, &entry, &words),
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
        self.skipped.push(Skipped {
            is_record: name::number_in(&file).is_some_and(|number| number > 0)
                && !skip::is_template(&file),
            file,
            reason: reason.to_owned(),
        });
    }

    fn add(&mut self, root: &Path, entry: &DirEntry, words: &StatusWords) {
        let file = from_root(root, entry.path());
        if entry.path_is_symlink() && entry.path().is_dir() {
            return self.skip(file, "a link to a folder, which is not followed");
        }
        if entry.file_type().is_dir() {
            return;
        }
        let Some(markup) = Markup::of(&file) else {
            if name::is_unread(&file) && !Name::of(&file).serial.is_empty() {
                self.skip(file, UNREAD);
            }
            return;
        };
        if entry.path_is_symlink() && relative_within(root, entry.path()).is_none() {
            return self.skip(file, "a link to something that is not in the project");
        }
        let decoded = match text::read(entry.path()) {
            Ok(decoded) => decoded,
            Err(error) => return self.skip(file, &error.to_string()),
        };

        if decoded.text.contains('\0') {
            return self.skip(file, "it holds a NUL character, which cannot be stored");
        }

        // The log's own folder never names a record.
        let name = if entry.depth() <= 1 {
            file.rsplit('/').next()
        } else {
            None
        };
        let name = name.unwrap_or(&file);
        let markdown = markup.as_markdown(&decoded.text);
        let parts = parts::split(name, &markdown);
        let mut found = Vec::from_iter(
            parts
                .iter()
                .map(|part| (read_part(part, words), part.view.text.clone())),
        );
        if found.is_empty() {
            let document = read_markdown(name, &markdown, words);
            let is_log = entry.depth() == 0 || name::is_log_file(name) && document.body.len() > 200;
            if is_log && document.status.is_none() && document.own.is_none() {
                return self.skip(
                    file,
                    "no decision in it has a heading or a table row of its own",
                );
            }
            found.push((document, decoded.text.clone()));
        }

        for (mut document, text) in found {
            document.anchor(root, &file);
            if decoded.lossy {
                let doubt = "some of its bytes are not UTF-8 and were replaced; save it as UTF-8";
                document.doubts.push(doubt.to_owned());
            }
            let own_id = document.own_id.as_ref().map(|id| id.number);
            self.records.push(Record {
                number: document.own_number.or(own_id).or(Name::of(name).number),
                file: file.clone(),
                text,
                document,
                supersedes: Vec::new(),
                superseded_by: Vec::new(),
            });
        }
    }

    fn drop_other_files(&mut self) {
        let whole = || {
            self.records
                .iter()
                .filter(|record| record.document.part.is_none())
        };
        let has_serial = |record: &&Record| !Name::of(&record.file).serial.is_empty();
        let is_numbered = whole().filter(has_serial).count() * 2 >= whole().count();
        let numbers: HashSet<_> = whole().filter_map(|record| record.number).collect();

        // A file whose entries mostly have files of their own lists them.
        let mut indexes = HashSet::new();
        for parts in self.records.chunk_by(|a, b| a.file == b.file) {
            let is_filed = |it: &&Record| {
                it.document.part.is_some() && it.number.is_some_and(|n| numbers.contains(&n))
            };
            if parts.iter().filter(is_filed).count() * 2 > parts.len() {
                indexes.extend(parts.first().map(|part| part.file.clone()));
            }
        }
        // An export or an attachment of a record is not another one.
        self.skipped.retain(|skipped| {
            skipped.reason != UNREAD
                || !name::number_in(&skipped.file).is_some_and(|n| numbers.contains(&n))
        });

        for record in std::mem::take(&mut self.records) {
            let index = indexes.contains(&record.file).then_some("an index");
            match index.or_else(|| skip::reason(&record.file, &record.document, is_numbered)) {
                Some(reason) => self.skipped.push(Skipped {
                    file: record.file,
                    reason: reason.to_owned(),
                    is_record: false,
                }),
                None => self.records.push(record),
            }
        }
        self.skipped.dedup();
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
