//! The block structure of a markdown text, and markdown as plain text.

use std::collections::HashMap;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::splice::{Span, at, lines, trimmed};

pub const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

/// Targets of reference-style links, by lower-case label.
pub type Definitions = HashMap<String, String>;

#[derive(Clone, Debug)]
pub struct Heading {
    pub level: usize,
    /// Its lines, an underline and the last line end included.
    pub span: Span,
    /// Its markdown, without the marks that make it a heading.
    pub content: Span,
    /// Its words in lower case, without numbering or punctuation.
    pub name: String,
    /// Where its section ends, sub-sections included.
    pub section_end: usize,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Headings outside quotes and lists.
    pub headings: Vec<Heading>,
    pub definitions: Definitions,
    /// Code blocks and comments, in order.
    hidden: Vec<Span>,
}

impl Outline {
    /// The outline of `text` from the offset `start` on.
    pub fn of(text: &str, start: usize) -> Self {
        // Some keyboards slip a no-break space in after `#`. Two spaces keep every offset.
        let source = at(text, &(start..text.len())).replace("#\u{a0}", "#  ");
        let parser = Parser::new_ext(&source, EXTENSIONS);
        let definitions = parser.reference_definitions().iter();
        let mut outline = Self {
            definitions: definitions
                .map(|(label, link)| (label.to_lowercase(), link.dest.to_string()))
                .collect(),
            ..Self::default()
        };

        let mut depth = 0_usize;
        for (event, span) in parser.into_offset_iter() {
            let span = start + span.start..start + span.end;
            match event {
                Event::Start(tag) => {
                    match tag {
                        Tag::Heading { level, .. } if depth == 0 => {
                            outline.add_heading(text, level as usize, span);
                        }
                        Tag::CodeBlock(_) => outline.hidden.push(span),
                        Tag::HtmlBlock if at(text, &span).trim_start().starts_with("<!--") => {
                            outline.hidden.push(span);
                        }
                        _ => {}
                    }
                    depth += 1;
                }
                Event::End(_) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }

        let mut next_start = [text.len(); 6];
        for heading in outline.headings.iter_mut().rev() {
            let enders = next_start.iter().take(heading.level);
            heading.section_end = enders.min().copied().unwrap_or(text.len());
            if let Some(next) = next_start.get_mut(heading.level - 1) {
                *next = heading.span.start;
            }
        }
        outline
    }

    fn add_heading(&mut self, text: &str, level: usize, span: Span) {
        let source = at(text, &span).trim_end();
        let content = match source.rsplit_once('\n') {
            Some((above, underline)) => {
                // A rule typed right under a field or a status is not meant as an underline.
                let follows_heading = self.headings.last().is_some_and(|previous| {
                    previous.level > 1
                        && at(text, &(previous.span.end..span.start)).trim().is_empty()
                });
                let is_rule = above.contains([':', '\n']) || follows_heading && underline == "---";
                if level == 2 && is_rule {
                    return;
                }
                span.start..span.start + above.len()
            }
            None => {
                let opened = source.trim_start().trim_start_matches('#');
                let closed = opened.trim_end_matches('#');
                let inner = if closed.ends_with(' ') {
                    closed
                } else {
                    opened
                };
                let start = span.start + source.len() - opened.len();
                start..start + inner.len()
            }
        };
        let content = trimmed(text, content);
        self.headings.push(Heading {
            level,
            name: name_of(&plain_line(at(text, &content))),
            span,
            content,
            section_end: text.len(),
        });
    }

    /// The lines in a span that are neither blank nor in code or a comment.
    pub fn prose_lines(&self, text: &str, span: Span) -> impl Iterator<Item = Span> {
        lines(text, span).filter(move |line| {
            let next = self.hidden.partition_point(|block| block.end < line.end);
            let hidden = self.hidden.get(next).is_some_and(|b| b.start < line.end);
            !hidden && !at(text, line).trim().is_empty()
        })
    }

    /// The text under the heading at `index`, up to the next heading of any level.
    pub fn text_under(&self, index: usize) -> Span {
        let Some(heading) = self.headings.get(index) else {
            return 0..0;
        };
        let next = self.headings.get(index + 1);
        heading.span.end..next.map_or(heading.section_end, |next| next.span.start)
    }
}

/// "2. Options (evaluated)" and "options_evaluated" both give "options evaluated". The names
/// that matter are given in English.
pub fn name_of(label: &str) -> String {
    let label = label.split("{#").next().unwrap_or_default().to_lowercase();
    let is_numbering =
        |word: &&str| word.chars().all(char::is_numeric) || word.chars().all(|c| "ivx".contains(c));
    let words = label.split(|c: char| !c.is_alphanumeric());
    let words = words.skip_while(is_numbering).filter(|w| !w.is_empty());
    let name = words.collect::<Vec<_>>().join(" ");
    super::language::heading(&name).map_or(name, str::to_owned)
}

/// Inline markdown as plain text.
pub fn plain_line(markdown: &str) -> String {
    plain(Parser::new_ext(&as_heading(markdown), EXTENSIONS))
}

/// Like [`plain_line`], but code keeps its backticks: in a title they set a name apart.
pub fn line_with_code(markdown: &str) -> String {
    let heading = as_heading(markdown);
    plain(
        Parser::new_ext(&heading, EXTENSIONS).map(|event| match event {
            Event::Code(code) => Event::Text(format!("`{code}`").into()),
            other => other,
        }),
    )
}

/// In a heading, "1. x" and "- x" are text and not lists.
fn as_heading(markdown: &str) -> String {
    format!("# {}", markdown.replace('\n', " "))
}

pub fn plain<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut text = String::new();
    for event in events {
        match event {
            Event::Text(words) | Event::Code(words) => text.push_str(&words),
            Event::InlineHtml(tag) if is_type_parameter(&tag) => text.push_str(&tag),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            _ => {}
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The `<T>` of "Use Result<T>", which markdown takes for a tag.
fn is_type_parameter(tag: &str) -> bool {
    tag.chars().nth(1).is_some_and(char::is_uppercase)
}

/// The first paragraph or list item of some markdown, as one line of plain text.
pub fn first_paragraph(markdown: &str) -> String {
    let mut events = Parser::new_ext(markdown, EXTENSIONS);
    while let Some(event) = events.next() {
        if matches!(event, Event::Start(Tag::Paragraph | Tag::Item)) {
            let text = plain(events.by_ref().take_while(|event| !ends_paragraph(event)));
            if !text.is_empty() {
                return text;
            }
        }
    }
    String::new()
}

pub fn ends_paragraph(event: &Event) -> bool {
    matches!(
        event,
        Event::End(TagEnd::Paragraph | TagEnd::Item)
            | Event::Start(Tag::List(_) | Tag::CodeBlock(_))
    )
}
