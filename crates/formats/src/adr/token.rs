//! A line of markdown as words, dates, links and marks, without emphasis, emoji or struck text.

use jiff::civil::Date;
use pulldown_cmark::{BrokenLink, CowStr, Event, Options, Parser, Tag, TagEnd};

use super::date::{self, Spelled};
use super::language::{self, is_east_asian};
use super::markdown::{self, Definitions};
use super::name::is_readable;
use super::status;
use crate::splice::{Span, at};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// In lower case. Ids, file names and addresses stay in one piece.
    Word(String),
    Date(Option<Date>),
    Link {
        text: String,
        target: String,
    },
    Mark(char),
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            Kind::Word(word) => Some(word),
            _ => None,
        }
    }

    pub fn is_word(&self, words: &[&str]) -> bool {
        self.word().is_some_and(|word| words.contains(&word))
    }

    pub fn is_mark(&self, marks: &str) -> bool {
        matches!(self.kind, Kind::Mark(mark) if marks.contains(mark))
    }

    /// "by", in any language.
    pub fn is_by(&self) -> bool {
        self.word().is_some_and(language::is_by)
    }

    pub fn is_date(&self) -> bool {
        matches!(self.kind, Kind::Date(_))
    }
}

pub fn tokens(source: &str, definitions: &Definitions) -> Vec<Token> {
    let look_up = |link: BrokenLink| {
        let target = definitions.get(&link.reference.to_lowercase())?;
        Some((CowStr::from(target.as_str()), CowStr::from("")))
    };
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_WIKILINKS;
    let parser = Parser::new_with_broken_link_callback(source, options, Some(look_up));
    let mut events = parser.into_offset_iter();

    let mut tokens = Vec::new();
    // The parser splits text at any character that could have been markup.
    let mut run = 0..0;
    while let Some((event, span)) = events.next() {
        if matches!(event, Event::Text(_) | Event::Code(_)) {
            if span.start != run.end {
                split(source, run.clone(), &mut tokens);
                run.start = span.start;
            }
            run.end = span.end;
            continue;
        }
        split(source, std::mem::take(&mut run), &mut tokens);

        let mut up_to = |end: TagEnd| {
            let inner = events.by_ref().map(|(event, _)| event);
            inner
                .take_while(|e| *e != Event::End(end))
                .collect::<Vec<_>>()
        };
        let kinds = match event {
            Event::Start(Tag::Strikethrough) => {
                up_to(TagEnd::Strikethrough);
                Vec::new()
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                up_to(TagEnd::Image);
                badge(&dest_url)
            }
            Event::Start(Tag::Link { dest_url, .. }) => link(up_to(TagEnd::Link), &dest_url),
            _ => Vec::new(),
        };
        tokens.extend(kinds.into_iter().map(|kind| Token {
            kind,
            span: span.clone(),
        }));
    }
    tokens
}

/// The words on a status badge, which stand in its address: `…/badge/status-accepted-green`.
fn badge(address: &str) -> Vec<Kind> {
    let address = address.to_lowercase().replace("%20", "_");
    let message = address.split_once("/badge/status-").map(|(_, rest)| rest);
    let message = message.and_then(|rest| rest.split(['-', '?']).next());
    let words = message.into_iter().flat_map(|message| message.split('_'));
    words.map(|word| Kind::Word(word.to_owned())).collect()
}

/// A link can be the status itself: `[Accepted](minutes)`, `[Superseded by 5](0005-x.md)`.
fn link(inner: Vec<Event>, target: &str) -> Vec<Kind> {
    if let Some(Event::Start(Tag::Image { dest_url, .. })) = inner.first() {
        return badge(dest_url);
    }
    let text = markdown::plain(inner.into_iter());
    let lower = text.to_lowercase();
    let target = target.to_owned();
    match lower.split_once(" by ") {
        None if status::of_word(&lower).is_some() => vec![Kind::Word(lower)],
        Some((word, text)) if status::of_word(word).is_some() => {
            let text = text.to_owned();
            vec![Kind::Word(word.to_owned()), Kind::Link { text, target }]
        }
        _ => vec![Kind::Link { text, target }],
    }
}

fn split(source: &str, run: Span, tokens: &mut Vec<Token>) {
    let text = at(source, &run);
    let mut dates = date::find_all(text).peekable();
    let mut start = 0;
    while let Some(rest) = text.get(start..)
        && let Some(first) = rest.chars().next()
    {
        while dates.next_if(|(span, _)| span.start < start).is_some() {}
        let word = leading_word(rest);
        // In `2024-01-31-use-sqlite` the date is only part of a name.
        let date = dates.next_if(|(span, _)| {
            span.start == start && !at(word, &(span.len()..word.len())).starts_with(['-', '_'])
        });

        let (kind, length) = match date {
            Some((span, Spelled::Date(date))) => {
                (Some(Kind::Date(Some(date))), span.len().max(word.len()))
            }
            Some((span, _)) => (Some(Kind::Date(None)), span.len()),
            None if !word.is_empty() => (Some(Kind::Word(word.to_lowercase())), word.len()),
            None => match leading_shortcode(rest) {
                Some(length) => (None, length),
                None => (mark(first), first.len_utf8()),
            },
        };
        let span = run.start + start..run.start + start + length;
        tokens.extend(kind.map(|kind| Token { kind, span }));
        start += length;
    }
}

fn leading_word(text: &str) -> &str {
    let is_wide = text.starts_with(is_east_asian);
    let mut runs = text.split(|c: char| !c.is_alphanumeric() || is_east_asian(c) != is_wide);
    let letters = runs.next().unwrap_or_default();
    let is_path = text.starts_with("./") || text.starts_with("../");
    if letters.is_empty() && !is_path || is_wide {
        return letters;
    }

    // Bounded, so that a long chain of hyphenated words is not scanned again for each of them.
    let head = at(text, &(0..text.floor_char_boundary(300)));
    let mut pieces = head.split(|c: char| !c.is_alphanumeric() && !"-_./:%".contains(c));
    let joined = pieces.next().unwrap_or_default();
    let joined = joined.trim_end_matches(|c: char| !c.is_alphanumeric());
    // `ADR-7により` is an id and a word; `0007-注文.md` is one name.
    let latin = joined
        .split(is_east_asian)
        .next()
        .filter(|_| !is_readable(joined));
    let joined = latin
        .unwrap_or(joined)
        .trim_end_matches(|c: char| !c.is_alphanumeric());
    let is_name = joined.contains(|c: char| c.is_ascii_digit()) || is_readable(joined);
    let starts_with_status = status::of_word(&letters.to_lowercase()).is_some();
    if joined.contains("://") || is_name && !starts_with_status {
        joined
    } else {
        letters
    }
}

/// The length of an emoji written like `:white_check_mark:`.
fn leading_shortcode(text: &str) -> Option<usize> {
    let rest = text.strip_prefix(':')?;
    let after = rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
    (after.len() < rest.len() && after.starts_with(':')).then(|| text.len() - after.len() + 1)
}

fn mark(character: char) -> Option<Kind> {
    let mark = match character {
        '→' | '⇒' | '➡' | '>' => '>',
        '—' | '–' | '·' | '•' => '—',
        '.' | '!' | '。' => '.',
        '(' | '[' | '{' | '（' => '(',
        ')' | ']' | '}' | '）' => ')',
        '，' | '、' => ',',
        '：' => ':',
        '；' => ';',
        '／' => '/',
        ',' | ';' | ':' | '|' | '/' | '&' | '-' | '?' => character,
        _ => return None,
    };
    Some(Kind::Mark(mark))
}
