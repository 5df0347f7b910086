//! Finds the places where a record speaks about itself: its status above all.

use cleo_model::decision::DecisionStatus::{Rejected, Superseded};

use super::field::{self, Field, Meaning, Shape};
use super::front_matter::FrontMatter;
use super::markdown::{Heading, Outline, plain_line};
use super::phrase::{self, Phrase};
use super::reference::{self, Reference};
use super::sections::Topic;
use super::token::tokens;
use super::{status, title};
use crate::splice::{Span, at, lines, trimmed};

/// How far into the head of a file, or into one section, statements are looked for.
const MAX_LINES: usize = 100;
/// A longer line is prose or data.
const MAX_LINE_BYTES: usize = 8 * 1024;
/// How many sections with a telling name, such as Status or Links, are read.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// `status:` in the front matter.
    Key,
    /// `superseded_by:` in the front matter.
    SuccessorKey,
    /// A label or table cell named Status.
    Label,
    /// A label, table cell or section named Superseded by.
    SuccessorLabel,
    /// A line under a Status heading.
    Section,
    /// "This decision has been superseded by …" under the title or among the links.
    Notice,
    TitleTag,
}

impl Place {
    pub fn holds_status(self) -> bool {
        matches!(self, Self::Key | Self::Label | Self::Section)
    }

    pub fn holds_successors(self) -> bool {
        matches!(self, Self::SuccessorKey | Self::SuccessorLabel)
    }
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub place: Place,
    /// Where `text` stands; for a key, where its whole entry does.
    pub span: Span,
    pub text: String,
    pub phrase: Phrase,
    /// What the body leaves out for it.
    pub cuts: Vec<Span>,
}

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
        for (entry, value) in self.front.meaning(Meaning::SupersededBy) {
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

    fn lines(&self, span: Span) -> Vec<Span> {
        let lines = self.outline.prose_lines(self.text, span).take(MAX_LINES);
        lines.filter(|line| line.len() <= MAX_LINE_BYTES).collect()
    }

    fn read_region(&mut self, span: Span, region: Region) {
        let lines = self.lines(span);
        let found_before = self.statements.len();
        let mut index = 0;
        while let Some(rest @ [line, ..]) = lines.get(index..) {
            let table = field::table_length(self.text, rest);
            let fields = match table {
                Some(length) => field::table(self.text, rest.get(..length).unwrap_or_default()),
                None => field::labels(self.text, line.clone()),
            };
            let is_first = self.statements.len() == found_before && index == 0;
            let previous = index.checked_sub(1).and_then(|index| lines.get(index));
            let is_prose = fields.is_empty() && table.is_none();
            let mut taken = table.unwrap_or(1);
            if is_prose && !previous.is_some_and(|previous| self.continues(previous, line)) {
                taken = self.read_unlabelled(rest, region, is_first);
            }
            for field in fields {
                if region != Region::Links || field.meaning != Meaning::Status {
                    taken = taken.max(self.read_field(field, rest));
                }
            }
            index += taken;
        }

        let has_statement = self.statements.len() > found_before;
        if let (Region::Status, false, Some(line)) = (region, has_statement, lines.first()) {
            // "On hold" is a status that cleo does not know; a sentence or a link is prose.
            let value = self.past_markers(line);
            let source = at(self.text, &value);
            let is_short = source.split_whitespace().count() <= 4 || source.contains(" | ");
            let is_relation = source.contains(['[', ':']) || source.contains(char::is_numeric);
            if is_short && !is_relation && !source.is_empty() && !source.starts_with('|') {
                self.add(Place::Section, value, vec![line.clone()]);
            }
        }
    }

    /// Whether `line` goes on with a sentence that was wrapped.
    fn continues(&self, previous: &Span, line: &Span) -> bool {
        let start = at(self.text, line).trim_start_matches([' ', '>']);
        let is_wrapped = at(self.text, previous).split_whitespace().count() > 5;
        previous.end + 1 == line.start && is_wrapped && start.starts_with(char::is_lowercase)
    }

    /// Reads the first of `lines` and returns how many of them that took.
    fn read_unlabelled(&mut self, lines: &[Span], region: Region, is_first: bool) -> usize {
        let Some(line) = lines.first() else { return 1 };
        let value = self.past_markers(line);
        let source = at(self.text, &value);
        if source.starts_with("[ ]") || source.starts_with(":::") {
            return 1;
        }
        let is_ticked = source.starts_with("[x] ") || source.starts_with("[X] ");
        let value = value.start + if is_ticked { 4 } else { 0 }..value.end;

        let (value, taken) = self.with_wrapped_references(value, lines);
        let phrase = self.phrase(at(self.text, &value));
        let is_statement = phrase.status.is_some_and(|status| match region {
            Region::Status => is_first || phrase.is_plain && !phrase.is_partial,
            Region::Links => phrase.successors.iter().any(Reference::is_record),
            Region::Head => {
                let after = value.start + phrase.words.end..value.start + phrase.end;
                let is_alone = !at(self.text, &after).contains(char::is_alphabetic);
                let is_badge = source.contains("/badge/");
                let is_news = status::is_retired(status) || status == Rejected;
                phrase.is_plain && !phrase.is_partial && (is_alone || is_badge || is_news)
            }
        });
        if !is_statement {
            self.supersedes.extend(phrase.supersedes);
            return 1;
        }
        let place = if region == Region::Status {
            Place::Section
        } else {
            Place::Notice
        };
        self.add_sentence(place, line.start, value);
        taken
    }

    /// Reads a field on the first of `lines` and returns how many of them that took.
    fn read_field(&mut self, field: Field, lines: &[Span]) -> usize {
        let has_label = self.statements.iter().any(|s| s.place == Place::Label);
        let place = match field.meaning {
            Meaning::Status if !has_label => Place::Label,
            Meaning::SupersededBy => Place::SuccessorLabel,
            meaning => {
                if meaning == Meaning::Supersedes {
                    let older = self.named_in(at(self.text, &field.value));
                    self.supersedes.extend(older);
                }
                self.fields.push(field);
                return 1;
            }
        };
        let start = match field.shape {
            Shape::Label { start, .. } => start,
            Shape::Cell { spans } => {
                self.add(place, field.value, spans);
                return 1;
            }
        };

        if let (true, Some(next)) = (field.value.is_empty(), lines.get(1)) {
            let value = self.past_markers(next);
            if place == Place::Label && self.phrase(at(self.text, &value)).is_plain {
                self.add_sentence(place, start, value);
                return 2;
            }
        }
        let (value, taken) = self.with_wrapped_references(field.value, lines);
        match place {
            Place::Label => self.add_sentence(place, start, value),
            _ => self.add(place, value.clone(), vec![start..value.end; 1]),
        }
        taken
    }

    /// Extends a value over the next lines while they go on with its list of successors.
    fn with_wrapped_references(&self, mut value: Span, lines: &[Span]) -> (Span, usize) {
        let is_about_successors = lines.first().is_some_and(|line| {
            let line = at(self.text, line).to_lowercase();
            ["seded", "ceded", "replaced"]
                .iter()
                .any(|verb| line.contains(verb))
        });
        let mut taken = 1;
        let mut in_list = false;
        for line in lines.iter().skip(1).take_while(|_| is_about_successors) {
            let so_far = at(self.text, &value)
                .trim_end_matches([':', '*', '_'])
                .to_lowercase();
            let is_open =
                so_far.is_empty() || [" by", " and", ","].iter().any(|end| so_far.ends_with(end));
            let next = self.past_markers(line);
            let source = at(self.text, &next);
            let is_item = at(self.text, line)
                .trim_start()
                .starts_with(['-', '*', '+']);
            let starts_with_reference = || {
                let tokens = tokens(source, &self.outline.definitions);
                reference::list(tokens.get(..2).unwrap_or(&tokens), source).1 > 0
            };
            let is_in_link = so_far.matches('[').count() > so_far.matches(']').count();
            let goes_on = is_in_link || (is_open || in_list && is_item) && starts_with_reference();
            if !goes_on || next.end - value.start > MAX_LINE_BYTES {
                break;
            }
            in_list = is_item;
            value.end = next.end;
            taken += 1;
        }
        (value, taken)
    }

    /// A line without its indent, bullet or quote mark.
    fn past_markers(&self, line: &Span) -> Span {
        let mut rest = at(self.text, line).trim_start_matches([' ', '\t', '>']);
        let numbered = rest.trim_start_matches(char::is_numeric).strip_prefix(". ");
        let bulleted = ["- ", "* ", "+ "].iter().find_map(|b| rest.strip_prefix(b));
        rest = bulleted.or(numbered).unwrap_or(rest);
        trimmed(self.text, line.end - rest.len()..line.end)
    }

    /// Adds the sentences about status at the start of `value`; any after them stay in the body.
    fn add_sentence(&mut self, place: Place, line_start: usize, value: Span) {
        let phrase = self.phrase(at(self.text, &value));
        let end = value.start + phrase.end;
        let after = at(self.text, &(end..value.end));
        let prose = after.trim_start_matches(['.', '!', '。']);
        let prose = prose.trim_start_matches(['*', '_']).trim_start();
        self.supersedes.extend(phrase.supersedes);
        self.add(
            place,
            value.start..end,
            vec![line_start..value.end - prose.len(); 1],
        );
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
        status: (!successors.is_empty()).then_some(Superseded),
        successors,
        ..Phrase::default()
    }
}

fn bounded(value: &str) -> &str {
    at(value, &(0..value.floor_char_boundary(MAX_LINE_BYTES)))
}
