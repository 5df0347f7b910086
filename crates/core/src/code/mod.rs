//! The project's files as the decisions see them: links, and violations of rules.

pub mod cache;
mod index;
pub mod links;
pub mod reach;
pub mod standing;

use std::io::Read;
use std::path::Path;

use cleo_model::paths::{self, FOLDER};

use crate::system::contents::{Content, Contents};

/// Citations are looked for in this much of a file.
pub const BYTES_SEARCHED: u64 = 1 << 20;

/// The start of a file's text; none of one that is binary or cannot be read.
pub fn start_of(root: &Path, path: &str, most: u64) -> String {
    let mut bytes = Vec::new();
    let read = |file: &mut dyn Read| file.take(most).read_to_end(&mut bytes);
    // A link only informs, so a file that cannot be read has none.
    let _ = Contents::new(root).read(path, &Content::InWorktree, read);
    let text = cleo_formats::text::decode(&bytes).text;
    if text.contains('\0') {
        String::new()
    } else {
        text
    }
}

/// Tells code from the decisions' own files and cleo's, which no glob or rule is about.
pub struct Records<'a>(std::collections::HashSet<&'a str>);

impl<'a> Records<'a> {
    pub fn new(files: impl IntoIterator<Item = &'a str>) -> Self {
        Self(files.into_iter().collect())
    }

    pub fn is_code(&self, path: &str) -> bool {
        !self.0.contains(path) && !paths::is_under(path, FOLDER)
    }
}

/// Prose cites decisions to tell of them, old ones too, and is not built on them.
pub fn is_prose(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let endings = [".md", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc"];
    endings.iter().any(|ending| name.ends_with(ending)) || name.starts_with("changelog")
}
