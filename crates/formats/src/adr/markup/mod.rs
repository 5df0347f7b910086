//! The markups that records are written in. Each is read as markdown, so one set of rules serves all.

mod asciidoc;
mod rst;
mod write;

use std::borrow::Cow;

use regex::{Captures, Regex};

use super::view::View;
use crate::splice::{Span, at};

/// A longer line is data, and is copied without looking for links in it.
const MAX_LINE_BYTES: usize = 8 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Markup {
    AsciiDoc,
    Rst,
    #[default]
    Markdown,
}

const EXTENSIONS: [(Markup, &[&str]); 3] = [
    (Markup::Markdown, &["md", "markdown", "mdx", "mdown"]),
    (Markup::AsciiDoc, &["adoc", "asciidoc", "asc", "ad"]),
    (Markup::Rst, &["rst", "rest"]),
];

impl Markup {
    /// `None` for a file that cleo does not read.
    pub fn of(file: &str) -> Option<Self> {
        let mut known = EXTENSIONS.iter();
        let found = known.find(|(_, extensions)| super::name::has_extension(file, extensions));
        found.map(|(markup, _)| *markup)
    }

    /// Those of every file that cleo reads.
    pub fn all_extensions() -> impl Iterator<Item = &'static str> {
        EXTENSIONS.into_iter().flat_map(|(_, all)| all).copied()
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::AsciiDoc => "adoc",
            Self::Rst => "rst",
        }
    }

    pub(super) fn view(self, text: &str) -> View {
        match self {
            Self::Markdown => View::whole(text),
            Self::AsciiDoc => asciidoc::view(text),
            Self::Rst => rst::view(text),
        }
    }

    pub(super) fn as_markdown(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Markdown => text.into(),
            _ => self.view(text).text.into(),
        }
    }

    /// The comment at the top of `text` that holds front matter, and that front matter.
    pub(super) fn header(self, text: &str) -> Option<(Span, String)> {
        let (span, front) = match self {
            Self::Markdown => None,
            Self::AsciiDoc => asciidoc::header(text),
            Self::Rst => rst::header(text),
        }?;
        let is_fenced = front.starts_with("---\n") && front.ends_with("\n---\n");
        is_fenced.then_some((span, front))
    }
}

/// Copies a span, with each match of `pattern` as `rewrite` gives it.
fn copy_inline(
    view: &mut View,
    text: &str,
    span: Span,
    pattern: Option<&Regex>,
    rewrite: impl Fn(&Captures) -> Option<String>,
) {
    let source = at(text, &span);
    let pattern = pattern.filter(|_| source.len() <= MAX_LINE_BYTES);
    let mut from = span.start;
    for found in pattern.into_iter().flat_map(|it| it.captures_iter(source)) {
        if let Some(markdown) = rewrite(&found) {
            let whole = found.get_match();
            view.copy(text, from..span.start + whole.start());
            view.put(&markdown);
            from = span.start + whole.end();
        }
    }
    view.copy(text, from..span.end);
}

pub(super) fn link(label: &str, target: &str) -> String {
    let label = if label.is_empty() { target } else { label };
    match target.contains([' ', '(', ')']) {
        true => format!("[{label}](<{target}>)"),
        false => format!("[{label}]({target})"),
    }
}

/// Writes rows of cells as a table. A cell is the spans of its lines.
fn put_table(view: &mut View, rows: &[Vec<Vec<Span>>], mut inline: impl FnMut(&mut View, Span)) {
    for (index, row) in rows.iter().enumerate() {
        for cell in row {
            view.put("|");
            for line in cell {
                view.put(" ");
                inline(view, line.clone());
            }
            view.put(" ");
        }
        view.put("|\n");
        if index == 0 {
            view.put(&("|---".repeat(row.len()) + "|\n"));
        }
    }
}
