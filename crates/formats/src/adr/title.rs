//! A record's title, without its number and without a status in brackets.

use std::sync::LazyLock;

use regex::Regex;

use super::field::Meaning;
use super::markdown::{Definitions, Heading, Outline, line_with_code, plain_line};
use super::phrase::Phrase;
use super::sections::Topic;
use super::status;
use crate::splice::{Span, at};

static ID: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?x) ^ (?:
          \[? (?: [A-Z]+[-_] )* (?i-u: m?adr ) (?: [-_][A-Za-z]+ )* [-_\ \#:.]* [0-9]+ (?: [-.][0-9]+ )* [a-z]? (?-u:\b) \]?
        | (?i-u: (?: architectur(?:e|al)\ )? decision (?: \ record )? | m?adr ) (?: [-\ \#]*[0-9]+ )? \ * (?: [:–—] | -\  )
        | (?i-u: (?: architectur(?:e|al)\ )? decision (?: \ record )? ) [-\ \#]* (?: [0-9]+ (?-u:\b) | $ )
        | \[? (?: [A-Z]{1,5}[-\ ]? )? 0[0-9]{2,} (?-u:\b) \]?
        | [0-9]{4}-[0-9]{2}-[0-9]{2} (?-u:\b)
        | \#? [0-9]+ \ * (?: [.:)] (?: \ | $ ) | [-–—]\  )
        | \[ [0-9]+ \]
    ) (?: [\ :：|)–—·-] | \.\ | \.$ )*";
    Regex::new(pattern).ok()
});

/// Words that are a status even in brackets beside a title; "(active)" and "(final)" are not.
#[rustfmt::skip]
const TAG_WORDS: &[&str] = &[
    "super", "replaced", "deprecated", "obsolete", "rejected", "withdrawn", "draft", "proposed",
    "wip", "accepted", "part",
];

/// The index of the heading that is the title, if one is.
pub fn heading(text: &str, outline: &Outline) -> Option<usize> {
    let is_section = |heading: &Heading| {
        let label = at(text, &heading.content).split(':').next();
        let label = label.unwrap_or_default().trim().to_lowercase();
        Topic::named_exactly(&heading.name).is_some()
            || Meaning::of(&heading.name).is_some()
            || Meaning::of(&label) == Some(Meaning::Status)
    };
    // The only top heading is the title even if it reads "12. Tags" or "3. Options".
    if let [first, _, ..] = outline.headings.as_slice()
        && first.level == 1
        && first.section_end == text.len()
    {
        return Some(0);
    }
    let headings = outline.headings.iter();
    let mut above_content = headings.take_while(|h| Topic::named_exactly(&h.name).is_none());
    let top_level = above_content.position(|heading| heading.level == 1 && !is_section(heading));

    top_level.or_else(|| {
        let first = outline.headings.first()?;
        let words = plain_line(at(text, &first.content));
        let has_id = without_id(&words).len() < words.len() && Topic::of(&first.name).is_none();
        let encloses_rest = outline.headings.len() > 2 && first.section_end == text.len();
        (!is_section(first) && (has_id || encloses_rest)).then_some(0)
    })
}

/// The title in the markdown of a heading or key; `None` if it holds only an id.
pub fn clean(markdown: &str, definitions: &Definitions) -> Option<String> {
    let untagged = match tag(markdown, definitions) {
        Some(tag) => {
            let before = at(markdown, &(0..tag.start - 1));
            before.to_owned() + at(markdown, &(tag.end + 1..markdown.len()))
        }
        None => markdown.to_owned(),
    };
    let words = line_with_code(&untagged);
    let words = match words.rsplit_once(" {#") {
        Some((title, anchor)) if anchor.ends_with('}') => title,
        _ => &words,
    };
    let title = without_id(words).trim();
    (!title.is_empty()).then(|| title.to_owned())
}

fn without_id(title: &str) -> &str {
    let id = ID.as_ref().and_then(|id| id.find(title));
    at(title, &(id.map_or(0, |id| id.end())..title.len()))
}

/// What stands in the brackets of "[Superseded by ADR-7] Title" or "Title (deprecated)".
pub fn tag(markdown: &str, definitions: &Definitions) -> Option<Span> {
    bracketed(markdown).into_iter().take(4).find(|inner| {
        let words = at(markdown, inner);
        let lower = words.trim_start_matches(['*', '_']).to_lowercase();
        let after = at(markdown, &(inner.end + 1..markdown.len()));
        if !TAG_WORDS.iter().any(|word| lower.starts_with(word)) || after.starts_with('(') {
            return false;
        }
        let before = plain_line(at(markdown, &(0..inner.start - 1)));
        let before = before.trim_start_matches(['"', '\'']);
        let is_at_an_end = !after.contains(char::is_alphanumeric)
            || !without_id(before).contains(char::is_alphanumeric);
        let phrase = Phrase::read(words, definitions);
        let is_all_status = phrase.words.len() == words.trim_matches(['*', '_']).len();
        is_at_an_end
            && phrase.is_plain
            && phrase
                .status
                .is_some_and(|s| is_all_status || status::is_retired(s))
    })
}

/// The insides of the outermost pairs of round or square brackets.
fn bracketed(text: &str) -> Vec<Span> {
    let mut insides = Vec::new();
    let (mut depth, mut start) = (0_usize, 0);
    for (offset, bracket) in text.match_indices(['[', '(', ')', ']']) {
        if matches!(bracket, "[" | "(") {
            start = if depth == 0 { offset + 1 } else { start };
            depth += 1;
        } else if depth > 0 {
            depth -= 1;
            insides.extend((depth == 0).then_some(start..offset));
        }
    }
    insides
}
