//! How one record names another, and which record that is.

use std::collections::HashMap;

use super::log::Record;
use super::markup::Markup;
use super::name::{self, Name, whole_slug};
use super::own_id::OwnId;
use super::token::{Kind, Token};
use crate::splice::at;

const JOINING_WORDS: &[&str] = &[
    "and", "adr", "adrs", "decision", "record", "no", "und", "et", "y", "e", "и", "と", "和", "a",
    "o", "el", "la", "l",
];
const NOTHING: &[&str] = &[
    "", "none", "n-a", "na", "no", "nothing", "null", "tbd", "false",
];
/// How far after "superseded" the first successor may stand.
const MAX_TOKENS_BEFORE: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub text: String,
    pub target: Option<String>,
}

impl Reference {
    pub fn of(token: &Token, source: &str) -> Option<Self> {
        let (text, target) = match &token.kind {
            Kind::Link { text, target } => (text.clone(), Some(target.clone())),
            Kind::Word(word) => {
                let is_path = name::is_readable(word) || word.contains("://");
                let text = at(source, &token.span).to_owned();
                if !is_path && Name::of_stem(word).serial.is_empty() && !is_short_id(&text) {
                    return None;
                }
                (text.clone(), is_path.then_some(text))
            }
            _ => return None,
        };
        Some(Self { text, target })
    }

    /// Whether it is a link or an id, and not just any words.
    pub fn is_record(&self) -> bool {
        let is_id = !self.text.contains(' ') && !Name::of_stem(&self.text).serial.is_empty();
        let is_own_id = OwnId::leading(&self.text).is_some_and(|(id, _)| id.text == self.text);
        is_id || is_own_id || self.target.is_some()
    }

    /// The path from the project's root that it links to, when it stands in `file`.
    pub fn path_from(&self, file: &str) -> String {
        match self.path() {
            path if path.is_empty() => file.to_owned(),
            path => joined(folder_of(file), &path),
        }
    }

    fn path(&self) -> String {
        let path = path_of(self.target.as_deref().unwrap_or_default());
        path.replace("%20", " ").replace('\\', "/")
    }

    pub fn is_elsewhere(&self) -> bool {
        self.target.as_deref().is_some_and(is_foreign_address)
    }

    /// Of a record in the same repository.
    pub fn number(&self) -> Option<u32> {
        match &self.target {
            Some(target) if target.contains("://") => None,
            Some(target) => name::number_in(target),
            None => Name::of_stem(&self.text)
                .number
                .filter(|_| self.is_record()),
        }
    }

    /// A slug or a title, unless it is a way of saying "nothing".
    pub fn by_name(text: &str) -> Option<Self> {
        let slug = whole_slug(text);
        let is_blank = NOTHING.contains(&slug.as_str())
            || ["none-", "n-a-", "not-"]
                .iter()
                .any(|no| slug.starts_with(no))
            || ["xxx", "nnn", "yyy"]
                .iter()
                .any(|blank| slug.contains(blank));
        (!is_blank).then(|| Self {
            text: text.trim().to_owned(),
            target: None,
        })
    }
}

/// `D7` and `D-12`, as a log in one file numbers its records.
fn is_short_id(word: &str) -> bool {
    OwnId::leading(word).is_some_and(|(id, rest)| id.prefix == "d" && rest.is_empty())
}

/// The references that `tokens` start with, and how many tokens they take.
pub fn list(tokens: &[Token], source: &str) -> (Vec<Reference>, usize) {
    let mut references = Vec::new();
    let mut taken = 0;
    let mut in_aside = false;
    let mut is_joined = true;
    for (index, token) in tokens.iter().enumerate() {
        if in_aside {
            in_aside = !token.is_mark(")");
        } else if let Some(reference) = Reference::of(token, source) {
            // In "ADR-5 [Use SQLite](…)" the link is the same record, named better.
            let is_link = reference.target.is_some();
            if !is_joined && is_link {
                references.pop_if(|last: &mut Reference| last.target.is_none());
            }
            let is_address = reference.target.as_deref().is_some_and(is_foreign_address);
            if is_address && !references.is_empty() || !is_joined && !is_link && index == taken + 1
            {
                break;
            }
            references.push(reference);
            taken = index + 1;
            is_joined = false;
        } else if token.is_mark("(") && !is_joined {
            in_aside = true;
        } else if token.is_word(JOINING_WORDS) || token.is_mark(",&/(") {
            is_joined = true;
        } else if !token.is_mark(":)") {
            break;
        }
    }
    (references, taken)
}

/// A pull request or a ticket, which often follows the successor.
fn is_foreign_address(target: &str) -> bool {
    target.contains("://") && !name::is_readable(path_of(target)) && !target.contains("adr")
}

/// The successors in the tokens after "superseded", and how many tokens they take.
pub fn successors(tokens: &[Token], source: &str) -> (Vec<Reference>, usize) {
    let mut follows_pointer = true;
    for (index, token) in tokens.iter().enumerate().take(MAX_TOKENS_BEFORE) {
        let points_on = |next: &Token| next.is_word(&["see"]);
        let looks_back = token.is_word(&["was", "previously", "formerly", "supersedes", "amended"]);
        if looks_back || token.is_mark(".") && !tokens.get(index + 1).is_some_and(points_on) {
            break;
        }
        // A bare number counts only where one is expected: not in "superseded in 2021".
        let is_bare = token.word().is_some_and(|w| w.parse::<u32>().is_ok());
        if Reference::of(token, source).is_some() && (follows_pointer || !is_bare) {
            let (references, taken) = list(tokens.get(index..).unwrap_or_default(), source);
            return (references, index + taken);
        }
        follows_pointer = token.is_word(&["see"])
            || token.is_by()
            || token.is_word(JOINING_WORDS)
            || follows_pointer && index > 0 && token.word().is_none();
    }

    let is_name = |token: &&Token| token.word().is_some() || token.is_mark("-:");
    let named = match tokens {
        [by, rest @ ..] if by.is_by() => rest.iter().take_while(is_name).count(),
        _ => return (Vec::new(), 0),
    };
    let text = tokens.first().zip(tokens.get(named));
    let text = text.map_or("", |(by, last)| at(source, &(by.span.end..last.span.end)));
    let reference = Reference::by_name(text.trim_start_matches([':', '*', '_']));
    (reference.into_iter().collect(), named + 1)
}

/// The records of some logs, by everything that a reference may call them.
#[derive(Default)]
pub struct Catalogue {
    /// Under their own log, and again under none.
    by_key: HashMap<(Option<usize>, Key), Vec<usize>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Path(String),
    Stem(String),
    Slug(String),
    /// A prefix and a number, since each prefix counts on its own.
    OwnId(String, u32),
    /// A number within a file that holds several records.
    Part(String, u32),
    /// A number within one folder, since sub-folders often count on their own.
    NumberIn(String, u32),
    Number(u32),
}

pub enum Unresolved {
    Missing,
    Ambiguous,
}

impl Catalogue {
    /// `homes` says which log each record is in.
    pub fn of(records: &[Record], homes: &[usize]) -> Self {
        let mut catalogue = Self::default();
        for (index, (record, home)) in records.iter().zip(homes).enumerate() {
            let name = Name::of(&record.file);
            let mut keys = vec![
                Key::Path(record.file.clone()),
                Key::Stem(whole_slug(name.stem)),
                Key::Slug(whole_slug(name.slug)),
                Key::Slug(whole_slug(&record.document.title)),
            ];
            if record.document.part.is_some() {
                keys.drain(..3);
            } else {
                let markup = Markup::of(&record.file).unwrap_or_default();
                let anchors = markup.anchors(&record.text);
                keys.extend(anchors.map(|anchor| Key::Stem(whole_slug(anchor))));
            }
            if let Some(id) = &record.document.own_id {
                keys.push(Key::OwnId(id.prefix.clone(), id.number));
                keys.extend(
                    record
                        .document
                        .part
                        .as_ref()
                        .map(|_| Key::Part(record.file.clone(), id.number)),
                );
            }
            if let Some(number) = record.number {
                keys.push(Key::NumberIn(folder_of(&record.file).to_owned(), number));
                keys.push(Key::Number(number));
            }
            for key in keys {
                for log in [Some(*home), None] {
                    let known = catalogue.by_key.entry((log, key.clone())).or_default();
                    known.extend((known.last() != Some(&index)).then_some(index));
                }
            }
        }
        catalogue
    }

    /// The record that the one at index `from`, in `file`, means: in `log`, or else in any.
    pub fn resolve(
        &self,
        reference: &Reference,
        from: usize,
        file: &str,
        log: usize,
    ) -> Result<usize, Unresolved> {
        let keys = keys_for(reference, file);
        let within = |log: Option<usize>| {
            let mut outcome = Unresolved::Missing;
            for key in &keys {
                let found = self.by_key.get(&(log, key.clone())).into_iter().flatten();
                let mut others = found.filter(|index| **index != from);
                match (others.next(), others.next()) {
                    (Some(index), None) => return Ok(*index),
                    (Some(_), Some(_)) => outcome = Unresolved::Ambiguous,
                    (None, _) => {}
                }
            }
            Err(outcome)
        };
        match within(Some(log)) {
            Err(Unresolved::Missing) => within(None),
            outcome => outcome,
        }
    }
}

/// What to look a reference up by, the surest first.
fn keys_for(reference: &Reference, file: &str) -> Vec<Key> {
    let folder = folder_of(file);
    let target = reference.target.as_deref().unwrap_or_default();
    let path = reference.path();
    let (linked, named) = (Name::of(&path), Name::of_stem(&reference.text));

    let id = OwnId::leading(&reference.text)
        .map(|(id, _)| id)
        .or(OwnId::in_name(&named));
    let anchor = target
        .split_once('#')
        .and_then(|(_, anchor)| OwnId::in_name(&Name::of_stem(anchor)));
    let id = id.or(anchor).filter(|_| !target.contains("://"));
    let mut keys = vec![Key::Path(joined(folder, &path))];
    let distinct = id.as_ref().filter(|id| id.is_distinct());
    keys.extend(distinct.map(|id| Key::OwnId(id.prefix.clone(), id.number)));
    keys.extend(id.map(|id| Key::Part(reference.path_from(file), id.number)));
    let slugs = |names: [&str; 2]| {
        let slugs = names.map(whole_slug).into_iter();
        slugs.filter(|slug| slug.contains(char::is_alphabetic) || slug.len() >= 8)
    };
    keys.extend(slugs([linked.stem, named.stem]).map(Key::Stem));
    // An address elsewhere has its own numbering: `#12` there is not record 12 here.
    let is_foreign = target.contains("://");
    let numbers = [
        linked.number.filter(|_| !is_foreign),
        named
            .number
            .filter(|_| !is_foreign || !named.prefix.is_empty()),
    ];
    if !is_foreign {
        keys.extend(slugs([linked.slug, named.slug]).map(Key::Slug));
    }
    for number in numbers.into_iter().flatten() {
        keys.extend([
            Key::NumberIn(folder.to_owned(), number),
            Key::Number(number),
        ]);
    }
    keys
}

fn path_of(target: &str) -> &str {
    let path = target.split(['#', '?']).next().unwrap_or_default();
    path.trim_end_matches('/')
}

pub fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn joined(folder: &str, path: &str) -> String {
    let base = if path.starts_with('/') { "" } else { folder };
    let mut segments = Vec::new();
    for segment in base.split('/').chain(path.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.join("/")
}
