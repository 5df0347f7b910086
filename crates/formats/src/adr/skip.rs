//! The files in an ADR folder that are not records.

use walkdir::DirEntry;

use super::document::Document;
use super::name::{self, Name, whole_slug};
use super::sections::sections;
use crate::text;

const INDEXES: &[&str] = &[
    "index", "toc", "summary", "contents", "log", "sidebar", "list",
];
const GUIDES: &[&str] = &[
    "contributing",
    "changelog",
    "license",
    "licence",
    "process",
    "agents",
    "claude",
];
/// Words that say nothing about a file's subject, as in `adr-template-minimal.md`.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "adr", "adrs", "madr", "architecture", "architectural", "decision", "decisions", "record",
    "records", "bare", "minimal", "short", "long", "full", "new", "table", "of",
];
const BLANKS: &[&str] = &["xxx", "xxxx", "nnn", "nnnn", "yyyymmdd", "yyyy"];

/// Not worth opening.
const PICTURES: &[&str] = &["png", "jpg", "jpeg", "gif", "svg", "webp"];

const TEMPLATE: &str = "a template";

/// Why the name alone shows that a file is no record. Numbered files are given the benefit.
pub fn by_name(file: &str) -> Option<&'static str> {
    let name = Name::of(file);
    if is_numbered(&name) {
        return None;
    }
    let slug = whole_slug(name.slug);
    let words: Vec<_> = slug.split('-').filter(|w| !FILLERS.contains(w)).collect();
    let folder = file.rsplit('/').nth(1).map(whole_slug).unwrap_or_default();
    match words.as_slice() {
        ["readme", ..] => Some("a README"),
        ["template" | "templates" | "skeleton"] => Some(TEMPLATE),
        [first, ..] if BLANKS.contains(first) => Some(TEMPLATE),
        [only] if INDEXES.contains(only) => Some("an index"),
        [only] if GUIDES.contains(only) => Some("a guide, not a decision"),
        _ if matches!(&*folder, "template" | "templates") => Some(TEMPLATE),
        _ => None,
    }
}

pub fn is_template(file: &str) -> bool {
    by_name(file) == Some(TEMPLATE) || whole_slug(Name::of(file).slug).ends_with("-template")
}

/// Why a file is no record, given what it holds and whether the others in its log are numbered.
pub fn reason(file: &str, document: &Document, log_is_numbered: bool) -> Option<&'static str> {
    if document.own.is_some() || document.part.is_some() {
        return None;
    }
    if document.is_draft {
        return Some("a draft that has not been proposed");
    }
    if let Some(reason) = by_name(file) {
        return Some(reason);
    }
    if Name::of(file).number == Some(0) && by_name(&whole_slug(&document.title)) == Some(TEMPLATE) {
        return Some(TEMPLATE);
    }
    if document.status.is_some() {
        return None;
    }

    let name = Name::of(file);
    let slug = whole_slug(name.slug);
    let has_word =
        slug.ends_with("-template") || name.number.is_some() && slug.contains("template-");
    if slug == "template" || !is_numbered(&name) && has_word {
        return Some(TEMPLATE);
    }
    let is_stray = log_is_numbered && name.serial.is_empty() && document.own_id.is_none() && {
        let sections = sections(&document.body);
        sections.decision.is_none() && sections.context.is_none()
    };
    is_stray.then_some("it has no number, status, Context or Decision")
}

/// Whether a file is named like a record and has no extension, or an unknown one and a record's sections.
pub fn lacks_extension(entry: &DirEntry) -> bool {
    let file = entry.file_name().to_string_lossy();
    let is_known = name::is_readable(&file)
        || name::is_unread(&file)
        || name::without_extension(&file, PICTURES).is_some();
    if is_known || !entry.file_type().is_file() || !is_numbered(&Name::of(&file)) {
        return false;
    }
    let has_sections = |text: &str| {
        let sections = sections(text);
        sections.decision.is_some() || sections.context.is_some()
    };
    !file.contains('.')
        || text::read(entry.path())
            .is_ok_and(|read| !read.text.contains('\0') && has_sections(&read.text))
}

/// Zero is where logs keep their template.
fn is_numbered(name: &Name) -> bool {
    name.date.is_some() || name.number.is_some_and(|number| number > 0)
}
