//! The records of a file that has a heading for each.

use std::collections::HashMap;

use super::{Evidence, Part, decided};
use crate::adr::date;
use crate::adr::field::{self, Meaning};
use crate::adr::markdown::{Heading, Outline, name_of, plain_line};
use crate::adr::own_id::{AFTER_ID, OwnId};
use crate::adr::sections::Topic;
use crate::adr::view::View;
use crate::splice::{at, lines, past_line_end};

/// A heading of these words alone tells how to write a record.
#[rustfmt::skip]
const GUIDE_WORDS: &[&str] = &[
    "template", "format", "example", "purpose", "index", "contents", "overview", "introduction",
    "legend", "references", "entry", "record", "adr", "decision", "decisions", "log", "new", "for",
    "a", "the", "of", "table", "how", "to", "use", "add", "write", "this", "file", "document",
];

/// A heading, taken apart.
struct Entry<'a> {
    heading: &'a Heading,
    id: Option<OwnId>,
    date: Option<String>,
    starts_with_date: bool,
    title: String,
}

/// `is_log` says that the file is named like a log.
pub fn parts(text: &str, outline: &Outline, is_log: bool) -> Vec<Part> {
    let entries = entries(text, outline);
    let file = File {
        text,
        outline,
        entries: &entries,
    };
    // Under any other name, a record may well number its options or requirements.
    let is_named = |id: &OwnId| !id.prefix.is_empty() && (is_log || id.is_of_decision());
    let named = file.outermost(|entry| entry.id.as_ref().is_some_and(is_named));

    let (chosen, evidence) = match (named.len(), is_log) {
        (2.., _) | (1, true) => (file.with_siblings(&named), Evidence::Marked),
        (_, false) => return Vec::new(),
        _ => match file.with_fields().or_else(|| file.dated_or_numbered()) {
            Some(marked) => (marked, Evidence::Marked),
            None => (file.plain().unwrap_or_default(), Evidence::Heading),
        },
    };
    let part = |entry| file.part(entry, evidence);
    chosen.into_iter().map(part).collect()
}

/// Whether a heading may be a record's, and is no section of one, nor a guide.
pub fn is_title(heading: &Heading) -> bool {
    let name = heading.name.as_str();
    let is_guide = !name.is_empty() && name.split(' ').all(|word| GUIDE_WORDS.contains(&word));
    Topic::named_exactly(name).is_none() && Meaning::of(name).is_none() && !is_guide
}

fn entries<'a>(text: &str, outline: &'a Outline) -> Vec<Entry<'a>> {
    let words = |heading: &Heading| plain_line(at(text, &heading.content));
    let all: Vec<_> = outline.headings.iter().map(words).collect();
    let mut counts = HashMap::<_, usize>::new();
    for (id, _) in all.iter().filter_map(|it| OwnId::leading(past_date(it).1)) {
        *counts.entry(id.prefix).or_default() += 1;
    }

    let entry = |(heading, words): (&'a Heading, &String)| {
        let (before, rest) = past_date(words);
        // "S3 holds the files" starts with no id, unless the log counts S1, S2, S3.
        let is_id = |id: &OwnId| id.stands_apart_in(rest) || counts.get(&id.prefix) > Some(&1);
        let found = OwnId::leading(rest).filter(|(id, _)| is_id(id));
        let (after, title) = past_date(found.as_ref().map_or(rest, |(_, title)| title));
        let anywhere = || past_date(words.get(date::find_all(words).next()?.0.start..)?).0;
        Entry {
            heading,
            starts_with_date: before.is_some(),
            date: before.or(after).or_else(anywhere),
            title: title.to_owned(),
            id: found.map(|(id, _)| id),
        }
    };
    outline.headings.iter().zip(&all).map(entry).collect()
}

/// The date that some words start with, in brackets or not, and the words after it.
fn past_date(words: &str) -> (Option<String>, &str) {
    match date::find_all(words).next() {
        Some((span, date::Spelled::Date(date))) if span.start <= 1 => {
            let rest = at(words, &(span.end..words.len()));
            (Some(date.to_string()), rest.trim_start_matches(AFTER_ID))
        }
        _ => (None, words),
    }
}

#[derive(Clone, Copy)]
struct File<'a> {
    text: &'a str,
    outline: &'a Outline,
    entries: &'a [Entry<'a>],
}

impl<'a> File<'a> {
    fn outermost(self, fits: impl Fn(&Entry) -> bool) -> Vec<&'a Entry<'a>> {
        let mut end = 0;
        let is_outside = |entry: &&Entry| {
            let is_outside = entry.heading.span.start >= end;
            end = end.max(entry.heading.section_end);
            is_outside
        };
        let fitting = self.entries.iter().filter(|entry| fits(entry));
        fitting.filter(is_outside).collect()
    }

    fn at_level(self, level: usize) -> impl Iterator<Item = &'a Entry<'a>> {
        (self.entries.iter()).filter(move |entry| entry.heading.level == level)
    }

    /// Adds the records among them whose author left out the id.
    fn with_siblings(self, named: &[&'a Entry<'a>]) -> Vec<&'a Entry<'a>> {
        let level = named.iter().map(|entry| entry.heading.level).min();
        let is_sibling = |entry: &&Entry| {
            let heading = entry.heading;
            let next = named.partition_point(|it| it.heading.span.start < heading.span.start);
            let next = named.get(next).map(|it| it.heading.span.start);
            next.is_none_or(|next| next >= heading.section_end)
                && is_title(heading)
                && self.count_fields(heading) == 1
        };
        let siblings = self.at_level(level.unwrap_or_default()).filter(is_sibling);
        let mut all: Vec<_> = siblings.chain(named.iter().copied()).collect();
        all.sort_by_key(|entry| entry.heading.span.start);
        all
    }

    /// The highest headings that mostly have a record's fields under them.
    fn with_fields(self) -> Option<Vec<&'a Entry<'a>>> {
        (1..=4).find_map(|level| {
            let titles = self.at_level(level).filter(|it| is_title(it.heading));
            let counted: Vec<_> = titles
                .map(|it| (it, self.count_fields(it.heading)))
                .collect();
            let single = counted.iter().filter(|(_, count)| *count == 1).count();
            let records = (counted.iter())
                .filter(|(entry, count)| *count > 0 || entry.id.is_some() || entry.date.is_some());
            (single >= 2 && single * 2 > counted.len())
                .then(|| records.map(|(entry, _)| *entry).collect())
        })
    }

    fn dated_or_numbered(self) -> Option<Vec<&'a Entry<'a>>> {
        let has_title = |entry: &Entry| !entry.title.is_empty();
        let dated = self.outermost(|entry| entry.starts_with_date && has_title(entry));
        let numbered = self.outermost(|entry| entry.id.is_some() && is_title(entry.heading));
        [dated, numbered].into_iter().find(|found| found.len() >= 2)
    }

    /// The highest headings that mostly have text of their own, and do not just group others.
    fn plain(self) -> Option<Vec<&'a Entry<'a>>> {
        let has_text = |entry: &&Entry| {
            let under = self.outline.text_under(self.place_of(entry.heading));
            let next = self.outline.headings.get(self.place_of(entry.heading) + 1);
            let has_section =
                next.is_some_and(|it| it.level > entry.heading.level && !is_title(it));
            is_title(entry.heading) && (has_section || !at(self.text, &under).trim().is_empty())
        };
        let level = (1..=4).find(|level| {
            let found = self.at_level(*level).filter(has_text).count();
            found >= 2 && found * 2 > self.at_level(*level).count()
        })?;
        // One of them may still group others.
        let levels = level..=level + 1;
        Some(self.outermost(|entry| levels.contains(&entry.heading.level) && has_text(&entry)))
    }

    fn place_of(self, heading: &Heading) -> usize {
        (self.outline.headings).partition_point(|other| other.span.start < heading.span.start)
    }

    /// How many records' worth of Status or Decision fields stand under a heading.
    fn count_fields(self, heading: &Heading) -> usize {
        let (text, section) = (self.text, heading.span.end..heading.section_end);
        let lines = self.outline.prose_lines(text, section);
        let names = lines.filter_map(|line| field::label_at(text, line));
        let names: Vec<_> = names.map(|(name, _)| name_of(at(text, &name))).collect();
        let count = |wanted| names.iter().filter(|name| *name == wanted).count();
        count("status").max(count("decision"))
    }

    fn part(self, entry: &Entry, evidence: Evidence) -> Part {
        let (text, whole) = (
            self.text,
            entry.heading.span.start..entry.heading.section_end,
        );
        // An id or a date that stands alone may have its title in a heading right under it.
        let under = self.entries.get(self.place_of(entry.heading) + 1);
        let under = under.filter(|Entry { heading: next, .. }| {
            let gap = at(text, &(entry.heading.span.end..next.span.start));
            let is_right_under = next.level > entry.heading.level && gap.trim().is_empty();
            entry.title.is_empty() && is_right_under && is_title(next)
        });
        let Entry { heading, title, .. } = under.unwrap_or(entry);

        // The rule between two records is neither's, or adding one would change the one before.
        let mut end = heading.span.end;
        for line in lines(text, heading.span.end..whole.end) {
            let line_text = at(text, &line).trim();
            let is_anchor = line_text.starts_with("<a ") && line_text.ends_with("></a>");
            if !is_anchor && !line_text.chars().all(|c| "-*_".contains(c)) {
                end = past_line_end(text, line.end);
            }
        }
        let body = heading.span.end..end;
        let title = match title.is_empty() {
            true => decided(at(text, &body)).unwrap_or_default(),
            false => title.clone(),
        };

        let mut view = View::default();
        view.put("# ");
        let (source, content) = (at(text, &heading.content), &heading.content);
        let plain = plain_line(source);
        match (plain.strip_suffix(&title)).filter(|lead| source.starts_with(lead)) {
            Some(lead) => view.copy(text, content.start + lead.len()..content.end),
            None => view.put(&title),
        }
        view.put("\n");
        view.copy(text, body);

        let name = format!("{} {title}", entry.date.as_deref().unwrap_or_default());
        Part {
            date: entry.date.clone(),
            title,
            ..Part::new(entry.id.clone(), &name, view, whole, evidence)
        }
    }
}
