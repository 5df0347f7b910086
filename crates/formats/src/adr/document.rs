//! One file, in any dialect, as a plain record.

use cleo_model::decision::DecisionStatus;
use cleo_model::rule::{Rules, Written};

use super::date::{self, Spelled};
use super::field::Meaning;
use super::front_matter::{FrontMatter, Value};
use super::language::StatusWords;
use super::markdown::plain_line;
use super::markup::Markup;
use super::name::{Name, whole_slug};
use super::own::{self, Own};
use super::own_id::OwnId;
use super::reference::Reference;
use super::statement::Place;
use super::survey::Survey;
use super::{body, scope, status, title};
use crate::splice::at;
use crate::text::with_lf;

#[derive(Clone, Debug, Default)]
pub struct Document {
    /// Without a number or status in front; made from the file name if the text has none.
    pub title: String,
    /// False when the title was made from the file name.
    pub has_title: bool,
    /// `None` when no status can be read; a doubt then says what was found.
    pub status: Option<DecisionStatus>,
    /// Where there is no status, what stands in its place; empty if nothing does.
    pub unknown_status: Option<String>,
    /// What its log calls it.
    pub own_id: Option<OwnId>,
    /// Which record it is, in a file that holds several.
    pub part: Option<String>,
    /// What the file says of its status, as markdown, a line for each place.
    pub status_text: Vec<String>,
    pub is_partly_superseded: bool,
    /// `YYYY-MM-DD`.
    pub date: Option<String>,
    /// The text without front matter, title heading and status statement; LF, trimmed.
    pub body: String,
    /// These three are what `written` means.
    pub governs: Vec<String>,
    pub forbid: Vec<String>,
    pub rules: Rules,
    pub written: Written,
    /// Why a key with paths or rules cannot be read.
    pub rule_error: Option<String>,
    pub keywords: Vec<String>,
    pub summary: Option<String>,
    /// Present when cleo wrote the file.
    pub own: Option<Own>,
    /// YAML that does not parse, or a key of the wrong type. It is among the doubts too.
    pub front_matter_error: Option<String>,
    /// Each gives a cause and a fix, without the file's name.
    pub doubts: Vec<String>,
    pub(super) own_number: Option<u32>,
    pub(super) is_draft: bool,
    pub(super) supersedes: Vec<Reference>,
    pub(super) superseded_by: Vec<Reference>,
}

impl Document {
    /// The number of each record that it says it replaces, or its words if they give none.
    pub fn replaces(&self) -> impl Iterator<Item = Result<u32, &str>> {
        let named = self.supersedes.iter();
        named.map(|named| named.number().ok_or(named.text.as_str()))
    }

    /// What it says of its status, as plain text, unless that is just cleo's word for it.
    pub fn status_in_own_words(&self) -> Option<String> {
        let said = crate::plain::text(
            &self.status_text.join("\n\n"),
            crate::plain::CodeBlocks::Kept,
        );
        let said = Vec::from_iter(said.split_whitespace()).join(" ");
        let is_plain = (self.status).is_some_and(|it| said.eq_ignore_ascii_case(&it.to_string()));
        (!is_plain && !said.is_empty()).then_some(said)
    }
}

/// Reads a whole file as one record. `file_name`, which may be empty, gives the markup, and the
/// title and date if the text has none. [`super::Source`] reads a record of a project.
pub fn parse(file_name: &str, text: &str) -> Document {
    let text = with_lf(text.trim_start_matches('\u{feff}'));
    let markdown = Markup::of(file_name).unwrap_or_default().as_markdown(&text);
    read_markdown(file_name, &markdown, &StatusWords::default())
}

pub(super) fn read_markdown(file_name: &str, text: &str, words: &StatusWords) -> Document {
    let name = Name::of(file_name);
    let mut front = FrontMatter::of(text);
    let (written, rule_error) = scope::read(&mut front, text);
    let mut document = Document {
        rule_error,
        own: Own::of(&mut front, text),
        ..Document::default()
    };
    document.set_written(written);
    document.front_matter_error = front.errors.first().cloned();
    document.doubts.clone_from(&front.errors);

    let survey = match document.own {
        Some(_) => Survey::of_keys(text, front),
        None => Survey::of(text, front).with_words(words),
    };
    let title = match document.own {
        Some(_) => document.read_own(&survey),
        None => document.read_foreign(&survey),
    };
    if document.own.is_none() {
        document.own_id = own_id(&name, &survey);
    }
    document.has_title = title.is_some();
    document.title = title.unwrap_or_else(|| name.title());
    // Approvals of markdown files cover such a title with its number, so there it stays.
    if let Some((number, rest)) = document.title.split_once(' ')
        && document.own.is_none()
        && Markup::of(file_name).is_some_and(|markup| markup != Markup::Markdown)
        && name.number.is_some_and(|own| number.parse() == Ok(own))
    {
        document.title = rest.to_owned();
    }

    let date = read_date(&survey, &mut document.doubts);
    let date = date.unwrap_or(name.date);
    document.date = date.map(|date| date.to_string());
    document.keywords = keywords(&survey);
    document.summary = values(&survey, Meaning::Summary)
        .map(|summary| plain_line(&summary))
        .find(|summary| !summary.is_empty());

    let stated = || survey.statements.iter().filter(|s| s.place.holds_status());
    document.status_text = stated().map(|s| s.text.trim().to_owned()).collect();
    document.is_partly_superseded = survey.statements.iter().any(|s| s.phrase.is_partial);

    let successors = survey.statements.iter().map(|s| &s.phrase.successors);
    document.superseded_by = successors.flatten().cloned().collect();
    document.supersedes = survey.supersedes;
    document
}

impl Document {
    /// Fills in status and body, and returns the title.
    fn read_own(&mut self, survey: &Survey) -> Option<String> {
        let keys = survey.statements.iter().filter(|s| s.place == Place::Key);
        self.status = status::settle(&keys.cloned().collect::<Vec<_>>(), &mut self.doubts);
        let id = survey.front.text("id").unwrap_or_default();
        self.own_number = Name::of_stem(&id).number;

        let (title, body) = own::title_and_body(survey.text, &survey.front, &mut self.doubts);
        body.clone_into(&mut self.body);
        title
    }

    /// Fills in status and body, and returns the title.
    fn read_foreign(&mut self, survey: &Survey) -> Option<String> {
        let front = &survey.front;
        self.body = body::of(survey);
        self.is_draft = matches!(front.get("draft"), Some(Value::Flag(true)))
            && front.get("uid").is_none()
            && !survey.statements.iter().any(|s| s.place.holds_status());
        if front.get("uid").is_some() && front.get("consensus_manifest_id").is_some() {
            let doubt =
                "its `uid` is not a UUID, so its approvals are not read; restore it from git";
            self.doubts.push(doubt.to_owned());
        }

        let heading = survey.title_heading.as_ref();
        let heading = heading.map(|heading| at(survey.text, &heading.content).to_owned());
        if self.is_draft {
            // What its author typed is the title, whatever it looks like.
            return heading.filter(|title| !title.is_empty());
        }
        self.status = status::settle(&survey.statements, &mut self.doubts);
        self.doubts.extend(survey.doubts.iter().cloned());
        if self.status.is_none() {
            let written = status::written(&survey.statements).unwrap_or_default();
            self.unknown_status = Some(format!("{:.80}", plain_line(written)));
        }
        let mut titles = heading.into_iter().chain(values(survey, Meaning::Title));
        titles.find_map(|title| title::clean(&title, &survey.outline.definitions))
    }
}

/// That of the file's name, with the prefix that its `id` or its heading gives the same number.
fn own_id(name: &Name, survey: &Survey) -> Option<OwnId> {
    let named = OwnId::in_name(name);
    let heading = survey.title_heading.as_ref();
    let heading = heading.map(|heading| plain_line(at(survey.text, &heading.content)));
    // In a name such as `ARCH-104-x.md`, only the heading tells an id from a word.
    let is_in_name = |id: &OwnId| whole_slug(name.stem).starts_with(&whole_slug(&id.text));
    let headed = heading.and_then(|heading| {
        let (id, title) = OwnId::leading(&heading)?;
        let is_id = id.stands_apart_in(&heading) && !title.is_empty();
        (is_id && (named.is_some() || is_in_name(&id))).then_some(id)
    });
    let keyed = survey.front.text("id");
    let keyed = keyed.and_then(|key| Some(OwnId::leading(&key)?.0));
    let mut stated = keyed.into_iter().chain(headed);
    let agrees = |id: &OwnId| named.as_ref().is_none_or(|named| named.number == id.number);
    stated.find(|id| id.is_distinct() && agrees(id)).or(named)
}

/// What the front matter and then the labels say under one meaning.
fn values(survey: &Survey, meaning: Meaning) -> impl Iterator<Item = String> {
    let keys = survey.front.meaning(meaning);
    let fields = survey.fields.iter().filter(move |f| f.meaning == meaning);
    keys.flat_map(|(_, value)| value.texts())
        .chain(fields.map(|field| at(survey.text, &field.value).to_owned()))
}

/// `None` if the text gives no date, `Some(None)` if it gives one that cannot be trusted.
fn read_date(survey: &Survey, doubts: &mut Vec<String>) -> Option<Option<jiff::civil::Date>> {
    let mut written = values(survey, Meaning::Date).chain(values(survey, Meaning::OtherDate));
    let mut unread = None;
    let found = written.find_map(|value| {
        let value = plain_line(&value);
        let found = date::first_in(&value);
        if found.is_none() && value.contains(char::is_numeric) {
            unread.get_or_insert(value.clone());
        }
        Some((found?, value))
    });

    let (problem, value) = match (found, unread) {
        (Some((Spelled::Date(date), _)), _) => return Some(Some(date)),
        (Some((Spelled::Ambiguous, value)), _) => ("could have its day or its month first", value),
        (Some((Spelled::Impossible, value)), _) => ("is not in the calendar", value),
        (None, Some(value)) => ("cannot be read", value),
        (None, None) => {
            let dates = survey.statements.iter().filter_map(|s| s.phrase.date);
            return dates.min().map(Some);
        }
    };
    doubts.push(format!(
        "the date \"{value:.40}\" {problem}; write it as YYYY-MM-DD"
    ));
    Some(None)
}

fn keywords(survey: &Survey) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let mut keywords = Vec::new();
    for list in values(survey, Meaning::Keywords) {
        let list = plain_line(&list).replace(" #", ",");
        let words = list.split([',', ';']);
        let words = words.map(|word| word.trim_matches([' ', '#', '[', ']']).to_owned());
        keywords.extend(words.filter(|word| !word.is_empty() && seen.insert(word.clone())));
    }
    keywords
}
