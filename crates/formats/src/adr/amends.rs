//! "Amends" and "Amended by": a later record changes a part of an earlier one, and both hold.

use std::sync::LazyLock;

use regex::Regex;

use super::markdown::Outline;
use crate::splice::at;

const REFERENCE: &str = r"(?i:\[[^\]\n]*\]\(([!-(*-~]+)\)|ADR[- ]?([0-9]+))";

/// At the start of a line or of a clause, and followed by a list of links or ids.
static STATEMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let lead = r"(?im)(?:^|[,.;(])[-*_>| \t]*amend(?:s|(?<by>ed[ -]by))[*_:| \t]+";
    let list = format!("(?<list>{REFERENCE}(?:(?:, and |, | and ){REFERENCE})*)");
    Regex::new(&format!("{lead}{list}")).ok()
});

static ONE_REFERENCE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(REFERENCE).ok());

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

/// What stands in a comment or a code block says nothing.
pub fn amendments(text: &str) -> Vec<Amendment> {
    let (Some(statement), Some(reference)) = (&*STATEMENT, &*ONE_REFERENCE) else {
        return Vec::new();
    };
    if !statement.is_match(text) {
        return Vec::new();
    }
    let (outline, mut found) = (Outline::of(text, 0), Vec::new());
    let lines = outline.prose_lines(text, 0..text.len());
    for stated in lines.flat_map(|line| statement.captures_iter(at(text, &line))) {
        let is_by_other = stated.name("by").is_some();
        let others = reference.captures_iter(&stated["list"]).filter_map(other);
        found.extend(others.map(|other| Amendment { is_by_other, other }));
    }
    found
}

fn other(reference: regex::Captures) -> Option<Other> {
    Some(match reference.get(1) {
        Some(link) => Other::Link(link.as_str().to_owned()),
        None => Other::Number(reference.get(2)?.as_str().parse().ok()?),
    })
}
