//! A file that holds many records, with a heading or a table row for each.

mod headings;
mod rows;

use std::collections::HashMap;

use cleo_model::digest;

use super::document::read_markdown;
use super::field;
use super::front_matter::FrontMatter;
use super::language::StatusWords;
use super::markdown::{Outline, first_paragraph, name_of, plain_line};
use super::name::{self, Name, whole_slug};
use super::own_id::OwnId;
use super::skip;
use super::view::View;
use crate::splice::{Span, at, lines};

/// What shows a part to be a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// A heading with an id or a date, or with a record's fields under it.
    Marked,
    /// A heading alone, as a page about decisions has them too.
    Heading,
    Row,
}

pub struct Part {
    /// Its id as it is written, or else its heading as a slug. No other part has the same.
    pub key: String,
    pub id: Option<OwnId>,
    pub title: String,
    pub date: Option<String>,
    /// The part as a record of its own.
    pub view: View,
    /// Where it stands in the file.
    span: Span,
    pub evidence: Evidence,
    /// An earlier part has its id, or its heading.
    pub is_repeat: bool,
}

impl Part {
    fn new(id: Option<OwnId>, title: &str, view: View, span: Span, evidence: Evidence) -> Self {
        Self {
            key: id
                .as_ref()
                .map_or_else(|| whole_slug(title), |id| id.text.clone()),
            id,
            title: title.to_owned(),
            date: None,
            view,
            span,
            evidence,
            is_repeat: false,
        }
    }

    /// Whether it only stands for a file, as an entry of an index does.
    fn points_to_its_file(&self) -> bool {
        let is_in_path = |c: char| c.is_alphanumeric() || "-_./%".contains(c);
        let mut words = self.view.text.split(|c| !is_in_path(c));
        let number = self.id.as_ref().map(|id| id.number);
        number.is_some() && words.any(|word| name::number_in(word) == number)
    }
}

/// Empty if the file is one record, or none.
pub fn split(file: &str, text: &str) -> Vec<Part> {
    if !Name::of(file).serial.is_empty() || skip::is_template(file) || file.is_empty() {
        return Vec::new();
    }
    let front = FrontMatter::of(text);
    if front.get("uid").is_some() || front.get("draft").is_some() {
        return Vec::new();
    }
    let outline = Outline::of(text, front.span.end);
    let is_log = name::is_log_file(file);
    let mut parts = headings::parts(text, &outline, is_log);
    if is_log {
        let rows = rows::parts(text, &outline);
        let has_ids = |parts: &[Part]| parts.iter().any(|part| part.id.is_some());
        // A table above the sections is their index.
        let is_marked = parts.iter().any(|part| part.evidence == Evidence::Marked);
        if !is_marked && !rows.is_empty() || !has_ids(&parts) && has_ids(&rows) {
            parts = rows;
        }
    }
    parts.retain(|part| !part.key.is_empty());
    if parts
        .iter()
        .filter(|part| part.points_to_its_file())
        .count()
        * 2
        > parts.len()
    {
        return Vec::new();
    }

    // Never by their order, or a new record at the top would take the place of another.
    let repeats = tell_apart(&mut parts, |part| whole_slug(&part.title));
    tell_apart(&mut parts, |part| {
        let body = read_markdown("", &part.view.text, &StatusWords::default()).body;
        format!("{:.6}", digest::of_fields([body.as_str()]))
    });
    let mut count = 0;
    tell_apart(&mut parts, |_| {
        count += 1;
        count.to_string()
    });
    for (part, is_repeat) in parts.iter_mut().zip(repeats) {
        part.is_repeat = is_repeat;
    }
    parts
}

/// Adds a `mark` to each key that several parts have. Says of each whether an earlier one had it.
fn tell_apart(parts: &mut [Part], mut mark: impl FnMut(&Part) -> String) -> Vec<bool> {
    let keys: Vec<_> = parts.iter().map(|part| part.key.to_lowercase()).collect();
    let (mut counts, mut repeats) = (HashMap::<_, usize>::new(), Vec::new());
    for key in &keys {
        repeats.push(counts.contains_key(key));
        *counts.entry(key).or_default() += 1;
    }
    for (part, key) in parts.iter_mut().zip(&keys) {
        if counts.get(key) > Some(&1) {
            part.key = format!("{}/{}", part.key, mark(part));
        }
    }
    repeats
}

/// The headings that stand beside those of the records, and were not taken for one.
pub fn left_out(text: &str, parts: &[Part]) -> Vec<String> {
    let headings = Outline::of(text, FrontMatter::of(text).span.end).headings;
    let first = parts.first().map(|part| part.span.start);
    let Some(first) = headings.iter().find(|it| Some(it.span.start) == first) else {
        return Vec::new();
    };
    let beside = headings.iter().filter(|heading| {
        let next = parts.get(parts.partition_point(|it| it.span.end <= heading.span.start));
        let is_apart = next.is_none_or(|next| next.span.start >= heading.section_end);
        heading.level == first.level && is_apart && headings::is_title(heading)
    });
    beside.map(|it| plain_line(at(text, &it.content))).collect()
}

/// What follows a `Decision:` label, which such short records have in place of a heading.
pub fn decided(text: &str) -> Option<String> {
    let mut labels = lines(text, 0..text.len()).filter_map(|line| field::label_at(text, line));
    let (_, start) = labels.find(|(name, _)| name_of(at(text, name)) == "decision")?;
    let mut rest = at(text, &(start..text.len()))
        .trim_start()
        .split_inclusive('\n');
    let first = rest.next()?;
    let wrapped = rest.take_while(|line| !line.starts_with("**") && !line.trim().is_empty());
    let summary = first_paragraph(&(first.to_owned() + &wrapped.collect::<String>()));
    Some(summary).filter(|summary| !summary.is_empty())
}
