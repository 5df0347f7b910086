//! Finds the places where a record speaks about itself: its status above all.

mod region;

use cleo_model::decision::DecisionStatus::Superseded;

use super::field::{self, Field, Meaning, Shape};
use super::front_matter::FrontMatter;
use super::language::StatusWords;
use super::markdown::{Heading, Outline, plain_line};
use super::phrase::{self, Phrase};
use super::reference::{self, Reference};
use super::sections::Topic;
use super::statement::{Place, Statement};
use super::title;
use super::token::tokens;
use crate::splice::{Span, at, lines, trimmed};

/// How far into the head of a file, or into one section, statements are looked for.
const MAX_LINES: usize = 100;
/// A longer line is prose or data.
const MAX_LINE_BYTES: usize = 8 * 1024;
/// How many sections or keys with a telling name, such as Status or Links, are read.
const MAX_SECTIONS: usize = 16;

#[rustfmt::skip]
const METADATA_HEADINGS: &[&str] = &[
    "metadata", "meta", "meta data", "header", "info", "information", "document information",
    "status and date", "date and status",
];
const LINK_HEADINGS: &[&str] = &[
    "link",
    "related",
    "reference",
    "more information",
    "see also",
];

/// A file in any dialect, taken apart.
#[derive(Debug, Default)]
pub struct Survey<'a> {
    pub text: &'a str,
    pub front: FrontMatter,
    pub outline: Outline,
    pub title_heading: Option<Heading>,
    /// The headings whose sections are there to hold a statement.
    pub status_headings: Vec<Heading>,
    pub statements: Vec<Statement>,
    pub fields: Vec<Field>,
    pub supersedes: Vec<Reference>,
    /// Lines under Status such as "Approved by: TBD". They give no status, and are not in the body.
    pub asides: Vec<Span>,
    pub doubts: Vec<String>,
}

/// The kinds of region, which differ in what an unlabelled line may be.
#[derive(Clone, Copy, PartialEq)]
enum Region {
    Head,
    Status,
    Links,
}

impl<'a> Survey<'a> {
    /// The front matter alone, which is all that speaks for a file in cleo's own form.
    pub fn of_keys(text: &'a str, front: FrontMatter) -> Self {
        let mut survey = Self {
            text,
            front,
            ..Self::default()
        };
        survey.read_keys();
        survey
    }

    pub fn of(text: &'a str, front: FrontMatter) -> Self {
        let outline = Outline::of(text, front.span.end);
        let title = title::heading(text, &outline);
        let mut survey = Self {
            text,
            front,
            title_heading: title.and_then(|index| outline.headings.get(index)).cloned(),
            outline,
            ..Self::default()
        };
        survey.read_keys();
        survey.read_title_tags();

        let first_heading = survey.outline.headings.first();
        let head_end = first_heading.map_or(text.len(), |heading| heading.span.start);
        survey.read_region(survey.front.span.end..head_end, Region::Head);
        survey.read_sections(title);
        survey
    }

    /// Gives the statements the status that the project means by their words.
    pub fn with_words(mut self, words: &StatusWords) -> Self {
        let statements = self.statements.iter_mut();
        for statement in statements.filter(|s| s.place.holds_status() && !words.is_empty()) {
            let phrase = &mut statement.phrase;
            let meant = words.status_of(&plain_line(&statement.text));
            if meant.is_some() && phrase.successors.is_empty() {
                if phrase.status.is_none() {
                    phrase.words = 0..statement.text.len();
                }
                phrase.status = meant;
            }
        }
        self
    }

    fn phrase(&self, source: &str) -> Phrase {
        Phrase::read(source, &self.outline.definitions)
    }

    fn read_keys(&mut self) {
        let mut found = Vec::new();
        let mut statuses: Vec<_> = self.front.meaning(Meaning::Status).collect();
        statuses.sort_by_key(|(entry, _)| !entry.key.eq_ignore_ascii_case("status"));
        if let Some((entry, value)) = statuses.first() {
            let text = bounded(&value.texts().join(" → ")).to_owned();
            found.push((Place::Key, entry.span.clone(), self.phrase(&text), text));
        }
        for (entry, value) in self.front.meaning(Meaning::SupersededBy).take(MAX_SECTIONS) {
            let texts = value.texts();
            let phrase = superseded_by(texts.iter().flat_map(|t| self.named_in(t)).collect());
            found.push((
                Place::SuccessorKey,
                entry.span.clone(),
                phrase,
                texts.join(", "),
            ));
        }

        let older = self.front.meaning(Meaning::Supersedes);
        let older = older.flat_map(|(_, value)| value.texts());
        self.supersedes = older.flat_map(|text| self.named_in(&text)).collect();
        for (place, span, phrase, text) in found {
            self.supersedes.extend(phrase.supersedes.clone());
            self.statements.push(Statement {
                place,
                span,
                text,
                phrase,
                cuts: Vec::new(),
            });
        }
    }

    /// The records in a value that is nothing but references.
    fn named_in(&self, value: &str) -> Vec<Reference> {
        let value = bounded(value);
        // Alone, "1. Title" would be an item of a list and lose its number.
        let source = value.replacen(
            ". ",
            " - ",
            usize::from(value.starts_with(char::is_numeric)),
        );
        let tokens = tokens(&source, &self.outline.definitions);
        match reference::list(&tokens, &source) {
            (_, 0) => Reference::by_name(&plain_line(value)).into_iter().collect(),
            _ => phrase::whole_records(&tokens, &source),
        }
    }

    fn read_title_tags(&mut self) {
        let heading = self.title_heading.as_ref().map(|h| h.content.clone());
        let key = self.front.entry("title").map(|entry| entry.inline.clone());
        for title in heading.into_iter().chain(key) {
            let source = bounded(at(self.text, &title));
            if let Some(tag) = title::tag(source, &self.outline.definitions) {
                let span = title.start + tag.start..title.start + tag.end;
                self.add(Place::TitleTag, span, Vec::new());
            }
        }
    }

    fn read_sections(&mut self, title: Option<usize>) {
        let mut regions = Vec::new();
        // Below a Context or Options heading, a Status heading is about something else.
        let mut content_end = 0;
        let first_section = title.map_or(0, |title| title + 1);
        for (index, heading) in self.outline.headings.iter().enumerate() {
            let under = self.outline.text_under(index);
            let name = heading.name.as_str();
            let labels = field::labels(self.text, heading.content.clone());
            let labelled = labels.first().filter(|label| !label.value.is_empty());
            let meaning = Meaning::of(name);

            if Some(index) == title {
                regions.push((None, under, Region::Head));
            } else if heading.span.start < content_end {
                continue;
            } else if meaning.is_some() {
                regions.push((Some(heading.clone()), under, Region::Status));
            } else if labelled.is_some_and(|label| label.meaning != Meaning::Summary) {
                regions.push((None, heading.span.start..under.end, Region::Head));
            } else if LINK_HEADINGS.iter().any(|start| name.starts_with(start)) {
                regions.push((None, under, Region::Links));
            } else if METADATA_HEADINGS.contains(&name)
                || index <= first_section && Topic::of(name).is_none() && name != "changelog"
            {
                let region = if name.contains("status") {
                    Region::Status
                } else {
                    Region::Head
                };
                regions.push((None, under, region));
            } else if Topic::of(name).is_some() || index > first_section {
                content_end = heading.section_end;
            }
        }

        for (heading, span, region) in regions.into_iter().take(MAX_SECTIONS) {
            match heading {
                Some(heading) => self.read_named_section(heading, span),
                None => self.read_region(span, region),
            }
        }
    }

    /// A section that is a field: Status, Date, Superseded by.
    fn read_named_section(&mut self, heading: Heading, span: Span) {
        let lines = self.lines(span.clone());
        match Meaning::of(&heading.name) {
            Some(Meaning::Status) => {
                if lines.is_empty() {
                    self.read_sub_heading(&heading);
                }
                self.status_headings.push(heading);
                self.read_region(span, Region::Status);
            }
            Some(Meaning::SupersededBy) => {
                for line in lines {
                    let value = self.past_markers(&line);
                    let tokens = tokens(at(self.text, &value), &self.outline.definitions);
                    if reference::list(&tokens, at(self.text, &value)).1 > 0 {
                        self.add(Place::SuccessorLabel, value, vec![line]);
                    } else {
                        self.read_unlabelled(&[line], Region::Links, false);
                    }
                }
            }
            Some(Meaning::Supersedes) => {
                for line in lines {
                    let source = at(self.text, &self.past_markers(&line));
                    let tokens = tokens(source, &self.outline.definitions);
                    self.supersedes
                        .extend(phrase::whole_records(&tokens, source));
                }
            }
            Some(Meaning::Summary) | None => {}
            Some(meaning) => {
                self.fields.extend(lines.first().map(|line| Field {
                    meaning,
                    value: line.clone(),
                    shape: Shape::Cell { spans: Vec::new() },
                }));
                self.read_region(span, Region::Head);
            }
        }
    }

    /// A status that is written as a heading right under Status.
    fn read_sub_heading(&mut self, above: &Heading) {
        let mut headings = self.outline.headings.iter();
        let under = headings.find(|heading| heading.span.start >= above.span.end);
        let under = under.filter(|heading| {
            let status = self.phrase(bounded(at(self.text, &heading.content))).status;
            let mut inside = self
                .outline
                .headings
                .iter()
                .filter(|it| it.level == heading.level);
            let is_other =
                |it: &Heading| (heading.span.end..above.section_end).contains(&it.span.start);
            // Several would be a legend, or a history.
            heading.level > above.level && status.is_some() && !inside.any(is_other)
        });
        if let Some(heading) = under.cloned() {
            self.add(Place::Section, heading.content, vec![heading.span]);
        }
    }

    fn lines(&self, span: Span) -> Vec<Span> {
        let lines = self.outline.prose_lines(self.text, span).take(MAX_LINES);
        lines.filter(|line| line.len() <= MAX_LINE_BYTES).collect()
    }

    /// A line without its indent, bullet or quote mark.
    fn past_markers(&self, line: &Span) -> Span {
        let mut rest = at(self.text, line).trim_start_matches([' ', '\t', '>']);
        let numbered = rest.trim_start_matches(char::is_numeric).strip_prefix(". ");
        let bulleted = ["- ", "* ", "+ "].iter().find_map(|b| rest.strip_prefix(b));
        rest = bulleted.or(numbered).unwrap_or(rest);
        trimmed(self.text, line.end - rest.len()..line.end)
    }

    fn add(&mut self, place: Place, span: Span, cuts: Vec<Span>) {
        let text = at(self.text, &span);
        let phrase = match place {
            Place::SuccessorLabel => superseded_by(self.named_in(text)),
            _ => self.phrase(text),
        };
        self.supersedes.extend(phrase.supersedes.clone());
        self.statements.push(Statement {
            place,
            text: text.to_owned(),
            span,
            phrase,
            cuts,
        });
    }

    /// Where the first line that is not blank starts, from `offset` on.
    pub fn next_line(&self, offset: usize) -> usize {
        let mut lines = lines(self.text, offset..self.text.len());
        let line = lines.find(|line| !at(self.text, line).trim().is_empty());
        line.map_or(self.text.len(), |line| line.start)
    }
}

fn superseded_by(successors: Vec<Reference>) -> Phrase {
    Phrase {
        // Mere words may be a template's hint, and retire nothing.
        status: successors
            .iter()
            .any(Reference::is_record)
            .then_some(Superseded),
        successors,
        ..Phrase::default()
    }
}

fn bounded(value: &str) -> &str {
    at(value, &(0..value.floor_char_boundary(MAX_LINE_BYTES)))
}
