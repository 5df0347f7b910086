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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::at;

    #[test]
    fn an_instant_is_written_in_utc_to_the_millisecond() {
        for (text, written) in [
            ("2030-01-31T12:00:00Z", Some("2030-01-31T12:00:00.000Z")),
            (
                "2030-01-01T00:30:00.1234+01:00",
                Some("2029-12-31T23:30:00.123Z"),
            ),
            ("2030-01-31T12:00:00", None),
            ("2030-02-30T12:00:00Z", None),
        ] {
            let read = text.parse::<Timestamp>().ok();
            assert_eq!(read.map(|it| it.to_string()).as_deref(), written, "{text}");
        }
    }

    #[test]
    fn written_instants_sort_by_time_and_read_back() {
        let mut random = fastrand::Rng::with_seed(23);
        for _ in 0..500 {
            let earlier = Timestamp::from_millis(random.i64(0..1 << 43));
            let later = Timestamp::from_millis(earlier.millis() + (1 << random.u32(..40)));
            assert!(earlier.to_string() < later.to_string(), "{earlier}");
            assert_eq!(earlier.to_string().parse(), Ok(earlier));
        }
    }

    #[test]
    fn a_date_is_a_day_in_utc_or_an_instant() {
        for (text, written) in [
            (" 2030-01-31 ", Some("2030-01-31")),
            ("2030-01-31T09:00+01:00", Some("2030-01-31T08:00:00.000Z")),
            ("1969-12-31", None),
            ("01/02/2030", None),
        ] {
            let read = text.parse::<Date>().ok();
            assert_eq!(read.map(|it| it.to_string()).as_deref(), written, "{text}");
        }
    }

    #[test]
    fn a_span_has_a_unit_and_lasts_up_to_ten_years() {
        for (text, seconds) in [
            ("90s", 90),
            ("30m", 1_800),
            ("1h 30m", 5_400),
            ("2d", 172_800),
            ("3650d", 315_360_000),
        ] {
            let span: Span = text.parse().unwrap();
            assert_eq!(span.seconds(), seconds, "{text}");
            assert_eq!(span.to_string().parse(), Ok(span));
        }
        for text in ["", "30", "0s", "-1h", "1h ago", "3651d"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn elapsed_time_is_told_in_its_largest_unit_and_is_never_negative() {
        for (seconds, told) in [
            (-5, "0 s"),
            (59, "59 s"),
            (60, "1 min"),
            (3_600, "1 h"),
            (172_799, "47 h"),
            (172_800, "2 d"),
        ] {
            assert_eq!(at(seconds).since(at(0)).roughly(), told);
        }
    }
}
