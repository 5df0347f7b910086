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
/// A binary file shows itself in this much, and is read no further.
const SNIFFED_BYTES: u64 = 8 << 10;

/// The start of a file's text; none of one that is binary or cannot be read.
pub fn start_of(root: &Path, path: &str, most: u64) -> String {
    let as_text = |bytes: &[u8]| {
        let text = cleo_formats::text::decode(bytes).text;
        (!text.contains('\0')).then_some(text)
    };
    let read = |file: &mut dyn Read| {
        let mut bytes = Vec::with_capacity(SNIFFED_BYTES as usize);
        file.take(most.min(SNIFFED_BYTES)).read_to_end(&mut bytes)?;
        let start = as_text(&bytes);
        let rest = most.saturating_sub(SNIFFED_BYTES);
        match start.is_some() && file.take(rest).read_to_end(&mut bytes)? > 0 {
            true => Ok(as_text(&bytes)),
            false => Ok(start),
        }
    };
    // A link only informs, so a file that cannot be read has none.
    let text = Contents::new(root).read(path, &Content::InWorktree, read);
    text.ok().flatten().flatten().unwrap_or_default()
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
    cleo_formats::adr::Markup::of(&name).is_some() || name.starts_with("changelog")
}
