//! A file that holds many records, with a heading or a table row for each.

use std::collections::{HashMap, HashSet};

use super::field::{self, Meaning};
use super::front_matter::FrontMatter;
use super::markdown::{Heading, Outline, name_of, plain_line};
use super::name::{self, Name, OwnId, whole_slug};
use super::sections::Topic;
use super::view::View;
use super::{date, skip};
use crate::splice::{Span, at, lines, trimmed};

const ID_COLUMNS: &[&str] = &["", "id", "no", "nr", "number", "adr", "ref", "decision id"];
/// The best first.
#[rustfmt::skip]
const TITLE_COLUMNS: &[&str] = &["title", "name", "decision", "summary", "topic", "subject", "description", "what"];
const MAX_COLUMNS: usize = 32;

pub struct Part {
    /// Its id as it is written, or else its heading as a slug. No other part has the same.
    pub key: String,
    pub id: Option<OwnId>,
    pub title: String,
    pub date: Option<String>,
    /// The part as a record of its own.
    pub view: View,
    pub is_row: bool,
    /// An earlier part has its id.
    pub is_repeat: bool,
}

impl Part {
    fn new(id: Option<OwnId>, title: &str, view: View) -> Self {
        Self {
            key: id
                .as_ref()
                .map_or_else(|| whole_slug(title), |id| id.text.clone()),
            id,
            title: title.to_owned(),
            date: None,
            view,
            is_row: false,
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
    let mut parts = by_headings(text, &outline, is_log);
    if is_log {
        let rows = by_rows(text, &outline);
        let has_ids = |parts: &[Part]| parts.iter().any(|part| part.id.is_some());
        // A table above the sections is their index.
        if parts.is_empty() || !has_ids(&parts) && has_ids(&rows) {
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

    let mut seen = HashMap::new();
    for part in &mut parts {
        let count = seen.entry(part.key.to_lowercase()).or_insert(0);
        *count += 1;
        if *count > 1 {
            part.is_repeat = part.id.is_some();
            part.key = format!("{}/{count}", part.key);
        }
    }
    parts
}

fn by_headings(text: &str, outline: &Outline, is_log: bool) -> Vec<Part> {
    let id_of =
        |heading: &Heading| Some(OwnId::leading(&plain_line(at(text, &heading.content)))?.0);
    let with_ids = outline
        .headings
        .iter()
        .filter_map(|it| Some((it, id_of(it)?)));
    let (named, bare): (Vec<_>, Vec<_>) = with_ids.partition(|(_, id)| !id.prefix.is_empty());

    // Under any other name, a record may well number its options or requirements.
    let (named, _): (Vec<_>, Vec<_>) = named
        .into_iter()
        .filter(|(_, id)| is_log || id.is_of_decision())
        .unzip();
    let named = outermost(named);
    let chosen = if named.len() >= if is_log { 1 } else { 2 } {
        with_siblings(text, outline, named)
    } else if is_log {
        without_prefix(
            text,
            outline,
            bare.into_iter().map(|(heading, _)| heading).collect(),
        )
    } else {
        Vec::new()
    };
    chosen
        .into_iter()
        .map(|heading| section(text, outline, heading))
        .collect()
}

fn outermost(mut headings: Vec<&Heading>) -> Vec<&Heading> {
    let mut end = 0;
    headings.retain(|heading| {
        let is_outside = heading.span.start >= end;
        end = end.max(heading.section_end);
        is_outside
    });
    headings
}

/// The highest headings that mostly have a record's fields under them, else the dated or numbered ones.
fn without_prefix<'a>(
    text: &str,
    outline: &'a Outline,
    numbered: Vec<&'a Heading>,
) -> Vec<&'a Heading> {
    let is_own = |heading: &&Heading| is_title(heading);
    for level in 1..=4 {
        let all = outline
            .headings
            .iter()
            .filter(|it| it.level == level)
            .filter(is_own);
        let counted: Vec<_> = all
            .map(|heading| (heading, count_fields(text, outline, heading)))
            .collect();
        let single = counted.iter().filter(|(_, count)| *count == 1).count();
        if single >= 2 && single * 2 > counted.len() {
            let numbered: HashSet<_> = numbered.iter().map(|it| it.span.start).collect();
            let records = counted.into_iter().filter(|(heading, count)| {
                *count > 0
                    || numbered.contains(&heading.span.start)
                    || dated(text, heading).is_some()
            });
            return records.map(|(heading, _)| heading).collect();
        }
    }

    let dated = outline
        .headings
        .iter()
        .filter(|it| dated(text, it).is_some());
    let candidates = [
        dated.collect(),
        numbered.into_iter().filter(is_own).collect(),
    ];
    let mut candidates = candidates.into_iter().map(outermost);
    candidates
        .find(|found| found.len() >= 2)
        .unwrap_or_default()
}

/// How many records' worth of Status or Decision fields stand under a heading.
fn count_fields(text: &str, outline: &Outline, heading: &Heading) -> usize {
    let lines = outline.prose_lines(text, heading.span.end..heading.section_end);
    let names = lines.filter_map(|line| field::label_at(text, line));
    let names: Vec<_> = names.map(|(name, _)| name_of(at(text, &name))).collect();
    let count = |wanted| names.iter().filter(|name| *name == wanted).count();
    count("status").max(count("decision"))
}

/// Adds the records among them whose author left out the id.
fn with_siblings<'a>(
    text: &str,
    outline: &'a Outline,
    named: Vec<&'a Heading>,
) -> Vec<&'a Heading> {
    let starts: HashSet<_> = named.iter().map(|heading| heading.span.start).collect();
    let level = named.iter().map(|heading| heading.level).min();
    let is_sibling = |heading: &Heading| {
        let is_guide = ["template", "format", "how to"]
            .iter()
            .any(|word| heading.name.contains(word));
        let has_named_inside = || {
            let next = named.partition_point(|it| it.span.start < heading.span.start);
            named
                .get(next)
                .is_some_and(|it| it.span.start < heading.section_end)
        };
        Some(heading.level) == level
            && is_title(heading)
            && !is_guide
            && !has_named_inside()
            && count_fields(text, outline, heading) == 1
    };
    let all = outline.headings.iter();
    all.filter(|heading| starts.contains(&heading.span.start) || is_sibling(heading))
        .collect()
}

fn is_title(heading: &Heading) -> bool {
    Topic::named_exactly(&heading.name).is_none() && Meaning::of(&heading.name).is_none()
}

/// The date that a heading starts with, and the words after it.
fn dated(text: &str, heading: &Heading) -> Option<(String, String)> {
    let words = plain_line(at(text, &heading.content));
    let (span, date::Spelled::Date(date)) = date::find_all(&words).next()? else {
        return None;
    };
    let title = at(&words, &(span.end..words.len())).trim_start_matches(name::AFTER_ID);
    (span.start <= 1 && !title.is_empty()).then(|| (date.to_string(), title.to_owned()))
}

fn section(text: &str, outline: &Outline, heading: &Heading) -> Part {
    let words = plain_line(at(text, &heading.content));
    let (id, mut title) = match (dated(text, heading), OwnId::leading(&words)) {
        (Some((_, title)), _) => (None, title),
        (None, Some((id, title))) => (Some(id), title.to_owned()),
        (None, None) => (None, words.clone()),
    };

    // An id that stands alone may have its title in a heading right under it.
    let place = outline
        .headings
        .partition_point(|other| other.span.start <= heading.span.start);
    let under = outline.headings.get(place).filter(|next| {
        let gap = at(text, &(heading.span.end..next.span.start));
        title.is_empty() && next.level > heading.level && gap.trim().is_empty() && is_title(next)
    });
    if let Some(under) = under {
        title = plain_line(at(text, &under.content));
    }
    let (section_end, dated) = (heading.section_end, dated(text, heading));
    let heading = under.unwrap_or(heading);
    let source = at(text, &heading.content);

    // The rule between two records is neither's, or adding one would change the one before.
    let mut end = heading.span.end;
    for line in lines(text, heading.span.end..section_end) {
        let line_text = at(text, &line).trim();
        let is_anchor = line_text.starts_with("<a ") && line_text.ends_with("></a>");
        if !is_anchor && !line_text.chars().all(|c| "-*_".contains(c)) {
            end = crate::splice::past_line_end(text, line.end);
        }
    }

    let mut view = View::default();
    view.put("# ");
    let plain = plain_line(source);
    let lead = plain
        .strip_suffix(&title)
        .filter(|lead| source.starts_with(lead));
    match lead {
        Some(lead) => view.copy(
            text,
            heading.content.start + lead.len()..heading.content.end,
        ),
        None => view.put(&title),
    }
    view.put("\n");
    view.copy(text, heading.span.end..end);
    Part {
        date: dated.map(|(date, _)| date),
        title,
        ..Part::new(id, &words, view)
    }
}

fn by_rows(text: &str, outline: &Outline) -> Vec<Part> {
    let lines: Vec<_> = outline.prose_lines(text, 0..text.len()).collect();
    let is_row = |line: &Span| at(text, line).contains('|');
    let tables = lines.chunk_by(|a, b| is_row(a) && is_row(b));
    let mut parts = Vec::new();
    for table in tables {
        let mut header = Vec::new();
        for (index, line) in table.iter().enumerate() {
            if table
                .get(index + 1)
                .is_some_and(|next| field::is_delimiter(at(text, next)))
            {
                header = field::cells(text, line);
                header.truncate(MAX_COLUMNS);
            } else if !field::is_delimiter(at(text, line)) {
                parts.extend(row(text, &header, &field::cells(text, line)));
            }
        }
    }
    parts
}

fn row(text: &str, header: &[Span], cells: &[Span]) -> Option<Part> {
    let columns = header.iter().zip(cells).map(|(name, cell)| {
        let label = at(text, name).trim().trim_matches('*');
        let label = at(label, &(0..label.floor_char_boundary(100)));
        (name_of(label), label, trimmed(text, cell.clone()))
    });
    let columns: Vec<_> = columns.collect();
    let place_of = |wanted: &&str| columns.iter().position(|(name, ..)| name == wanted);
    let words = |place: usize| Some(plain_line(at(text, &columns.get(place)?.2)));

    let id_in = |place| {
        let words = words(place)?;
        let (id, rest) = OwnId::leading(&words)?;
        rest.is_empty().then_some((place, id))
    };
    let id = ID_COLUMNS
        .iter()
        .filter_map(place_of)
        .chain([0])
        .find_map(id_in);
    let mut titles = TITLE_COLUMNS.iter().filter_map(place_of);
    let title_place = titles.find(|place| id.as_ref().is_none_or(|(id, _)| id != place))?;
    let title = words(title_place).filter(|title| !title.is_empty())?;
    // A legend of statuses has neither.
    if id.is_none() && place_of(&"decision").is_none() {
        return None;
    }

    let mut view = View::default();
    view.put(&format!("# {}\n\n", at(text, &columns.get(title_place)?.2)));
    let others = columns
        .iter()
        .enumerate()
        .filter(|(place, (name, ..))| *place != title_place || name == "decision");
    let (fields, sections): (Vec<_>, Vec<_>) =
        others.partition(|(_, (name, ..))| Meaning::of(name).is_some());
    for (_, (_, label, cell)) in fields {
        view.put(&format!("- {label}: "));
        view.copy(text, cell.clone());
        view.put("\n");
    }
    for (place, (_, label, cell)) in sections {
        let is_id = id.as_ref().is_some_and(|(id, _)| *id == place);
        // A linked id is kept, since it shows that the table is an index.
        if !cell.is_empty() && (!is_id || at(text, cell).contains("](")) {
            view.put(&format!("\n## {label}\n\n{}\n", at(text, cell)));
        }
    }
    Some(Part {
        is_row: true,
        ..Part::new(id.map(|(_, id)| id), &title, view)
    })
}
