//! Changes the status of a file that cleo did not write, in the file's own dialect.

use cleo_model::decision::DecisionStatus;
use cleo_model::{Code, Result};
use serde_saphyr::{DoubleQuoted, FlowSeq, SingleQuoted};

use super::document::Document;
use super::field::{Meaning, Shape};
use super::front_matter::{Entry, FrontMatter};
use super::language::{self, ENGLISH};
use super::markup;
use super::parts::Evidence;
use super::source::Source;
use super::statement::{Place, Statement};
use super::status;
use super::survey::Survey;
use crate::splice::{self, Edit, at};
use crate::text::decode;
use crate::yaml;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SuccessorLink {
    /// Such as `ADR-048`.
    pub label: String,
    /// The path from the file that holds the link.
    pub target: String,
}

impl SuccessorLink {
    fn markdown(&self) -> String {
        markup::link(&self.label, &self.target)
    }
}

/// [`Source::restate`] for a markdown file that is one record.
pub fn restate(
    bytes: &[u8],
    status: DecisionStatus,
    superseded_by: &[SuccessorLink],
) -> Result<Vec<u8>> {
    Source::default().restate(bytes, status, superseded_by)
}

impl Source<'_> {
    /// Changes the record's status lines, or adds one, and keeps every other byte.
    ///
    /// The result is read back first. If no edit gives the new status with the same title, body and
    /// paths, this fails and the file is for a person to change.
    pub fn restate(
        &self,
        bytes: &[u8],
        status: DecisionStatus,
        superseded_by: &[SuccessorLink],
    ) -> Result<Vec<u8>> {
        let text = decode(bytes).text;
        let whole = self.markup().view(&text);
        let (before, part) = self
            .read(&text)
            .zip(self.part_in(&whole.text))
            .ok_or_else(|| {
                Code::ValidationError
                    .because("the decision is no longer in the file")
                    .fix("bring it back from git")
            })?;
        let markdown = part.as_ref().map_or(&whole.text, |part| &part.view.text);
        let survey = Survey::of(markdown, FrontMatter::of(markdown)).with_words(&self.words);
        let change = Change {
            survey: &survey,
            status,
            successors: superseded_by,
        };
        if change.is_shown_by(&before) {
            return Ok(bytes.to_vec());
        }

        let in_source = |edit: &Edit| {
            let mut edit = edit.clone();
            if !survey.front.span.contains(&edit.span.start) {
                edit.text = self.markup().written(&edit.text, &text);
            }
            match &part {
                Some(part) if part.evidence == Evidence::Row && edit.text.contains('\n') => None,
                Some(part) => whole.edit_of_source(part.view.edit_of_source(edit)?),
                None => whole.edit_of_source(edit),
            }
        };
        let additions = change.additions()?;
        for reach in [Reach::Words, Reach::Statements] {
            let rewrites = change.rewrites(reach)?;
            for addition in &additions {
                let Some(edits) = rewrites.iter().chain(addition).map(in_source).collect() else {
                    continue;
                };
                let restated = splice::apply(bytes, &text, edits);
                let after = self.read(&decode(&restated).text);
                if after.is_some_and(|after| {
                    change.is_shown_by(&after) && has_same_content(&before, &after)
                }) {
                    return Ok(restated);
                }
            }
        }
        Err(Code::ValidationError
            .because("the file's status cannot be changed without touching its other text")
            .fix(format!(
                "write the status \"{}\" in it by hand",
                change.words("A", true)
            )))
    }
}

fn has_same_content(before: &Document, after: &Document) -> bool {
    before.title == after.title && before.body == after.body && before.written == after.written
}

/// How much is rewritten.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Only the words that name the current status. Remarks and earlier history stay.
    Words,
    /// Every statement, whole.
    Statements,
}

struct Change<'a> {
    survey: &'a Survey<'a>,
    status: DecisionStatus,
    successors: &'a [SuccessorLink],
}

impl Change<'_> {
    fn is_shown_by(&self, document: &Document) -> bool {
        let read = document.superseded_by.iter().map(|r| r.target.as_deref());
        let mut read: Vec<_> = read.collect();
        let mut wanted: Vec<_> = self.successors.iter().map(|l| Some(&*l.target)).collect();
        for targets in [&mut read, &mut wanted] {
            targets.sort_unstable();
            targets.dedup();
        }
        document.status == Some(self.status) && read == wanted
    }

    fn links(&self) -> Vec<String> {
        self.successors
            .iter()
            .map(SuccessorLink::markdown)
            .collect()
    }

    /// The new status in the language and the letter case of `model`.
    fn words(&self, model: &str, with_links: bool) -> String {
        let said = model.to_lowercase();
        let known = said
            .split(|c: char| !c.is_alphabetic())
            .chain([&*said])
            .find_map(language::status);
        let language = known.map_or(&ENGLISH, |(_, language)| language);
        let mut letters = model.chars().skip_while(|c| !c.is_alphabetic());
        let word = language.word_for(self.status);
        let capitals = match (letters.next(), letters.next()) {
            (Some(first), _) if first.is_lowercase() => 0,
            (_, Some(second)) if second.is_uppercase() => word.len(),
            _ => word.ceil_char_boundary(1),
        };
        let (head, tail) = word.split_at_checked(capitals).unwrap_or_default();
        let mut word = head.to_uppercase() + tail;
        if model.contains("/badge/") {
            word = format!("![{word}](https://img.shields.io/badge/status-{word}-lightgrey)");
        }

        if !with_links || self.successors.is_empty() {
            return word;
        }
        let links = self.links().join(" and ");
        match self.status {
            DecisionStatus::Superseded => format!("{word}{} {links}", language.by),
            _ => format!("{word}, superseded by {links}"),
        }
    }

    fn rewrites(&self, reach: Reach) -> Result<Vec<Edit>> {
        let statements = &self.survey.statements;
        let has_successor_field = statements.iter().any(|s| s.place.holds_successors());
        let in_section = status::current_in(statements, Place::Section);

        let mut edits = Vec::new();
        for statement in statements {
            let is_history = statement.place == Place::Section
                && statement.phrase.successors.is_empty()
                && in_section.is_some_and(|current| current.span != statement.span);
            if is_history && reach == Reach::Words {
                continue;
            }
            let had_links = !statement.phrase.successors.is_empty();
            let with_links =
                had_links || !has_successor_field && statement.place != Place::TitleTag;
            let text = match statement.place.holds_successors() {
                true => self.links().join(", "),
                false => self.reworded(statement, with_links, reach),
            };

            let entries = &self.survey.front.entries;
            edits.push(match entries.iter().find(|e| e.span == statement.span) {
                Some(entry) => self.rewritten_key(entry, statement.place, &text)?,
                None => self.rewritten_line(statement, text),
            });
        }
        Ok(edits)
    }

    fn reworded(&self, statement: &Statement, with_links: bool, reach: Reach) -> String {
        let Statement { text, phrase, .. } = statement;
        if phrase.status.is_none() {
            let model = if text.is_empty() && statement.place == Place::Key {
                "a"
            } else {
                text
            };
            return self.words(model, with_links);
        }
        let words = self.words(at(text, &phrase.words), with_links);
        if reach == Reach::Statements {
            return words;
        }
        // The date belongs to the old status, and would misdate the new one.
        let is_kept_whole = phrase.date.is_some() || phrase.is_partial;
        if is_kept_whole && phrase.successors.is_empty() && !text.contains("(was: ") {
            return format!("{words} (was: {text})");
        }

        let before = at(text, &(0..phrase.words.start));
        let before = before.trim_start_matches(|c: char| is_emoji(c) || c == ' ');
        let after = at(text, &(phrase.words.end..text.len()));
        let after = if after.chars().all(|c| is_emoji(c) || c == ' ') {
            ""
        } else {
            after
        };
        // "**Superseded** by 7" and "Superseded by **7**" lose one half of their emphasis.
        let marks = at(text, &phrase.words).split(|c| c != '*');
        let marks: Vec<_> = marks.filter(|run| !run.is_empty()).collect();
        match marks.last().filter(|_| marks.len() % 2 == 1) {
            Some(mark) if before.ends_with('*') => format!("{before}{words}{mark}{after}"),
            Some(mark) => format!("{before}{mark}{words}{after}"),
            None => format!("{before}{words}{after}"),
        }
    }

    fn rewritten_line(&self, statement: &Statement, mut text: String) -> Edit {
        let span = statement.span.clone();
        if statement.place.holds_successors()
            && text.is_empty()
            && statement.phrase.successors.is_empty()
        {
            text.clone_from(&statement.text);
        }
        let is_tight = !at(self.survey.text, &(0..span.start)).ends_with([' ', '\n']);
        if span.is_empty() && is_tight && !text.is_empty() {
            text.insert(0, ' ');
        }
        Edit { span, text }
    }

    fn rewritten_key(&self, entry: &Entry, place: Place, value: &str) -> Result<Edit> {
        let text = self.survey.text;
        let old = at(text, &entry.inline);
        if self.survey.front.is_toml {
            let value = match place.holds_successors() {
                true if self.successors.is_empty() && old.len() <= 2 => old.to_owned(),
                true if old.starts_with('[') => toml::Value::from(self.links()).to_string(),
                _ => toml::Value::from(value).to_string(),
            };
            return Ok(Edit {
                span: entry.inline.clone(),
                text: value,
            });
        }
        let written = if place.holds_successors() {
            let was_empty = self
                .survey
                .front
                .get(&entry.key)
                .is_none_or(|v| v.texts().is_empty());
            if was_empty && self.successors.is_empty() {
                return Ok(Edit::insert(entry.span.start, String::new()));
            }
            let links: Vec<_> = self.links().into_iter().map(DoubleQuoted).collect();
            match links.as_slice() {
                [only] if !old.is_empty() && !old.starts_with('[') => yaml::entry(&entry.key, only),
                _ => yaml::entry(&entry.key, FlowSeq(links)),
            }
        } else if old.starts_with('\'') {
            yaml::entry(&entry.key, SingleQuoted(value))
        } else if old.starts_with('"') || value.contains(' ') {
            yaml::entry(&entry.key, DoubleQuoted(value))
        } else {
            yaml::entry(&entry.key, value)
        };
        Ok(entry.replaced_by(text, &written?))
    }

    /// The ways to add a status line, the most fitting first. `None` adds nothing.
    fn additions(&self) -> Result<Vec<Option<Edit>>> {
        let survey = self.survey;
        let says = |wanted: fn(Place) -> bool| survey.statements.iter().any(|s| wanted(s.place));
        if says(|place| place.holds_status() || place == Place::Notice) {
            return Ok(vec![None]);
        }
        let with_links = !says(Place::holds_successors);
        let (lower, capital) = (self.words("a", with_links), self.words("A", with_links));

        let mut additions = Vec::new();
        for heading in survey.status_headings.iter().take(1) {
            let start = survey.next_line(heading.span.end);
            additions.extend(self.paragraph_at(start, &capital));
        }
        additions.extend(self.beside_other_label(&lower, &capital));
        // Zola refuses keys that it does not know, so TOML gets none.
        if survey.front.is_present() && !survey.front.is_toml {
            let written = match lower.contains(' ') {
                true => yaml::entry("status", DoubleQuoted(&lower))?,
                false => yaml::entry("status", &lower)?,
            };
            additions.push(Edit::insert(survey.front.yaml.end, written));
        }

        let title_end = survey.title_heading.as_ref().map(|title| title.span.end);
        let title_end = title_end.unwrap_or(survey.front.span.end);
        let under_title = survey.next_line(title_end);
        let mut headings = survey.outline.headings.iter();
        match headings.find(|heading| heading.span.start >= title_end) {
            Some(first) if first.name == "context and problem statement" => {
                additions.extend(self.paragraph_at(under_title, &format!("* Status: {lower}")));
            }
            Some(first) => {
                let section = format!("{} Status\n\n{capital}", "#".repeat(first.level));
                additions.extend(self.paragraph_at(first.span.start, &section));
            }
            None => {}
        }
        additions.extend(self.paragraph_at(under_title, &format!("Status: {capital}")));
        Ok(additions.into_iter().map(Some).collect())
    }

    /// With a blank line after it, and without, for a file that has none there.
    fn paragraph_at(&self, offset: usize, paragraph: &str) -> [Edit; 2] {
        let above = at(self.survey.text, &(0..offset));
        let (lead, gap) = match offset == self.survey.text.len() {
            true if above.is_empty() || above.ends_with("\n\n") => ("", "\n"),
            true if above.ends_with('\n') => ("\n", "\n"),
            true => ("\n\n", "\n"),
            false => ("", "\n\n"),
        };
        [gap, "\n"].map(|gap| Edit::insert(offset, format!("{lead}{paragraph}{gap}")))
    }

    /// A Status label in the style of the Date or Deciders label, if that is in a list or in bold.
    fn beside_other_label(&self, lower: &str, capital: &str) -> Option<Edit> {
        let text = self.survey.text;
        let fields = self.survey.fields.iter();
        let mut models = fields.filter(|f| matches!(f.meaning, Meaning::Date | Meaning::People));
        models.find_map(|field| {
            let Shape::Label { start, name } = &field.shape else {
                return None;
            };
            let opening = at(text, &(*start..name.start));
            let closing = at(text, &(name.end..field.value.start)).trim_end();
            let words = if closing.contains('*') {
                capital
            } else {
                lower
            };
            let line = format!("{opening}Status{closing} {words}\n");
            (!opening.is_empty()).then(|| Edit::insert(*start, line))
        })
    }
}

/// A tick or a green light beside the old status would be wrong beside the new one.
fn is_emoji(character: char) -> bool {
    matches!(character, '\u{2300}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}')
}
