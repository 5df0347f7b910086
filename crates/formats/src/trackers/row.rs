//! Taking values out of another tool's record. What is not taken stays, to be kept beside the task.

use cleo_model::Timestamp;
use cleo_model::origin::Fields;
use jiff::tz::Offset;
use serde_json::Value;

use super::ForeignTask;

pub struct Row {
    fields: Fields,
    remarks: Vec<String>,
}

impl Row {
    pub fn new(fields: Fields) -> Self {
        Self {
            fields,
            remarks: Vec::new(),
        }
    }

    /// Reads a value and leaves it in the row. One that makes no sense is remarked on.
    pub fn peek<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let value = self.fields.get(key).filter(|value| !value.is_null())?;
        let found = read(value);
        if found.is_none() && value != "" {
            self.remarks.push(format!(
                "{key} is {:.60}, which cleo cannot read; it is kept beside the task",
                value.to_string()
            ));
        }
        found
    }

    pub fn take<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let found = self.peek(key, read)?;
        self.forget(key);
        Some(found)
    }

    /// Takes a value that is mapped to another, unless mapping it back would not give the same.
    pub fn map<T: Copy>(
        &mut self,
        key: &str,
        read: impl FnOnce(&str) -> Option<T>,
        back: impl FnOnce(T) -> Value,
    ) -> Option<T> {
        let found = self.peek(key, |value| read(&text(value)?))?;
        if self.fields.get(key) == Some(&back(found)) {
            self.forget(key);
        }
        Some(found)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.fields.get(key)
    }

    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    pub fn keep(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.insert(key.into(), value.into());
    }

    pub fn forget(&mut self, key: &str) {
        self.fields.shift_remove(key);
    }

    pub fn remark(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    /// A task with the two fields that every one must have.
    pub fn begin(&mut self, id_key: &str) -> Result<ForeignTask, String> {
        let mut required = |key: &str| {
            let found = self.take(key, text).filter(|text| !text.trim().is_empty());
            found.ok_or_else(|| format!("it has no {key}"))
        };
        let id = required(id_key)?;
        Ok(ForeignTask::new(id.trim(), required("title")?))
    }

    pub fn end(self, task: ForeignTask) -> ForeignTask {
        ForeignTask {
            fields: self.fields,
            remarks: self.remarks,
            ..task
        }
    }
}

pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // 2.0 is 2.
        Value::Number(number) if number.is_f64() => Some(number.as_f64()?.to_string()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A single text counts as a list of one.
pub fn texts(value: &Value) -> Option<Vec<String>> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut texts: Vec<_> = items.iter().map(text).collect::<Option<_>>()?;
    texts.retain(|text| !text.trim().is_empty());
    Some(texts)
}

pub fn flag(value: &Value) -> Option<bool> {
    value
        .as_bool()
        .or_else(|| match text(value)?.to_lowercase().as_str() {
            "1" | "true" => Some(true),
            "0" | "false" => Some(false),
            _ => None,
        })
}

/// A time without a zone is in UTC.
pub fn time(value: &Value) -> Option<Timestamp> {
    let text = value.as_str()?.trim();
    let instant = text
        .parse()
        .or_else(|_| Offset::UTC.to_timestamp(text.parse()?));
    Some(Timestamp::from_millis(instant.ok()?.as_millisecond()))
}

/// The items of a markdown list, or the lines of any other text.
pub fn items(markdown: &str) -> Vec<String> {
    let bare = |line: &str| {
        let marks = ["- [ ] ", "- [x] ", "- [X] ", "- ", "* "];
        let item = marks.iter().find_map(|mark| line.strip_prefix(mark));
        item.unwrap_or(line).trim().to_owned()
    };
    let lines = markdown.lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).map(bare).collect()
}

pub fn as_list(items: &[String]) -> String {
    let lines: Vec<_> = items.iter().map(|item| format!("- {item}")).collect();
    lines.join("\n")
}
