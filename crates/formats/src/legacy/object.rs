//! Taking fields out of a JSON object. One that has to be changed to fit stays in it as well.

use cleo_model::origin::Fields;
use cleo_model::{Keyword, Timestamp};
use jiff::{civil, tz::TimeZone};
use serde_json::Value;

pub(super) const TIMES: &[&str] = &["timestamp", "createdAt", "generatedAt", "date"];

/// When a line says that it was written.
pub fn written_at(line: &Fields) -> Option<Timestamp> {
    let mut names = TIMES.iter();
    names.find_map(|name| time_of(line.get(*name)?.as_str()?))
}

/// Each method takes the names that a field has had, and reads the first that holds a usable value.
#[derive(Default)]
pub(super) struct Object(pub Fields);

impl Object {
    /// `read` gives the value, and whether that says all that the field did.
    fn take<T>(&mut self, names: &[&str], read: impl Fn(&Value) -> Option<(T, bool)>) -> Option<T> {
        let found = |name| Some((name, read(self.0.get(name)?)?));
        let (name, (value, is_whole)) = names.iter().copied().find_map(found)?;
        if is_whole {
            self.0.shift_remove(name);
        }
        Some(value)
    }

    pub fn text(&mut self, names: &[&str]) -> Option<String> {
        self.take(names, |value| {
            let text = text_of(value).filter(|_| value.is_string() || value.is_number())?;
            let is_whole = *value == text;
            Some((text, is_whole))
        })
    }

    /// Like [`Self::text`], but the field stays.
    pub fn peek(&self, names: &[&str]) -> Option<String> {
        let texts = names.iter().filter_map(|name| self.0.get(*name));
        texts.filter(|value| value.is_string()).find_map(text_of)
    }

    /// One text counts as a list of one, and an object as a list of `name: value`.
    pub fn list(&mut self, names: &[&str]) -> Vec<String> {
        let list = self.take(names, |value| {
            let list: Vec<_> = match value {
                Value::Array(items) => items.iter().filter_map(text_of).collect(),
                Value::Object(fields) => (fields.iter())
                    .filter_map(|(name, value)| Some(format!("{name}: {}", text_of(value)?)))
                    .collect(),
                Value::String(_) => text_of(value).into_iter().collect(),
                _ => return None,
            };
            let is_whole = value.as_array().is_some_and(|items| *items == list);
            (!list.is_empty()).then_some((list, is_whole))
        });
        list.unwrap_or_default()
    }

    pub fn number(&mut self, names: &[&str]) -> Option<f64> {
        self.take(names, |value| match value {
            Value::String(text) => {
                let number = text.trim().parse::<f64>().ok()?;
                number.is_finite().then_some((number, false))
            }
            _ => Some((value.as_f64()?, true)),
        })
    }

    pub fn count(&mut self, names: &[&str]) -> Option<u32> {
        self.take(names, |value| {
            let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
            let count = number.round() as u32;
            Some((count, value.is_number() && f64::from(count) == number))
        })
    }

    pub fn flag(&mut self, names: &[&str]) -> Option<bool> {
        self.take(names, |value| Some((value.as_bool()?, true)))
    }

    pub fn time(&mut self, names: &[&str]) -> Option<Timestamp> {
        self.take(names, |value| Some((time_of(value.as_str()?)?, true)))
    }

    /// `nearest` maps the words, in lower case, that cleo does not have.
    pub fn word<K: Keyword>(
        &mut self,
        names: &[&str],
        nearest: impl Fn(&str) -> Option<K>,
    ) -> Option<K> {
        self.take(names, |value| {
            let text = value.as_str()?;
            let word = K::parse(text).ok();
            let word = word.or_else(|| nearest(&text.trim().to_lowercase()))?;
            Some((word, word.as_str() == text))
        })
    }

    /// Reads from an inner object, or from an empty one if there is none.
    pub fn within<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let Some(Value::Object(fields)) = self.0.get_mut(name) else {
            return read(&mut Self::default());
        };
        let mut inner = Self(std::mem::take(fields));
        let value = read(&mut inner);
        *fields = inner.rest();
        value
    }

    /// What has not been taken, less the fields that say nothing.
    pub fn rest(mut self) -> Fields {
        self.0.retain(|_, value| match value {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            Value::Bool(_) | Value::Number(_) => true,
        });
        self.0
    }
}

/// No store can hold a NUL in a column of text.
pub(super) fn text_of(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null => return None,
        Value::String(text) => text.trim().replace('\0', "\u{fffd}"),
        other => other.to_string(),
    };
    (!text.is_empty()).then_some(text)
}

/// The first CLEO wrote UTC, so a time without an offset is taken as that.
pub(super) fn time_of(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().ok().or_else(|| {
        let civil: civil::DateTime = text.trim_end_matches(" UTC").parse().ok()?;
        let instant = TimeZone::UTC.to_timestamp(civil).ok()?;
        Some(Timestamp::from_millis(instant.as_millisecond()))
    })
}
