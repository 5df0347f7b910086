//! Where a key stands in a user's YAML, so that lines can go under it and all else stay as it is.

use super::block::{BEGIN, END};

/// The lines that hold something, without cleo's own.
pub struct Outline<'a>(Vec<Line<'a>>);

struct Line<'a> {
    index: usize,
    margin: usize,
    text: &'a str,
}

pub struct Key {
    /// From 0.
    pub line: usize,
    /// The margin of what it holds.
    pub inner: usize,
}

impl<'a> Outline<'a> {
    pub fn of(yaml: &'a str) -> Self {
        let (mut lines, mut is_ours) = (Vec::new(), false);
        for (index, whole) in yaml.lines().enumerate() {
            let text = whole.trim_start();
            if text.starts_with('#') {
                is_ours = text.contains(BEGIN) || is_ours && !text.contains(END);
            } else if !is_ours && !text.is_empty() {
                let margin = whole.len() - text.len();
                lines.push(Line {
                    index,
                    margin,
                    text,
                });
            }
        }
        Self(lines)
    }

    /// A key at the top.
    pub fn find(&self, name: &str) -> Option<Key> {
        let margin = self.0.first()?.margin;
        let is_it = |line: &Line| {
            let key = line.text.split_once(':');
            line.margin == margin
                && key.is_some_and(|(key, _)| key.trim_matches(['"', '\'']) == name)
        };
        let (key, rest) = self.0[self.0.iter().position(is_it)?..].split_first()?;
        let is_inside = |line: &&Line| line.margin > margin || line.text.starts_with('-');
        let first = rest.first().filter(is_inside);
        Some(Key {
            line: key.index,
            inner: first.map_or(margin + 2, |line| line.margin),
        })
    }
}
