//! A log's own ids.

use std::sync::LazyLock;

use regex::Regex;

use super::name::{Name, is_id_prefix, whole_slug};

/// What may stand between an id and a title.
pub const AFTER_ID: [char; 12] = [
    ' ', ':', '：', '|', ')', ']', '–', '—', '·', '-', '.', '\u{a0}',
];

/// What a log calls a record: `DB-002`, `AD12`, `ADR 7`, or a bare number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnId {
    pub text: String,
    /// Its letters, in lower case.
    pub prefix: String,
    pub number: u32,
}

static OWN_ID: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?x) ^ [^A-Za-z0-9\u{c0}-\u{1fff}\u{3040}-\u{d7af}]* (?<id>
        (?<prefix> (?: [A-Z]{1,10} [-_] ){0,3} (?: (?i-u: m?adr | decision ) [-_\ \#]* | [A-Z]{1,10} [-_]? ) )?
        (?<number> [0-9]{1,7} ) [a-z]? ) (?: $ | [\ :：|)\]–—·\u{a0}] | [-.] (?: \ | $ ) )";
    Regex::new(pattern).ok()
});

impl OwnId {
    /// The id that a text starts with, and what follows it.
    pub fn leading(text: &str) -> Option<(Self, &str)> {
        let has_digit = text.contains(|c: char| c.is_ascii_digit());
        let found = has_digit.then(|| OWN_ID.as_ref())??.captures(text)?;
        let id = found.name("id")?;
        let prefix = found.name("prefix").map_or("", |prefix| prefix.as_str());
        let own = Self {
            text: id.as_str().to_owned(),
            prefix: whole_slug(prefix),
            number: found.name("number")?.as_str().parse().ok()?,
        };
        Some((own, text.get(id.end()..)?.trim_start_matches(AFTER_ID)))
    }

    /// That of a file's name, or of a word that refers to a record.
    pub(super) fn in_name(name: &Name) -> Option<Self> {
        Some(Self {
            text: format!("{}{}", name.prefix, name.serial),
            prefix: whole_slug(name.prefix),
            number: name.number?,
        })
    }

    pub(super) fn is_of_decision(&self) -> bool {
        is_id_prefix(&self.prefix.to_uppercase())
    }

    /// Whether the heading that starts with it shows it to be an id, and no word such as "S3".
    pub(super) fn stands_apart_in(&self, heading: &str) -> bool {
        let after = heading.split_once(&self.text).unwrap_or_default().1;
        let mut digits = self.text.chars().skip_while(|c| !c.is_ascii_digit());
        self.prefix.is_empty()
            || self.prefix == "d"
            || self.is_of_decision()
            || digits.next() == Some('0')
            || !after.trim_start().starts_with(char::is_alphanumeric)
    }

    /// Whether it says more than cleo's id with the same number does.
    pub fn is_distinct(&self) -> bool {
        !matches!(self.prefix.as_str(), "" | "adr")
    }

    /// The ways in which people type it.
    pub fn spellings(&self) -> [String; 4] {
        let Self {
            text,
            prefix,
            number,
        } = self;
        [
            text.clone(),
            format!("{prefix}-{number}"),
            format!("{prefix}{number}"),
            format!("{prefix}{number:03}"),
        ]
    }
}
