//! Bringing out the words that a layout would keep from a person who is to approve them.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// Without attributes, these can hide nothing.
const PLAIN_TAGS: &[&str] = &[
    "b", "br", "code", "em", "i", "kbd", "mark", "strong", "sub", "sup", "u",
];

pub fn html_as_text(event: Event) -> Event {
    let is_plain = |tag: &str| PLAIN_TAGS.contains(&tag.trim_matches(['<', '>', '/', ' ']));
    match event {
        Event::InlineHtml(ref tag) if is_plain(tag) => event,
        Event::Html(source) | Event::InlineHtml(source) => Event::Text(source),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p><samp>".into()),
        Event::End(TagEnd::HtmlBlock) => Event::Html("</samp></p>".into()),
        other => other,
    }
}

/// The lines with a letter or digit that is neither shown nor a mark: a link's title or definition,
/// the words for an image, a cell past the table's last column, and whatever else the parser drops.
pub fn lines_left_out<'a>(text: &'a str, parser: Parser) -> Vec<&'a str> {
    let (mut is_seen, mut images) = (vec![false; text.len()], 0_usize);
    for (event, span) in parser.into_offset_iter() {
        match event {
            Event::Start(Tag::Image { .. }) => images += 1,
            Event::End(TagEnd::Image) => images -= 1,
            _ => {}
        }
        let source = text.get(span.clone()).unwrap_or_default();
        if let Some(seen) = shown_of(&event, source).filter(|_| images == 0) {
            let seen = is_seen.get_mut(span.start + seen.start..span.start + seen.end);
            seen.unwrap_or_default().fill(true);
        }
    }

    let mut is_seen = is_seen.as_slice();
    let hides_words = |line: &&str| {
        let own = is_seen.split_off(..line.len()).unwrap_or_default();
        (line.char_indices()).any(|(at, sign)| sign.is_alphanumeric() && own.get(at) != Some(&true))
    };
    let lines = text.split_inclusive('\n').filter(hides_words);
    lines.map(str::trim_end).collect()
}

/// The part of an event's source that is shown, or that is only a mark.
fn shown_of(event: &Event, source: &str) -> Option<Range<usize>> {
    let at = |found: Option<usize>, word: &str| found.map(|start| start..start + word.len());
    match event {
        Event::Start(Tag::Link { dest_url, id, .. }) => {
            let word = if id.is_empty() { dest_url } else { id };
            at(source.rfind(&**word), word).filter(|_| !dest_url.contains(' '))
        }
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
            let language = info.split_whitespace().next()?;
            at(source.find(language), language)
        }
        Event::Start(Tag::FootnoteDefinition(label)) => at(source.find(&**label), label),
        Event::Start(Tag::BlockQuote(Some(_))) => Some(0..source.find(']')?),
        Event::Start(Tag::Item) => {
            let is_number = |sign: char| sign.is_ascii_digit() || sign.is_whitespace();
            Some(0..source.find(|sign| !is_number(sign))?)
        }
        Event::Start(_) | Event::End(_) => None,
        _ => Some(0..source.len()),
    }
}
