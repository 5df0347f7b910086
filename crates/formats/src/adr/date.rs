//! Dates as people spell them.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use crate::splice::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelled {
    Date(Date),
    /// Day and month could be either way round.
    Ambiguous,
    /// Shaped like a date, but not in the calendar.
    Impossible,
}

static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let month = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
    let day = r"\d{1,2}(?:st|nd|rd|th)?";
    let pattern = format!(
        r"(?ix-u) \b(?:
            \d{{4}} [-/.] \d{{1,2}} [-/.] \d{{1,2}}
          | \d{{4}} \s? (?:年|년) \s? \d{{1,2}} \s? (?:月|월) \s? \d{{1,2}} (?:\s?(?:日|일))?
          | \d{{1,2}} [-/.] \d{{1,2}} [-/.] \d{{4}}
          | \d{{4}} [-\s]+ {month} [-.\s]+ {day}
          | {day} [-./\s]+ (?:of\s)? {month} [-.,/\s]+ \d{{4}}
          | {month} [-.\s]+ {day} [-,\s]+ \d{{4}}
        )"
    );
    Regex::new(&pattern).ok()
});

/// Every date in a text, with its place.
pub fn find_all(text: &str) -> impl Iterator<Item = (Span, Spelled)> {
    // Most texts hold no year, and then the pattern need not even be compiled.
    let has_year = text.bytes().filter(u8::is_ascii_digit).count() > 4;
    let pattern = has_year.then(|| DATE.as_ref()).flatten();
    let found = pattern.into_iter().flat_map(|date| date.find_iter(text));
    found.map(|found| (found.range(), read(found.as_str())))
}

/// The first date in the value of a date field.
pub fn first_in(value: &str) -> Option<Spelled> {
    let compact = || compact(value.trim()).map(Spelled::Date);
    find_all(value)
        .next()
        .map(|(_, date)| date)
        .or_else(compact)
}

/// A date spelled `20240131`.
pub fn compact(digits: &str) -> Option<Date> {
    let date = Date::strptime("%Y%m%d", digits).ok()?;
    (digits.len() == 8 && date.year() >= 1970).then_some(date)
}

fn read(spelling: &str) -> Spelled {
    let parts = spelling.split(|c: char| !c.is_ascii_alphanumeric());
    let parts: Vec<_> = parts
        .filter(|part| !part.is_empty() && !part.eq_ignore_ascii_case("of"))
        .map(|part| match part.starts_with(char::is_numeric) {
            true => part.trim_end_matches(char::is_alphabetic),
            false => part.get(..3).unwrap_or(part),
        })
        .collect();
    let formats: &[&str] = match parts.first() {
        Some(year) if year.len() == 4 => &["%Y %m %d", "%Y %b %d"],
        _ if spelling.contains('.') => &["%d %m %Y", "%d %b %Y", "%b %d %Y"],
        _ => &["%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y"],
    };

    let parts = parts.join(" ");
    let mut dates = formats
        .iter()
        .filter_map(|f| Date::strptime(f, &parts).ok());
    match dates.next() {
        None => Spelled::Impossible,
        Some(date) if dates.all(|other| other == date) => Spelled::Date(date),
        Some(_) => Spelled::Ambiguous,
    }
}
