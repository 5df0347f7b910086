//! reStructuredText, with Sphinx's roles, as markdown. No directive is run.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{link, put_table};
use crate::adr::front_matter::FrontMatter;
use crate::adr::view::View;
use crate::splice::{Span, at, lines, past_line_end, trimmed};

pub const INDENT: &str = "   ";
/// A longer line is data, and is copied without looking for links in it.
const MAX_LINE_BYTES: usize = 8 * 1024;
#[rustfmt::skip]
const ADMONITIONS: &[&str] = &[
    "note", "warning", "attention", "caution", "danger", "important", "hint", "tip", "admonition",
    "seealso", "deprecated",
];

static INLINE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?x)
          `` (?<code>[^`]+) ``
        | (?: :(?<role>[a-z:]+): )? ` (?<label>[^`<]*) (?: < (?<target>[^`>]+) > )? ` (?<link>__?)?
        | \\ (?<escaped>[0-9])
        | (?-u:\b) (?<name>[A-Za-z][A-Za-z0-9.-]*) _ (?-u:\b)";
    Regex::new(pattern).ok()
});

pub fn header(text: &str) -> Option<(Span, String)> {
    let comment = text.strip_prefix("..\n")?.split_inclusive('\n');
    let (mut front, mut end) = (String::new(), "..\n".len());
    for line in comment {
        front += line
            .strip_prefix(INDENT)
            .or((line == "\n").then_some(line))?;
        end += line.len();
        if front.ends_with("\n---\n") {
            return Some((0..end, front));
        }
    }
    None
}

/// The name that `.. _name:` gives to what follows.
pub fn anchor(line: &str) -> Option<&str> {
    let name = line.strip_prefix(".. _")?.trim_end().strip_suffix(':')?;
    Some(name.trim_matches('`'))
}

struct Reader<'a> {
    text: &'a str,
    view: View,
    /// The ways of marking a heading, in the order in which they first stand, which is their rank.
    styles: Vec<(char, bool)>,
    /// By name, in lower case.
    targets: HashMap<String, &'a str>,
    /// Whether the last line at the margin was an item of a list.
    is_in_list: bool,
}

/// `text` from `start` on.
pub fn view(text: &str, start: usize) -> View {
    let mut reader = Reader::of(text);
    reader.read(start);
    reader.view
}

/// The mark under the headings of each level.
pub fn underlines(text: &str) -> Vec<(char, bool)> {
    let mut reader = Reader::of(text);
    reader.read(FrontMatter::of(text).span.end);
    reader.styles
}

/// The mark that a line consists of.
fn adornment(line: &str) -> Option<char> {
    let line = line.trim_end();
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line.len() >= 3 && line.chars().all(|other| other == mark)).then_some(mark)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl<'a> Reader<'a> {
    fn of(text: &'a str) -> Self {
        let target = |line: &'a str| {
            let (name, target) = line.trim().strip_prefix(".. _")?.split_once(": ")?;
            Some((name.trim_matches('`').to_lowercase(), target.trim()))
        };
        Self {
            text,
            view: View::default(),
            styles: Vec::new(),
            targets: text.lines().filter_map(target).collect(),
            is_in_list: false,
        }
    }

    fn line(&self, line: Option<&Span>) -> &'a str {
        line.map_or("", |line| at(self.text, line).trim_end())
    }

    fn read(&mut self, start: usize) {
        let all: Vec<_> = lines(self.text, start..self.text.len()).collect();
        let mut index = 0;
        while let Some(rest @ [line, ..]) = all.get(index..) {
            self.view.mark(line.start);
            let taken = self.heading(rest).or_else(|| self.explicit(rest));
            let taken = taken.or_else(|| self.table(rest));
            index += taken.unwrap_or_else(|| self.paragraph_line(line, rest));
        }
        self.view.mark(self.text.len());
    }

    /// This and the next three read the start of `lines`, and say how many of them that took.
    fn heading(&mut self, lines: &[Span]) -> Option<usize> {
        let above = adornment(self.line(lines.first()));
        let place = usize::from(above.is_some());
        let (title, under) = (self.line(lines.get(place)), self.line(lines.get(place + 1)));
        let mark = adornment(under).filter(|mark| above.is_none_or(|above| above == *mark))?;
        if title.is_empty() || adornment(title).is_some() || above.is_none() && indent(title) > 0 {
            return None;
        }

        let style = (mark, above.is_some());
        if !self.styles.contains(&style) {
            self.styles.push(style);
        }
        let level = self.styles.iter().position(|known| *known == style)? + 1;
        self.view.put(&("#".repeat(level.min(6)) + " "));
        self.inline(trimmed(self.text, lines.get(place)?.clone()));
        self.view.put("\n");
        Some(place + 2)
    }

    /// The lines after the first that are indented further, without the blank ones at their end.
    fn indented<'l>(&self, lines: &'l [Span]) -> &'l [Span] {
        let outer = indent(self.line(lines.first()));
        let rest = lines.get(1..).unwrap_or_default();
        let is_blank = |line: &Span| self.line(Some(line)).is_empty();
        let is_inside = |line: &&Span| is_blank(line) || indent(self.line(Some(line))) > outer;
        let inside = rest.get(..rest.iter().take_while(is_inside).count());
        let last = inside.and_then(|inside| inside.iter().rposition(|line| !is_blank(line)));
        last.and_then(|last| rest.get(..=last)).unwrap_or_default()
    }

    /// A directive, a footnote, a link's target or a comment.
    fn explicit(&mut self, lines: &[Span]) -> Option<usize> {
        let (first, source) = (lines.first()?, self.line(lines.first()).trim_start());
        let said = source
            .strip_prefix(".. ")
            .or((source == "..").then_some(""))?;
        let inside = self.indented(lines);
        let end = trimmed(self.text, first.clone()).end;
        let (name, argument) = said.split_once("::").unwrap_or_default();

        if ADMONITIONS.contains(&name) || said.starts_with('[') {
            let lead = if name.is_empty() {
                said
            } else {
                argument.trim_start()
            };
            for line in std::iter::once(&(end - lead.len()..end)).chain(inside) {
                self.view.put("> ");
                self.inline(trimmed(self.text, line.clone()));
                self.view.put("\n");
            }
        } else if name == "list-table" {
            self.list_table(inside);
        } else if name.contains("code") || name == "parsed-literal" {
            self.code(argument.trim(), inside);
        } else if matches!(name, "table" | "container" | "only" | "topic" | "sidebar") {
            return Some(1);
        }
        Some(1 + inside.len())
    }

    fn code(&mut self, language: &str, inside: &[Span]) {
        let is_option = |line: &&Span| self.line(Some(line)).trim_start().starts_with(':');
        let code = inside.iter().skip_while(is_option);
        let code: Vec<_> = code
            .skip_while(|line| self.line(Some(line)).is_empty())
            .collect();
        let written = code.iter().map(|line| self.line(Some(line)));
        let margin = written.filter(|line| !line.is_empty()).map(indent).min();
        self.view.put(&format!("```{language}\n"));
        for line in code {
            let start = line.end.min(line.start + margin.unwrap_or(0));
            self.view.copy(self.text, start..line.end);
            self.view.put("\n");
        }
        self.view.put("```\n");
    }

    fn list_table(&mut self, inside: &[Span]) {
        let mut rows: Vec<Vec<Vec<Span>>> = Vec::new();
        for line in inside {
            let line = trimmed(self.text, line.clone());
            let mut rest = at(self.text, &line);
            if let Some(row) = rest
                .strip_prefix("* -")
                .map(|_| rest.trim_start_matches("* "))
            {
                rows.push(Vec::new());
                rest = row;
            }
            let Some(row) = rows.last_mut() else { continue };
            if let Some(cell) = rest.strip_prefix("- ").or((rest == "-").then_some("")) {
                row.push(Vec::new());
                rest = cell;
            }
            if let (Some(cell), false) = (row.last_mut(), rest.is_empty()) {
                cell.push(line.end - rest.len()..line.end);
            }
        }
        self.put_rows(&rows);
    }

    /// A table drawn with `+---+` and bars, or with `=== ===` above and below.
    fn table(&mut self, lines: &[Span]) -> Option<usize> {
        let is_grid_rule = |line: &str| line.starts_with("+-") || line.starts_with("+=");
        let is_rule = |line: &str| line.contains("= ") && line.chars().all(|c| "= ".contains(c));
        let first = self.line(lines.first()).trim_start();
        let is_grid = is_grid_rule(first);
        if !is_grid && !is_rule(first) {
            return None;
        }

        let (mut rows, mut taken, mut is_new_row) = (Vec::<Vec<Vec<Span>>>::new(), 0, true);
        for line in lines.iter().map(|line| trimmed(self.text, line.clone())) {
            let source = at(self.text, &line);
            if source.is_empty() {
                break;
            }
            taken += 1;
            if is_grid_rule(source) || is_rule(source) {
                is_new_row = true;
                continue;
            }
            let (gap, mut start) = (if is_grid { "|" } else { "  " }, line.start);
            let pieces = source.split(gap).map(|piece| {
                let span = start..start + piece.len();
                start = span.end + gap.len();
                span
            });
            let cells = pieces.filter(|span| !span.is_empty());
            let cells = cells.map(|span| trimmed(self.text, span));
            match rows.last_mut().filter(|_| is_grid && !is_new_row) {
                Some(row) => (row.iter_mut().zip(cells))
                    .for_each(|(cell, more)| cell.extend(Some(more).filter(|it| !it.is_empty()))),
                None => rows.push(cells.map(|span| vec![span; 1]).collect()),
            }
            is_new_row = false;
        }
        // A longer word in a cell would break the drawing, so no edit is led back into one.
        let (text, targets) = (self.text, &self.targets);
        let mut table = View::default();
        put_table(&mut table, &rows, |view, span| {
            inline(view, text, span, targets)
        });
        self.view.put(&table.text);
        Some(taken)
    }

    fn put_rows(&mut self, rows: &[Vec<Vec<Span>>]) {
        let (text, targets) = (self.text, &self.targets);
        put_table(&mut self.view, rows, |view, span| {
            inline(view, text, span, targets)
        });
    }

    fn paragraph_line(&mut self, line: &Span, lines: &[Span]) -> usize {
        let source = self.line(Some(line));
        let end = line.start + source.len();
        let field = source
            .trim_start()
            .strip_prefix(':')
            .and_then(|it| it.split_once(':'));
        let field = field.filter(|(_, value)| value.is_empty() || value.starts_with([' ', '\t']));

        if let (0, Some((marker, _))) = (indent(source), source.split_once(' ')) {
            self.is_in_list = marker.len() <= 4 && marker.ends_with(['-', '*', '+', '.', ')']);
        } else if indent(source) == 0 && !source.is_empty() {
            self.is_in_list = false;
        }

        let start = if let Some((name, value)) = field.filter(|(name, _)| !name.is_empty()) {
            self.view.put(&format!("- {name}:"));
            end - value.len()
        } else if let Some(item) = source.trim_start().strip_prefix("#. ") {
            self.view.put(&(" ".repeat(indent(source)) + "1. "));
            end - item.len()
        } else if source.trim_start().starts_with("# ") {
            // Markdown would take it for a heading.
            self.view.put("    ");
            line.start
        } else if adornment(source).is_some() {
            self.view.put("***");
            end
        } else if indent(source) > INDENT.len() && !self.is_in_list {
            // A quote or a definition, which markdown would take for code.
            line.start + indent(source)
        } else {
            line.start
        };

        let literal = source.ends_with("::").then(|| self.indented(lines));
        let literal =
            literal.filter(|block| !block.is_empty() && self.line(block.first()).is_empty());
        self.inline(start..if literal.is_some() { end - 1 } else { line.end });
        self.view
            .copy(self.text, line.end..past_line_end(self.text, line.end));
        literal.map_or(1, |block| {
            self.code("", block);
            1 + block.len()
        })
    }

    fn inline(&mut self, span: Span) {
        inline(&mut self.view, self.text, span, &self.targets);
    }
}

fn inline(view: &mut View, text: &str, span: Span, targets: &HashMap<String, &str>) {
    let source = at(text, &span);
    let pattern = INLINE.as_ref().filter(|_| source.len() <= MAX_LINE_BYTES);
    let mut from = span.start;
    for found in pattern.into_iter().flat_map(|it| it.captures_iter(source)) {
        if let Some(markdown) = as_markdown(&found, targets) {
            let whole = found.get_match();
            view.copy(text, from..span.start + whole.start());
            view.put(&markdown);
            from = span.start + whole.end();
        }
    }
    view.copy(text, from..span.end);
}

/// `None` where the markups agree.
fn as_markdown(found: &Captures, targets: &HashMap<String, &str>) -> Option<String> {
    let named = |name| found.name(name).map(|part| part.as_str().trim());
    let defined = |name: &str| targets.get(&name.to_lowercase()).copied();
    if let Some(digit) = named("escaped") {
        return Some(digit.to_owned());
    }
    if let Some(code) = named("code") {
        return Some(format!("`{code}`"));
    }
    if let Some(name) = named("name") {
        return Some(link(name, defined(name)?));
    }
    let label = named("label")?;
    match (named("role"), named("link"), named("target")) {
        (Some("doc"), _, target) => {
            let page = target.unwrap_or(label);
            let file = format!("{}.rst", page.trim_end_matches(".rst"));
            Some(link(label, &file))
        }
        (Some("ref" | "any"), _, target) => Some(link(label, target.unwrap_or(label))),
        (Some(_), ..) => Some(format!("`{label}`")),
        (None, Some(_), target) => Some(link(label, target.or(defined(label)).unwrap_or(label))),
        (None, None, _) => None,
    }
}
