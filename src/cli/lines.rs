//! Text for a terminal. All output goes through here, so users' text can never redraw the screen.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::Write as _;

#[derive(Default)]
pub struct Lines(String);

/// Control characters, and the marks that reorder text, become visible escapes.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for sign in text.chars() {
        match sign {
            '\t' => safe.push_str("    "),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' => {
                safe.extend(sign.escape_unicode())
            }
            _ if sign.is_control() => safe.extend(sign.escape_default()),
            _ => safe.push(sign),
        }
    }
    safe.into()
}

impl Lines {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn one(line: impl Display) -> Self {
        let mut lines = Self::new();
        lines.add(line);
        lines
    }

    pub fn block(text: &str) -> Self {
        let mut lines = Self::new();
        lines.indented("", text);
        lines
    }

    /// For a program: JSON has its own escapes, and ours would break it.
    pub fn json(value: &serde_json::Value) -> Self {
        Self(format!("{value:#}\n"))
    }

    /// Exactly one line, whatever it holds.
    pub fn add(&mut self, line: impl Display) {
        let _ = writeln!(self.0, "{}", printable(&line.to_string()).trim_end());
    }

    pub fn add_if(&mut self, line: Option<impl Display>) {
        line.into_iter().for_each(|line| self.add(line));
    }

    pub fn blank(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    pub fn indented(&mut self, margin: &str, text: &str) {
        text.lines()
            .for_each(|line| self.add(format!("{margin}{line}")));
    }

    /// The label on the first line, and later lines lined up under its end.
    pub fn hanging(&mut self, label: &str, text: &str) {
        let margins = std::iter::once(label.to_owned())
            .chain(std::iter::repeat(" ".repeat(label.chars().count())));
        margins
            .zip(text.lines())
            .for_each(|(margin, line)| self.add(format!("{margin}{line}")));
    }

    /// A labelled value, unless it is empty.
    pub fn field(&mut self, label: &str, value: impl Display) {
        self.hanging(&format!("  {label:<11} "), &value.to_string());
    }

    pub fn field_if(&mut self, label: &str, value: Option<impl Display>) {
        value.into_iter().for_each(|value| self.field(label, value));
    }

    pub fn next(&mut self, command: impl Display) {
        self.add(format!("  next: {command}"));
    }

    /// Rows in aligned columns.
    pub fn table<const N: usize>(
        &mut self,
        margin: &str,
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let mut cells = String::new();
        for row in rows {
            cells += margin;
            for cell in &row {
                cells += &printable(cell);
                cells.push('\t');
            }
            cells.pop();
            cells.push('\n');
        }
        let mut table = tabwriter::TabWriter::new(Vec::with_capacity(2 * cells.len())).minwidth(0);
        let _ = table.write_all(cells.as_bytes());
        let table = table.into_inner().unwrap_or_default();

        self.0.reserve(table.len());
        for line in str::from_utf8(&table).unwrap_or_default().lines() {
            self.0 += line.trim_end();
            self.0.push('\n');
        }
    }

    pub fn append(&mut self, more: Self) {
        self.0 += &more.0;
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}
