//! The sizes that input may have.

use crate::{Code, Result};

pub const LINE_CHARS: usize = 1_000;
pub const TEXT_BYTES: usize = 1 << 20;
pub const LIST_ITEMS: usize = 10_000;
pub const HIERARCHY_DEPTH: usize = 100;
pub const PAGE_ITEMS: u32 = 100_000;
pub const REQUEST_BYTES: u64 = 16 << 20;
pub const BATCH_BYTES: u64 = 512 << 20;
pub const BATCH_LINES: usize = 1_000_000;
/// Of a short id. It is far above any real count, and leaves room for the numbers that come after.
pub const HIGHEST_NUMBER: u32 = 1_000_000_000;

/// A title, name or label: trimmed, not empty and not long.
pub fn line(field: &str, value: &str) -> Result<String> {
    let value = prose(field, value)?;
    if value.chars().count() > LINE_CHARS {
        return Err(Code::ValidationError
            .because(format!("{field} is longer than {LINE_CHARS} characters"))
            .fix("shorten it"));
    }
    Ok(value)
}

/// Text that must say something.
pub fn prose(field: &str, value: &str) -> Result<String> {
    if value.trim().is_empty() {
        return Err(Code::InvalidInput
            .because(format!("{field} is empty"))
            .fix(format!("give the {field} as text")));
    }
    text(field, value.trim())
}

/// Text that may be empty.
pub fn text(field: &str, value: &str) -> Result<String> {
    if value.len() > TEXT_BYTES {
        return Err(Code::ValidationError
            .because(format!("{field} is larger than {} MiB", TEXT_BYTES >> 20))
            .fix("keep long material in a file, and name the file"));
    }
    Ok(value.to_owned())
}

pub fn count(field: &str, items: usize) -> Result<()> {
    if items > LIST_ITEMS {
        return Err(Code::ValidationError
            .because(format!("{field} has more than {LIST_ITEMS} items"))
            .fix("split it over several records"));
    }
    Ok(())
}

/// A list of [`line`]s, in order, without repeats.
pub fn lines(field: &str, values: &[String]) -> Result<Vec<String>> {
    count(field, values.len())?;
    let mut seen = std::collections::HashSet::new();
    let distinct = values.iter().filter(|value| seen.insert(value.trim()));
    distinct.map(|value| line(field, value)).collect()
}
