//! Markdown as the words that a reader sees.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Copy, PartialEq)]
pub enum CodeBlocks {
    Kept,
    Dropped,
}

/// Without marks, the targets of links, and HTML.
pub fn text(markdown: &str, code: CodeBlocks) -> String {
    words(Parser::new_ext(markdown, Options::ENABLE_TABLES), code)
}

/// The same for a text that is parsed already.
pub fn words<'a>(events: impl IntoIterator<Item = Event<'a>>, code: CodeBlocks) -> String {
    let (mut text, mut is_dropped) = (String::new(), false);
    for event in events {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_dropped = code == CodeBlocks::Dropped,
            Event::End(TagEnd::CodeBlock) => is_dropped = false,
            Event::Text(words) | Event::Code(words) if !is_dropped => text += &words,
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => text.push(' '),
        }
    }
    text
}
