//! Front matter in TOML, as Hugo and Zola write it.

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use super::{Entry, FrontMatter, Value, line_number};
use crate::splice::{Span, at, lines, past_line_end};

/// Where those two keep the keys that they have no meaning for.
const OWN_TABLES: [&str; 3] = ["extra", "params", "taxonomies"];
const MAX_BYTES: usize = 256 * 1024;

impl FrontMatter {
    /// `open` is the line of the first fence.
    pub(super) fn of_toml(text: &str, open: Span) -> Self {
        let mut front = Self::default();
        let start = past_line_end(text, open.end);
        let mut rest = lines(text, start..text.len());
        let close = rest.find(|line| at(text, line).trim_end() == "+++");
        let Some(close) = close.filter(|close| close.start - start <= MAX_BYTES) else {
            let line = line_number(text, open.start);
            front.errors.push(format!(
                "the front matter that opens at line {line} does not close within 256 KiB; end it with a `+++` line"
            ));
            return front;
        };
        front.is_toml = true;
        front.span = open.start..past_line_end(text, close.end);
        front.yaml = start..close.start;

        let (table, errors) = DeTable::parse_recoverable(at(text, &front.yaml));
        if let Some(error) = errors.first() {
            let line = line_number(text, start + error.span().map_or(0, |span| span.start));
            front.errors.push(format!(
                "the front matter is not valid TOML: {:.200} at line {line}; correct it (a text needs quotes)",
                error.message().replace('\n', " ")
            ));
        }
        let top = table.get_ref();
        let own = top
            .iter()
            .filter(|(key, _)| OWN_TABLES.contains(&key.get_ref().as_ref()));
        let own = own.filter_map(|(_, value)| value.get_ref().as_table());
        for (key, value) in [top].into_iter().chain(own).flat_map(|table| table.iter()) {
            let name = key.get_ref().to_string();
            if !front.values.contains_key(&name) {
                front.values.insert(name.clone(), plain(value.get_ref()));
                front.entries.push(Entry {
                    key: name,
                    span: start + key.span().start..start + value.span().end,
                    inline: start + value.span().start..start + value.span().end,
                });
            }
        }
        front
    }
}

fn plain(value: &DeValue) -> Value {
    match value {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::Integer(number) => number
            .as_str()
            .parse()
            .map_or(Value::Nothing, Value::Integer),
        DeValue::Datetime(time) => Value::Text(time.to_string()),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| plain(item.get_ref())).collect())
        }
        DeValue::Float(_) | DeValue::Table(_) => Value::Other(serde::de::IgnoredAny),
    }
}

pub(super) fn read_key<T: DeserializeOwned>(toml: &str, key: &str) -> Result<Option<T>, String> {
    let cause = |error: toml::de::Error| error.message().to_owned();
    let top: toml::Table = toml::from_str(toml).map_err(cause)?;
    let own = || OWN_TABLES.iter().find_map(|name| top.get(*name)?.get(key));
    let value = top.get(key).or_else(own).cloned();
    value
        .map(|value| value.try_into().map_err(cause))
        .transpose()
}
