//! Markdown in another markup: a changed status line, or a new record.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Parser, Tag, TagEnd};

use super::{Markup, rst};
use crate::adr::markdown::EXTENSIONS;
use crate::splice::{Span, at};

/// For a file that has no heading of that level yet.
const UNDERLINES: [char; 6] = ['=', '-', '~', '^', '"', '\''];

impl Markup {
    /// `model` is the text that it will stand in, and shows how headings are marked there.
    pub(in crate::adr) fn written(self, markdown: &str, model: &str) -> String {
        if self == Self::Markdown {
            return markdown.to_owned();
        }
        let (mut written, mut from) = (String::new(), 0);
        for (event, span) in Parser::new_ext(markdown, EXTENSIONS).into_offset_iter() {
            if span.start < from {
                continue;
            }
            if let Some(text) = self.rewritten(event, markdown, &span, model) {
                written += at(markdown, &(from..span.start));
                written += &text;
                from = span.end;
            }
        }
        written + at(markdown, &(from..markdown.len()))
    }

    /// `None` where the markups agree, as they do on lists and emphasis.
    fn rewritten(self, event: Event, markdown: &str, span: &Span, model: &str) -> Option<String> {
        let source = at(markdown, span);
        match (event, self) {
            (Event::Start(Tag::Heading { level, .. }), _) if source.starts_with('#') => {
                let title = source.trim_start_matches('#').trim();
                let line_end = if source.ends_with('\n') { "\n" } else { "" };
                Some(self.heading(level as usize, title, model) + line_end)
            }
            (
                Event::Start(Tag::Link {
                    link_type: LinkType::Inline,
                    dest_url,
                    ..
                }),
                _,
            ) => {
                let (label, _) = source.strip_prefix('[')?.rsplit_once("](")?;
                Some(self.link(label, &dest_url))
            }
            // Emphasis cannot hold a link there, so only the first word keeps it.
            (Event::Start(Tag::Strong | Tag::Emphasis), Self::Rst) if source.contains("](") => {
                let words = source.trim_matches('*');
                let marks = source.get(..source.find(words)?)?;
                let (first, rest) = words
                    .split_once(' ')
                    .filter(|(first, _)| !marks.is_empty() && !first.contains('['))?;
                let rest = rest.replace('*', "");
                Some(format!(
                    "{marks}{first}{marks} {}",
                    self.written(&rest, model)
                ))
            }
            (Event::Code(code), Self::Rst) => Some(format!("``{code}``")),
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), Self::Rst) => {
                let (_, code) = source.split_once('\n')?;
                let (code, _) = code.trim_end().rsplit_once('\n')?;
                let opening = format!(".. code:: {language}");
                Some(format!("{}\n\n{}", opening.trim_end(), indented(code)))
            }
            _ => None,
        }
    }

    fn heading(self, level: usize, title: &str, model: &str) -> String {
        // In a heading, "1. x" is text and not a list.
        let title = self.written(&format!("x {title}"), model);
        let title = title.strip_prefix("x ").unwrap_or(&title);
        if self == Self::AsciiDoc {
            return format!("{} {title}", "=".repeat(level));
        }
        let mut styles = rst::underlines(model);
        let unused = UNDERLINES.map(|mark| (mark, false)).into_iter();
        styles.extend(Vec::from_iter(
            unused.filter(|style| !styles.contains(style)),
        ));
        let (mark, is_above_too) = styles.get(level - 1).copied().unwrap_or(('=', false));
        // Wide characters take two columns.
        let width: usize = title
            .chars()
            .map(|c| 1 + usize::from(c >= '\u{1100}'))
            .sum();
        let rule = mark.to_string().repeat(width.max(4));
        match is_above_too {
            true => format!("{rule}\n{title}\n{rule}"),
            false => format!("{title}\n{rule}"),
        }
    }

    fn link(self, label: &str, target: &str) -> String {
        let is_page = Self::of(target) == Some(self) && !target.contains("://");
        match (self, target.strip_suffix(".rst").filter(|_| is_page)) {
            (Self::Rst, Some(page)) => format!(":doc:`{label} <{page}>`"),
            (Self::Rst, None) => format!("`{label} <{target}>`__"),
            _ => {
                let kind = if is_page { "xref" } else { "link" };
                format!("{kind}:{}[{label}]", target.replace(' ', "%20"))
            }
        }
    }

    /// Front matter, with its fences, as a comment that [`Markup::header`] finds again.
    pub(in crate::adr) fn commented(self, front: &str) -> String {
        match self {
            Self::Markdown => front.to_owned(),
            Self::AsciiDoc => format!("////\n{front}////\n"),
            Self::Rst => format!("..\n{}\n", indented(front)),
        }
    }

    /// Whether a body that is written in this markup shows as it should, and reads back the same.
    pub fn can_hold(self, body: &str) -> bool {
        let is_foreign = |event: Event| {
            matches!(
                event,
                Event::Html(_) | Event::End(TagEnd::Table | TagEnd::Image | TagEnd::Strikethrough)
            )
        };
        let markdown = format!("# Title\n\n{body}\n");
        self == Self::Markdown
            || !Parser::new_ext(body, EXTENSIONS).any(is_foreign)
                && self.as_markdown(&self.written(&markdown, "")) == markdown
    }
}

fn indented(text: &str) -> String {
    let line = |line: &str| match line.is_empty() {
        true => String::new(),
        false => format!("{}{line}", rst::INDENT),
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
