//! Instants and spans.

use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use jiff::SignedDuration;
use jiff::fmt::temporal::DateTimePrinter;

use crate::{Code, Error, Result};

/// An instant, written in UTC to the millisecond so that it sorts as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(i64);

impl Timestamp {
    /// By this machine's clock. Records take their transaction's time instead.
    pub fn now() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self(since_epoch.as_millis() as i64)
    }

    pub fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn date(self) -> String {
        self.on_calendar().strftime("%Y-%m-%d").to_string()
    }

    pub fn plus(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0.as_millis() as i64))
    }

    /// Zero when the clock has stepped back.
    pub fn since(self, earlier: Self) -> Span {
        Span(SignedDuration::from_millis(
            self.0.saturating_sub(earlier.0).max(0),
        ))
    }

    fn on_calendar(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        f.pad(&PRINTER.timestamp_to_string(&self.on_calendar()))
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let instant: jiff::Timestamp = text.parse().map_err(|_| {
            Code::InvalidInput
                .because(format!("\"{text:.60}\" is not a time"))
                .fix("write it like 2030-01-31T12:00:00Z")
        })?;
        Ok(Self::from_millis(instant.as_millisecond()))
    }
}

crate::json_as_text!(Timestamp, { "type": "string", "format": "date-time" });

/// A day, which begins at midnight in UTC; or an instant, for one who needs the hour too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(pub Timestamp);

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DAY_MILLIS: i64 = 86_400_000;
        match self.0.millis() % DAY_MILLIS {
            0 => f.pad(&self.0.date()),
            _ => self.0.fmt(f),
        }
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let instant = text
            .parse()
            .or_else(|_| format!("{text}T00:00:00Z").parse());
        instant
            .ok()
            .filter(|instant: &Timestamp| instant.millis() >= 0)
            .map(Self)
            .ok_or_else(|| {
                Code::InvalidInput
                    .because(format!("\"{text:.60}\" is not a date from 1970 on"))
                    .fix("write it like 2030-01-31, or with a time and its offset like 2030-01-31T09:00+01:00")
            })
    }
}

crate::json_as_text!(Date, { "type": "string", "examples": ["2030-01-31"] });

/// A length of time, written like `90s`, `30m` or `4h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(SignedDuration);

impl Span {
    pub const fn of_seconds(seconds: i64) -> Self {
        Self(SignedDuration::from_secs(seconds))
    }

    pub const fn minutes(minutes: i64) -> Self {
        Self(SignedDuration::from_mins(minutes))
    }

    pub const fn hours(hours: i64) -> Self {
        Self(SignedDuration::from_hours(hours))
    }

    pub fn seconds(self) -> i64 {
        self.0.as_secs()
    }

    pub fn days(self) -> i64 {
        self.0.as_hours() / 24
    }

    pub fn duration(self) -> std::time::Duration {
        self.0.unsigned_abs()
    }

    /// The largest unit alone: `3 min`, `2 h`, `5 d`.
    pub fn roughly(self) -> String {
        match self.seconds() {
            seconds @ ..60 => format!("{seconds} s"),
            seconds @ ..3_600 => format!("{} min", seconds / 60),
            seconds @ ..172_800 => format!("{} h", seconds / 3_600),
            _ => format!("{} d", self.days()),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
        let span = text.trim().parse::<jiff::Span>();
        span.and_then(|span| span.to_duration(days_are_24_hours))
            .ok()
            .filter(|span| span.is_positive() && *span <= SignedDuration::from_hours(24 * 3_650))
            .map(Self)
            .ok_or_else(|| {
                Code::InvalidInput
                    .because(format!(
                        "\"{text:.60}\" is not a length of time of up to ten years"
                    ))
                    .fix("write it with a unit, like 90s, 30m, 4h or 2d")
            })
    }
}

crate::json_as_text!(Span, { "type": "string", "examples": ["30m"] });
