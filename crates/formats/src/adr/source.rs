//! Where one record stands: a file in some markup, or a part of one.

use std::path::Path;

use super::document::{Document, read_markdown};
use super::language::StatusWords;
use super::markup::Markup;
use super::parts::{self, Part};
use crate::text::with_lf;

const MAX_TITLE_CHARS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Source<'a> {
    pub file: &'a str,
    /// [`Document::part`].
    pub part: Option<&'a str>,
    pub words: StatusWords,
}

impl<'a> Source<'a> {
    pub fn in_project(root: &Path, file: &'a str, part: Option<&'a str>) -> Self {
        let words = StatusWords::of_project(root);
        Self { file, part, words }
    }

    /// `None` if the file holds several records, and this one is not among them.
    pub fn read(&self, text: &str) -> Option<Document> {
        let text = with_lf(text.trim_start_matches('\u{feff}'));
        let markdown = self.markup().as_markdown(&text);
        match self.part_in(&markdown)? {
            Some(part) => Some(read_part(&part, &self.words)),
            None => Some(read_markdown(self.file, &markdown, &self.words)),
        }
    }

    /// Of a file's text, what [`super::Record::text`] holds.
    pub fn own_text(&self, text: &str) -> Option<String> {
        let text = with_lf(text.trim_start_matches('\u{feff}'));
        let part = self.part_in(&self.markup().as_markdown(&text))?;
        Some(part.map_or_else(|| text.to_string(), |part| part.view.text))
    }

    pub(super) fn markup(&self) -> Markup {
        Markup::of(self.file).unwrap_or_default()
    }

    /// `Some(None)` if the record is the whole file.
    pub(super) fn part_in(&self, markdown: &str) -> Option<Option<Part>> {
        let Some(key) = self.part else {
            return Some(None);
        };
        let mut parts = parts::split(self.file, markdown).into_iter();
        parts.find(|part| part.key == key).map(Some)
    }
}

pub(super) fn read_part(part: &Part, words: &StatusWords) -> Document {
    let text = &part.view.text;
    let mut document = read_markdown("", text, words);
    if !document.has_title {
        let title = Some(&part.title).filter(|title| !title.is_empty());
        document.title.clone_from(title.unwrap_or(&part.key));
    }
    if let Some((end, _)) = document.title.char_indices().nth(MAX_TITLE_CHARS) {
        document.title.replace_range(end.., "…");
    }
    if let (true, Some(id)) = (part.is_repeat, &part.id) {
        let doubt = format!(
            "an earlier decision in the file is {} too; give this one an id of its own",
            id.text
        );
        document.doubts.push(doubt);
    }
    document.date = document.date.or(part.date.clone());
    document.summary = document.summary.or_else(|| parts::decided(text));
    document.own_id.clone_from(&part.id);
    document.part = Some(part.key.clone());
    document
}
