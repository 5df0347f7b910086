//! "Amends" and "Amended by": a later record changes a part of an earlier one, and both hold.

use std::sync::LazyLock;

use regex::Regex;

/// At the start of a line or of a clause, and followed by a link or an id.
static STATEMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?im)(?:^|[,.;(])[-*_>| \t]*amend(?:s|(?<by>ed[ -]by))[*_:| \t]+(?:\[[^\]\n]*\]\((?<link>[!-(*-~]+)\)|ADR[- ]?(?<number>[0-9]+))",
    )
    .ok()
});

pub struct Amendment {
    /// The other record amends this one.
    pub is_by_other: bool,
    pub other: Other,
}

pub enum Other {
    /// As it is written, from this record's folder.
    Link(String),
    Number(u32),
}

pub fn amendments(text: &str) -> Vec<Amendment> {
    let found = STATEMENT.iter().flat_map(|it| it.captures_iter(text));
    let read = |found: regex::Captures| {
        let other = match found.name("link") {
            Some(link) => Other::Link(link.as_str().to_owned()),
            None => Other::Number(found.name("number")?.as_str().parse().ok()?),
        };
        let is_by_other = found.name("by").is_some();
        Some(Amendment { is_by_other, other })
    };
    found.filter_map(read).collect()
}
