//! The YAML between two `---` lines at the top of a file, or the TOML between two `+++`.

mod toml_keys;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::field::Meaning;
use super::markdown::name_of;
use crate::splice::{Edit, Span, at, lines, past_line_end, trimmed};
use crate::yaml;

/// How many keys of a broken front matter are still tried one by one.
const MAX_SALVAGED_KEYS: usize = 100;

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Nothing,
    Text(String),
    Flag(bool),
    Integer(i64),
    List(Vec<Value>),
    Other(IgnoredAny),
}

impl Value {
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Integer(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// A lone value is a list of one.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::texts).collect(),
            lone => lone.text().into_iter().collect(),
        }
    }
}

/// Where a top-level key and its value stand.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    /// Whole lines, with the last line end.
    pub span: Span,
    /// What follows the colon on the first line, without a comment.
    pub inline: Span,
}

#[derive(Clone, Debug, Default)]
pub struct FrontMatter {
    /// With both fences; empty if the file has none.
    pub span: Span,
    /// Between the fences.
    pub yaml: Span,
    pub entries: Vec<Entry>,
    pub errors: Vec<String>,
    pub is_toml: bool,
    values: BTreeMap<String, Value>,
}

impl FrontMatter {
    pub fn of(text: &str) -> Self {
        let mut lines = lines(text, after_notices(text)..text.len());
        let is_fence = |line: &Span| at(text, line).trim_end() == "---";
        let first = lines.next();
        if let Some(open) = first
            .clone()
            .filter(|line| at(text, line).trim_end() == "+++")
        {
            return Self::of_toml(text, open);
        }
        let Some(open) = first.filter(is_fence) else {
            return Self::default();
        };
        let start = past_line_end(text, open.end);
        let close = lines.find(|line| is_fence(line) || at(text, line) == "...");
        let yaml = start..close.as_ref().map_or(start, |close| close.start);
        let mut front = Self {
            entries: entries(text, yaml.clone()),
            yaml,
            ..Self::default()
        };

        let Some(close) = close else {
            let next_line = at(text, &(start..text.len())).lines().next();
            if next_line.and_then(key_line).is_some() {
                let line = line_number(text, open.start);
                front.errors.push(format!(
                    "the front matter that opens at line {line} never closes; end it with a `---` line"
                ));
            }
            return front;
        };
        let loaded = read_yaml::<Option<BTreeMap<String, Value>>>(text, &front.yaml);
        // Without a single key, these are two rules with text between them.
        let is_prose = |line: &str| line.starts_with("# ") || line.starts_with("**");
        let first_line = at(text, &front.yaml).trim_start();
        if loaded.is_err() && front.entries.is_empty() && is_prose(first_line) {
            return Self::default();
        }

        front.span = open.start..past_line_end(text, close.end);
        match loaded {
            Ok(values) => front.values = values.unwrap_or_default(),
            Err(cause) => {
                front.errors.push(format!(
                    "the front matter is not valid YAML: {cause}; correct it (a value that holds `: ` or starts with `*` needs quotes)"
                ));
                front.salvage(text);
            }
        }
        front
    }

    /// The value of one key as a typed record; `None` if the key is not there.
    pub fn read_key<T: DeserializeOwned>(
        &self,
        key: &str,
        text: &str,
    ) -> Result<Option<T>, String> {
        let Some(entry) = self.entry(key) else {
            return Ok(None);
        };
        if self.is_toml {
            return toml_keys::read_key(at(text, &self.yaml), &entry.key);
        }
        let alone: BTreeMap<String, T> = read_yaml(text, &entry.span)?;
        Ok(alone.into_values().next())
    }

    fn salvage(&mut self, text: &str) {
        for entry in self.entries.iter().take(MAX_SALVAGED_KEYS) {
            let alone: BTreeMap<_, _> = yaml::read(at(text, &entry.span)).unwrap_or_default();
            for (key, value) in alone {
                self.values.entry(key).or_insert(value);
            }
        }
    }

    pub fn is_present(&self) -> bool {
        !self.span.is_empty()
    }

    /// The value of a key, in any letter case.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let mut values = self.values.iter();
        let other_case = || values.find(|(found, _)| found.eq_ignore_ascii_case(key));
        let found = self.values.get_key_value(key).or_else(other_case);
        found.map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let mut entries = self.entries.iter();
        entries.find(|entry| entry.key.eq_ignore_ascii_case(key))
    }

    /// The keys that have a meaning, however they spell it, with their values.
    pub fn meaning(&self, meaning: Meaning) -> impl Iterator<Item = (&Entry, &Value)> {
        let entries = self.entries.iter();
        let meant = entries.filter(move |entry| Meaning::of(&name_of(&entry.key)) == Some(meaning));
        meant.filter_map(|entry| Some((entry, self.values.get(&entry.key)?)))
    }

    /// A key that must hold one text or a list of them. Anything else is noted as an error.
    pub fn strings(&mut self, key: &str, text: &str) -> Vec<String> {
        let items = match self.get(key) {
            None | Some(Value::Nothing) => return Vec::new(),
            Some(Value::List(items)) => items.as_slice(),
            Some(lone) => std::slice::from_ref(lone),
        };
        let strings = items.iter().filter(|item| matches!(item, Value::Text(_)));
        let strings: Vec<_> = strings.filter_map(Value::text).collect();
        if strings.len() < items.len() {
            let start = self.entry(key).map_or(self.yaml.start, |e| e.span.start);
            self.errors.push(format!(
                "`{key}` at line {} must be a text or a list of texts; write it like {key}: [\"src/**\"]",
                line_number(text, start)
            ));
        }
        strings
    }
}

impl Entry {
    /// Puts `written`, a whole entry, in this one's place. The comments in it stay.
    pub fn replaced_by(&self, text: &str, written: &str) -> Edit {
        let mut old = at(text, &(self.inline.end..self.span.end)).split_inclusive('\n');
        let remark = old.next().unwrap_or_default().trim_end_matches('\n');
        let comments = old.filter(|line| line.trim_start().starts_with('#'));

        let (first, rest) = written.split_once('\n').unwrap_or((written, ""));
        let mut new = format!("{first}{remark}\n{rest}");
        // Indented, a comment after a block of text would become part of it.
        new.extend(comments.map(|c| if rest.is_empty() { c } else { c.trim_start() }));
        Edit {
            span: self.span.clone(),
            text: new,
        }
    }
}

/// Line numbers in the error are the file's.
fn read_yaml<T: DeserializeOwned>(text: &str, span: &Span) -> Result<T, String> {
    let above = "\n".repeat(line_number(text, span.start) - 1);
    yaml::read(&(above + at(text, span)))
}

/// Where the file starts once blank lines and comments, such as a licence notice, are passed.
fn after_notices(text: &str) -> usize {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|c| c.split_once("-->")) {
        rest = after.trim_start();
    }
    text.len() - rest.len()
}

fn entries(text: &str, yaml: Span) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in lines(text, yaml) {
        let source = at(text, &line);
        let end = past_line_end(text, line.end);
        if let Some((key, value)) = key_line(source) {
            let start = line.end - value.len();
            entries.push(Entry {
                key: key.to_owned(),
                span: line.start..end,
                inline: trimmed(text, start..start + comment_start(value)),
            });
        } else if let Some(entry) = entries.last_mut()
            && source.starts_with([' ', '\t', '-', ']'])
            && !source.trim().is_empty()
        {
            entry.span.end = end;
        }
    }
    entries
}

fn key_line(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key = key.starts_with(|c: char| c.is_alphanumeric() || "_$\"'".contains(c))
        && value.chars().next().is_none_or(char::is_whitespace);
    is_key.then(|| (key.trim_end().trim_matches(['"', '\'']), value))
}

fn comment_start(value: &str) -> usize {
    let is_quoted = value.trim_start().starts_with(['"', '\'', '[']);
    let mut quote = None;
    let mut previous = ' ';
    for (offset, character) in value.char_indices() {
        match (quote, character) {
            (None, '#') if previous.is_whitespace() => return offset,
            (None, '"' | '\'') if is_quoted => quote = Some(character),
            (Some(open), _) if open == character && previous != '\\' => quote = None,
            _ => {}
        }
        previous = character;
    }
    value.len()
}

fn line_number(text: &str, offset: usize) -> usize {
    1 + at(text, &(0..offset)).matches('\n').count()
}
