//! A folder of records, with the links between them resolved.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use cleo_model::decision::{self, DecisionStatus};
use cleo_model::{Code, Error, Result};
use walkdir::{DirEntry, WalkDir};

use super::document::{Document, read_markdown};
use super::folders::{is_searched, relative_within, with_slashes};
use super::language::StatusWords;
use super::markup::Markup;
use super::name::{self, Name};
use super::parts::Evidence;
use super::reference::{Catalogue, Reference, Unresolved, folder_of};
use super::source::read_part;
use super::{numbers, parts, skip};
use crate::text;

/// A shorter file that is named like a log only says that it is one.
const SHORTEST_LOG_BYTES: usize = 200;
const UNREAD: &str = "cleo reads only markdown, AsciiDoc and reStructuredText";
const NO_EXTENSION: &str = "its name has no extension that cleo knows; if it is markdown, add .md";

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
    /// That of its id in a clone that reads these logs for the first time. No other record has it.
    pub fresh_number: u32,
    pub text: String,
    pub document: Document,
    /// Indexes into [`Log::records`], as this file states them.
    pub supersedes: Vec<usize>,
    pub superseded_by: Vec<usize>,
}

impl Record {
    /// Its file and, in one that holds several, which of them it is.
    pub fn place(&self) -> String {
        decision::place(&self.file, self.document.part.as_deref())
    }
}

/// Reads every record under `root/dir`, in the order of their paths. `dir` may also be one file.
pub fn read_log(root: &Path, dir: &str) -> Result<Log> {
    read_logs(root, &[dir])
}

/// The same for several logs, whose records may name one another.
pub fn read_logs(root: &Path, dirs: &[impl AsRef<str>]) -> Result<Log> {
    let (mut all, mut homes) = (Log::default(), Vec::new());
    for (home, dir) in dirs.iter().enumerate() {
        let log = read_files(root, dir.as_ref())?;
        all.records.extend(log.records);
        all.skipped.extend(log.skipped);
        homes.resize(all.records.len(), home);
    }
    numbers::give_out(&mut all);
    all.resolve_references(root, &homes);
    Ok(all)
}

fn read_files(root: &Path, dir: &str) -> Result<Log> {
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
            } else if skip::lacks_extension(entry) {
                self.skipped.push(Skipped {
                    is_record: !skip::is_template(&file),
                    file,
                    reason: NO_EXTENSION.to_owned(),
                });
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
        let mut parts = parts::split(name, &markdown);
        // Among other records, such a file is their guide.
        parts.retain(|part| part.evidence != Evidence::Heading || entry.depth() == 0);
        if !parts.is_empty() {
            let left_out = parts::left_out(&markdown, &parts).into_iter();
            self.skipped.extend(left_out.map(|heading| Skipped {
                file: format!("{file}#{heading:.80}"),
                reason: "a section with no id, Status or Decision".to_owned(),
                is_record: false,
            }));
        }
        let mut found = Vec::from_iter(
            parts
                .iter()
                .map(|part| (read_part(part, words), part.view.text.clone())),
        );
        if found.is_empty() {
            let document = read_markdown(name, &markdown, words);
            let has_text = document.body.len() > SHORTEST_LOG_BYTES;
            let is_log = entry.depth() == 0 || name::is_log_file(name) && has_text;
            if is_log && document.status.is_none() && document.own.is_none() {
                return self.skipped.push(Skipped {
                    file,
                    reason: "no decision in it has a heading or a table row of its own".to_owned(),
                    is_record: entry.depth() == 0 && has_text,
                });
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
                fresh_number: 0,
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
        let id_of = |record: &Record| {
            let own = record
                .document
                .own_id
                .as_ref()
                .filter(|id| id.is_distinct());
            Some((own.map(|id| id.prefix.clone()), record.number?))
        };
        let (ids, mut indexes) = (
            HashSet::<_>::from_iter(whole().filter_map(id_of)),
            HashSet::new(),
        );
        for parts in self.records.chunk_by(|a, b| a.file == b.file) {
            let is_filed = |it: &&Record| {
                it.document.part.is_some() && id_of(it).is_some_and(|id| ids.contains(&id))
            };
            if parts.iter().filter(is_filed).count() * 2 > parts.len() {
                indexes.extend(parts.first().map(|part| part.file.clone()));
            }
        }
        // An export or an attachment of a record is not another one.
        self.skipped.retain(|skipped| {
            let number = Name::of(&skipped.file).number;
            ![UNREAD, NO_EXTENSION].contains(&skipped.reason.as_str())
                || !number.is_some_and(|n| numbers.contains(&n))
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

    /// `homes` says which log each record is in.
    fn resolve_references(&mut self, root: &Path, homes: &[usize]) {
        let catalogue = Catalogue::of(&self.records, homes);
        let files: HashMap<_, _> = (self.records.iter().zip(homes))
            .map(|(record, home)| (record.file.clone(), *home))
            .collect();
        let foreign_ids: HashMap<_, _> = (self.records.iter().enumerate())
            .filter(|(_, record)| record.document.own.is_none())
            .map(|(index, record)| (record.fresh_number, index))
            .collect();
        for (index, (record, home)) in self.records.iter_mut().zip(homes).enumerate() {
            let Record { file, document, .. } = record;
            let is_own = document.own.is_some();
            // Each log counts on its own, so a link's number means nothing outside the file's log.
            let look_up = |reference: &Reference| {
                // cleo writes its ids, which need not be the numbers in the other tools' files.
                let id = reference
                    .number()
                    .filter(|_| is_own && reference.target.is_none());
                if let Some(other) = id.and_then(|id| foreign_ids.get(&id)) {
                    return Ok(*other);
                }
                let linked = reference.path_from(file);
                let is_unread = || {
                    let is_elsewhere = folder_of(&linked) != folder_of(file);
                    is_elsewhere
                        && name::number_in(&linked).is_some()
                        && root.join(&linked).is_file()
                };
                match files.get(&linked) {
                    None if is_unread() => Err(Unresolved::Missing),
                    log => catalogue.resolve(reference, index, file, *log.unwrap_or(home)),
                }
            };
            let mut resolve = |references: &[Reference], relation: &str| {
                let (mut found, mut reported) = (HashSet::new(), HashSet::new());
                let mut resolved = Vec::new();
                for reference in references {
                    match look_up(reference) {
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
