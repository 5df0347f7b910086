//! The markups that records are written in. Each is read as markdown, so one set of rules serves all.

mod asciidoc;
mod rst;
mod write;

use std::borrow::Cow;

use super::front_matter::FrontMatter;
use super::name::without_extension;
use super::view::View;
use crate::splice::Span;

/// How far down a file the names of the whole record may stand.
const ANCHOR_LINES: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Markup {
    AsciiDoc,
    Rst,
    #[default]
    Markdown,
}

const EXTENSIONS: [(Markup, &[&str]); 3] = [
    (
        Markup::Markdown,
        &["html.md.erb", "md.erb", "md", "markdown", "mdx", "mdown"],
    ),
    (Markup::AsciiDoc, &["adoc", "asciidoc", "asc", "ad"]),
    (Markup::Rst, &["rst", "rest"]),
];

impl Markup {
    /// `None` for a file that cleo does not read.
    pub fn of(file: &str) -> Option<Self> {
        let mut known = EXTENSIONS.iter();
        let found = known.find(|(_, extensions)| without_extension(file, extensions).is_some());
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
        let body = match self {
            Self::Markdown => return View::whole(text),
            Self::AsciiDoc => asciidoc::view,
            Self::Rst => rst::view,
        };
        let mut front = View::default();
        let start = match self.header(text) {
            Some((comment, uncommented)) => {
                front.put(&uncommented);
                comment.end
            }
            // Site generators put front matter above the markup, as it is.
            None => {
                let end = FrontMatter::of(text).span.end;
                front.copy(text, 0..end);
                end
            }
        };
        front.followed_by(body(text, start))
    }

    /// The names by which other files may link to this one, beside its path.
    pub(super) fn anchors(self, text: &str) -> impl Iterator<Item = &str> {
        let anchor = move |line| match self {
            Self::Markdown => None,
            Self::AsciiDoc => asciidoc::anchor(line),
            Self::Rst => rst::anchor(line),
        };
        text.lines().take(ANCHOR_LINES).filter_map(anchor)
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
