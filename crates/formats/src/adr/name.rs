//! File names: what one says about its record, and what a new one should be.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::date;
use super::markup::Markup;
use crate::splice::at;

const MAX_SLUG_BYTES: usize = 60;
const SEPARATORS: [char; 4] = ['-', '_', ' ', '.'];

/// `ADR-007-use-sqlite.md` is the prefix `ADR-`, the serial `007`, a separator and a slug.
#[derive(Clone, Debug, Default)]
pub struct Name<'a> {
    pub stem: &'a str,
    pub prefix: &'a str,
    /// The number or date as it is spelled; empty if there is neither.
    pub serial: &'a str,
    separator: &'a str,
    pub slug: &'a str,
    pub number: Option<u32>,
    pub date: Option<Date>,
}

impl<'a> Name<'a> {
    /// The name of a file, or of its folder for the likes of `0007-use-sqlite/README.md`.
    pub fn of(path: &'a str) -> Self {
        let mut segments = path.rsplit(['/', '\\']);
        let name = Self::of_stem(stem(segments.next().unwrap_or_default()));
        let is_front_page = ["readme", "index", "_index"]
            .iter()
            .any(|page| name.stem.eq_ignore_ascii_case(page));
        let (folder, above) = (segments.next().map(Self::of_stem), segments.next());
        folder
            .filter(|folder| is_front_page && folder.is_record_folder(above.unwrap_or_default()))
            .unwrap_or(name)
    }

    /// `2024`, the month in it, and `01-backend` only group records.
    fn is_record_folder(&self, above: &str) -> bool {
        let is_year = |name: &str| name.parse().is_ok_and(|it: u32| (1970..2100).contains(&it));
        match self.slug.is_empty() && self.prefix.is_empty() {
            true => self.number.is_some() && !is_year(self.serial) && !is_year(above),
            false => self.serial.len() >= 3,
        }
    }

    pub fn of_stem(stem: &'a str) -> Self {
        Self::with_serial(stem).unwrap_or(Self {
            stem,
            slug: stem,
            ..Self::default()
        })
    }

    fn with_serial(stem: &'a str) -> Option<Self> {
        let (prefix, rest) = stem.split_at_checked(stem.find(|c: char| c.is_ascii_digit())?)?;
        let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = rest.strip_suffix(after_digits)?;
        let is_padded = digits.len() >= 3 && digits.starts_with('0');

        let dashed = rest.get(..10).and_then(|head| {
            let date = Date::strptime("%Y-%m-%d", head.replace(SEPARATORS, "-")).ok()?;
            (digits.len() == 4 && date.year() >= 1970).then_some((head, date))
        });
        let dated = dashed.or_else(|| Some((digits, date::compact(digits.get(..8)?)?)));
        let serial = dated.map_or(digits, |(serial, _)| serial);

        let tail = rest.strip_prefix(serial)?;
        let slug = tail.trim_start_matches(SEPARATORS);
        let separator = tail.strip_suffix(slug)?;
        let stands_alone = tail.is_empty() || !separator.is_empty();
        let is_serial = is_padded || stands_alone && (prefix.is_empty() || is_id_prefix(prefix));
        is_serial.then(|| Self {
            stem,
            prefix,
            serial,
            separator,
            slug,
            number: digits.parse().ok().filter(|_| dated.is_none()),
            date: dated.map(|(_, date)| date),
        })
    }

    pub fn title(&self) -> String {
        let words = if self.slug.is_empty() {
            self.stem
        } else {
            self.slug
        };
        words.replace(['-', '_'], " ").trim().to_owned()
    }

    fn habit(&self) -> Option<Habit<'a>> {
        let serial = match self.date {
            Some(_) if self.serial.contains(SEPARATORS) => Serial::DashedDate,
            Some(_) => Serial::CompactDate,
            None if self.number.is_none() => return None,
            None => Serial::Number,
        };
        Some(Habit {
            serial,
            prefix: self.prefix,
            separator: Some(self.separator)
                .filter(|s| !s.is_empty())
                .unwrap_or("-"),
        })
    }
}

/// `ADR-`, `decision_`, `ODH-ADR-Operator-`; not `use-adr-tools-`.
pub fn is_id_prefix(prefix: &str) -> bool {
    let is_id = |word: &str| {
        let ids = ["adr", "madr", "ad", "dr", "dec", "decision"];
        ids.iter().any(|id| word.eq_ignore_ascii_case(id))
    };
    let words = prefix.split(|c: char| !c.is_alphabetic());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.len() <= 4 && (words.last().is_some_and(|word| is_id(word)) || words.contains(&"ADR"))
}

#[rustfmt::skip]
pub const LOG_NAMES: &[&str] = &[
    "adr", "adrs", "decisions", "decision-records", "decision-log", "architecture-decisions",
    "architectural-decisions", "architecture-decision-records", "architectural-decision-records",
    "design-decisions", "decisions-log", "decisionlog", "adr-log", "technical-decisions",
];

/// `DECISIONS.md` and its like.
pub fn is_log_file(file: &str) -> bool {
    is_readable(file) && LOG_NAMES.contains(&whole_slug(Name::of(file).stem).as_str())
}

pub fn is_readable(file: &str) -> bool {
    Markup::of(file).is_some()
}

/// The forms of document that cleo does not read.
#[rustfmt::skip]
const UNREAD: &[&str] = &[
    "txt", "text", "org", "textile", "wiki", "mediawiki", "creole", "confluence", "html", "htm",
    "pdf", "doc", "docx", "odt", "rtf", "tex", "typ", "qmd", "rmd", "ipynb", "yaml", "yml", "json",
    "toml", "xml", "erb", "njk",
];

pub fn is_unread(file: &str) -> bool {
    without_extension(file, UNREAD).is_some()
}

/// `None` if the name ends in none of `extensions`.
pub fn without_extension<'a>(file: &'a str, extensions: &[&str]) -> Option<&'a str> {
    extensions.iter().find_map(|extension| {
        let (rest, found) = file.split_at_checked(file.len().checked_sub(extension.len())?)?;
        (rest.strip_suffix('.')).filter(|_| found.eq_ignore_ascii_case(extension))
    })
}

/// Links often name the page that is built from a file.
pub fn stem(file: &str) -> &str {
    let read = Markup::all_extensions().find_map(|extension| without_extension(file, &[extension]));
    read.or_else(|| without_extension(file, UNREAD))
        .unwrap_or(file)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Serial {
    DashedDate,
    CompactDate,
    Number,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Habit<'a> {
    serial: Serial,
    prefix: &'a str,
    separator: &'a str,
}

/// A name for a new record in the habit that most of the existing names follow.
pub fn file_name(existing: &[String], number: u32, date: &str, title: &str) -> String {
    let names: Vec<_> = existing.iter().map(|file| Name::of(file)).collect();
    let slug = slug(title);
    let records = existing
        .iter()
        .filter(|file| !Name::of(file).serial.is_empty());
    let markup = commonest(records.filter_map(|file| Markup::of(file)));
    let extension = markup.unwrap_or_default().extension();
    let Some(habit) = commonest(names.iter().filter_map(Name::habit)) else {
        return format!("{number:04}-{slug}.{extension}");
    };

    let serial = match habit.serial {
        Serial::DashedDate => date.to_owned(),
        Serial::CompactDate => date.replace('-', ""),
        Serial::Number => {
            // The shortest, since a log that counts 9, 10, 11 does not pad at all.
            let alike = names.iter().filter(|name| name.habit() == Some(habit));
            let widths = alike.map(|name| (name.serial.starts_with('0'), name.serial.len()));
            let padded = widths.clone().filter(|(padded, _)| *padded);
            let (_, width) = commonest(padded).or(widths.min()).unwrap_or_default();
            format!("{number:0width$}", width = width.min(10))
        }
    };
    format!(
        "{}{serial}{}{slug}.{extension}",
        habit.prefix, habit.separator
    )
}

fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0_usize) += 1;
    }
    let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
    commonest.map(|(value, _)| value)
}

/// A title's letters and digits, of any script, in lower case and joined by hyphens.
pub fn slug(title: &str) -> String {
    let slug = whole_slug(title);
    if slug.is_empty() {
        return "decision".to_owned();
    }
    if slug.len() <= MAX_SLUG_BYTES {
        return slug;
    }
    let head = at(&slug, &(0..slug.floor_char_boundary(MAX_SLUG_BYTES)));
    match head.rsplit_once('-') {
        Some((words, _)) if words.len() >= MAX_SLUG_BYTES / 2 => words.to_owned(),
        _ => head.to_owned(),
    }
}

pub fn whole_slug(title: &str) -> String {
    let title = title.to_lowercase().replace(['\'', '’'], "");
    let words = title.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("-")
}

/// Accents and the signs of Indic, Thai and Japanese writing that are not letters themselves.
fn is_combining_mark(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{93c}'..='\u{963}' | '\u{9bc}'..='\u{e4e}' | '\u{3099}'..='\u{309a}')
}

/// The number that a document's name gives its record, whether or not cleo reads its form.
pub fn number_in(file: &str) -> Option<u32> {
    Name::of(file)
        .number
        .filter(|_| is_readable(file) || is_unread(file))
}
