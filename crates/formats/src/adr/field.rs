//! Named values in the text of a record: `**Status**: x`, `- Date: y` and the cells of a table.

use std::sync::LazyLock;

use regex::Regex;

use super::markdown::name_of;
use super::{date, language, status};
use crate::splice::{Span, at, trimmed};
use cleo_model::decision::DecisionStatus::Superseded;

/// The label that stands for AsciiDoc's `:status:`.
pub const STATUS_ATTRIBUTE: &str = "status attribute";
const MAX_NAME_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Status,
    /// A setting of the file, which a label may repeat for its readers.
    StatusAttribute,
    SupersededBy,
    Supersedes,
    Date,
    /// A date that serves when there is no plain `Date`.
    OtherDate,
    Title,
    Keywords,
    Summary,
    People,
}

impl Meaning {
    /// What a label, key or heading stands for, given as [`name_of`] spells it.
    pub fn of(name: &str) -> Option<Self> {
        let verb = name.rsplit_once(' ').filter(|(_, by)| language::is_by(by));
        let successor_verb = verb.map(|(verb, _)| verb).or(name.strip_suffix("by"));
        Some(match name {
            "status" | "state" | "adr status" | "decision status" | "current status"
            | "status history" => Self::Status,
            STATUS_ATTRIBUTE => Self::StatusAttribute,
            "date" | "decision date" | "date decided" | "decided on" => Self::Date,
            "decided" | "date accepted" | "accepted on" | "created" | "created at"
            | "creation date" | "date created" | "last updated" | "updated" => Self::OtherDate,
            "title" => Self::Title,
            "tags" | "keywords" | "topics" => Self::Keywords,
            "summary" => Self::Summary,
            "deciders" | "decision makers" | "author" | "authors" => Self::People,
            "successor" | "successors" => Self::SupersededBy,
            _ if language::is_supersedes(name) => Self::Supersedes,
            _ if successor_verb.and_then(status::of_word) == Some(Superseded) => Self::SupersededBy,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub meaning: Meaning,
    pub value: Span,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Everything from `start` to the value is its label, and `name` the word in it.
    Label { start: usize, name: Span },
    /// Taking these spans out of the table removes the field.
    Cell { spans: Vec<Span> },
}

/// A second label on the same line, after a separator or in bold.
static NEXT_LABEL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let letter = r"A-Za-z\u{c0}-\u{1fff}\u{3040}-\u{d7af}";
    let name = format!("[{letter}][{letter} -]{{1,20}}");
    Regex::new(&format!(
        r"( *(?:[·•|｜]|<br ?/?>) *)[*_]*{name}[*_]*[:：]|( +)\*\*{name}(?:[:：]\*\*|\*\*[:：])"
    ))
    .ok()
});

/// The labelled values on one line.
pub fn labels(text: &str, line: Span) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut start = line.start;
    while let Some((name, value_start)) = label_at(text, start..line.end) {
        let rest = at(text, &(value_start..line.end));
        let pattern = rest
            .contains([':', '：'])
            .then(|| NEXT_LABEL.as_ref())
            .flatten();
        let gap = pattern.and_then(|label| label.captures(rest));
        // Approvals cover the lines of English labels as they were split when they were given.
        let is_english = at(text, &name).is_ascii();
        let gap = gap.filter(|found| {
            let next = found.get_match().as_str();
            !is_english || next.chars().all(|c| c.is_ascii() || "·•".contains(c))
        });
        let gap = gap.and_then(|found| found.get(1).or(found.get(2)));
        let value_end = gap.map_or(line.end, |gap| value_start + gap.start());

        let word = name_of(at(text, &name));
        // Portuguese for "date", and English for something else.
        let is_date = word == "data" && date::first_in(rest).is_some();
        if let Some(meaning) = Meaning::of(if is_date { "date" } else { &word }) {
            fields.push(Field {
                meaning,
                value: trimmed(text, value_start..value_end),
                shape: Shape::Label { start, name },
            });
        }
        let Some(gap) = gap else { break };
        start = value_start + gap.end();
    }
    fields
}

/// The name of the label that a span starts with, and where its value starts.
pub fn label_at(text: &str, span: Span) -> Option<(Span, usize)> {
    let offset = |rest: &str| span.end - rest.len();
    let source = at(text, &span);
    let mut named = source.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '<');
    for tag in ["<b>", "<strong>"] {
        named = named.strip_prefix(tag).unwrap_or(named);
    }
    let after_name =
        named.trim_start_matches(|c: char| c.is_alphabetic() || " -\u{a0}".contains(c));
    let name = trimmed(text, offset(named)..offset(after_name));

    // `**Status.** Accepted`
    let stopped = after_name
        .strip_prefix('.')
        .filter(|rest| rest.starts_with(['*', '_']));
    let after_name = stopped.unwrap_or(after_name);
    let closed = past_emphasis(after_name);
    let is_emphasised = closed.len() < after_name.len();
    let value = match closed.trim_start().strip_prefix([':', '：']) {
        Some(value) if is_emphasised => value,
        // The emphasis closes right after the colon; otherwise it belongs to the value.
        Some(value) if name.start > span.start => past_emphasis(value),
        Some(value) => value,
        None if is_emphasised => closed,
        None if after_name.is_empty() => after_name,
        None => return None,
    };
    (!name.is_empty() && name.len() <= MAX_NAME_BYTES).then(|| (name, offset(value)))
}

fn past_emphasis(text: &str) -> &str {
    let closed = ["</b>", "</strong>"]
        .iter()
        .find_map(|tag| text.strip_prefix(tag));
    closed.unwrap_or(text).trim_start_matches(['*', '_', '`'])
}

/// How many of `lines` are a table, if they start with one.
pub fn table_length(text: &str, lines: &[Span]) -> Option<usize> {
    let is_row = |line: &&Span| at(text, line).contains('|');
    let first = at(text, lines.first()?).trim_start();
    let is_table = first.starts_with('|') || is_delimiter(at(text, lines.get(1)?));
    let length = is_table.then(|| lines.iter().take_while(is_row).count());
    length.filter(|length| *length > 0)
}

pub fn is_delimiter(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t".contains(c))
}

/// The fields of a table that has its names across the top or down the left.
pub fn table(text: &str, lines: &[Span]) -> Vec<Field> {
    let rows: Vec<_> = lines.iter().map(|line| cells(text, line)).collect();
    let meaning = |cell: &Span| Meaning::of(&name_of(at(text, cell)));
    let has_header = lines.get(1).is_some_and(|l| is_delimiter(at(text, l)));

    let header = rows.first().map(Vec::as_slice).unwrap_or_default();
    let is_one_pair = matches!(header, [name, value] if meaning(name).is_some()
        && meaning(value).is_none()
        && (rows.len() != 3 || status::of_word(&name_of(at(text, value))).is_some()
            || rows.get(2).and_then(|row| meaning(row.first()?)).is_some()));
    let is_horizontal = has_header && !is_one_pair && header.iter().any(|c| meaning(c).is_some());

    if is_horizontal {
        // Further rows are a history if they are dated, and otherwise a list of other things.
        let is_dated = header.iter().any(|c| meaning(c) == Some(Meaning::Date));
        let Some(last) = rows
            .last()
            .filter(|_| rows.len() == 3 || rows.len() > 3 && is_dated)
        else {
            return Vec::new();
        };
        let columns = header.iter().zip(last).enumerate().take(32);
        let fields = columns.filter_map(|(column, (name, value))| {
            let meaning = meaning(name)?;
            let cells = rows.iter().filter_map(|row| row.get(column));
            let spans = match rows.len() {
                3 => cells.map(|cell| with_bar(text, cell)).collect(),
                _ => vec![value.clone()],
            };
            Some(cell_field(text, meaning, value, spans))
        });
        return fields.collect();
    }

    let pairs = rows.iter().zip(lines).enumerate();
    let fields = pairs.filter_map(|(index, (row, line))| {
        let value = row.get(1)?;
        let is_header = index == 0 && has_header;
        let removal = if is_header { value } else { line }.clone();
        Some(cell_field(
            text,
            meaning(row.first()?)?,
            value,
            vec![removal],
        ))
    });
    fields.collect()
}

fn cell_field(text: &str, meaning: Meaning, cell: &Span, spans: Vec<Span>) -> Field {
    Field {
        meaning,
        value: trimmed(text, cell.clone()),
        shape: Shape::Cell { spans },
    }
}

fn with_bar(text: &str, cell: &Span) -> Span {
    cell.start..cell.end + usize::from(text.as_bytes().get(cell.end) == Some(&b'|'))
}

pub fn cells(text: &str, line: &Span) -> Vec<Span> {
    let line = trimmed(text, line.clone());
    let row = at(text, &line);
    let bars = row.match_indices('|').map(|(bar, _)| bar);
    let bars = bars.filter(|bar| !at(row, &(0..*bar)).ends_with('\\'));

    let mut cells = Vec::new();
    let mut start = 0;
    for end in bars.chain([row.len()]) {
        let is_outside = end == 0 || start == row.len();
        if !is_outside {
            cells.push(line.start + start..line.start + end);
        }
        start = end + 1;
    }
    cells
}
