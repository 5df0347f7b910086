//! Parameters from JSON, strictly: an unknown name is refused, with the nearest known one.

use cleo_model::{Code, Error, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use super::Declaration;
use crate::complaint::explain;

/// Declares operations' parameters: camelCase, and nothing unknown.
#[macro_export]
macro_rules! params {
    ($($item:item)+) => {$(
        #[derive(Clone, Debug, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )+};
}

/// Declares operations' results.
#[macro_export]
macro_rules! results {
    ($($item:item)+) => {$(
        #[derive(Clone, Debug, Serialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )+};
}

params! {
    pub struct Nothing {}
}

/// A list, which a caller with one item may write without brackets.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(inline)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let list = match Value::deserialize(input)? {
            Value::Null => Value::Array(Vec::new()),
            list @ Value::Array(_) => list,
            one => Value::Array(vec![one]),
        };
        Vec::deserialize(&list)
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

/// Blank text is an empty object.
pub fn parse_json(text: &str) -> Result<Value> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(text).map_err(|cause| {
        Code::InvalidInput
            .because(format!("this is not valid JSON: {cause}"))
            .fix(r#"give one object, like {"taskId": "T001"}"#)
    })
}

pub struct Refusal {
    pub(super) error: Error,
    /// Of the value that was refused, as a JSON pointer.
    pub(super) place: Option<String>,
}

/// It is compiled for each operation, so it does as little as it can. A borrowed map takes less code
/// to read than a `Value`, which could also be a list.
pub(super) fn from_json<P: DeserializeOwned>(
    params: &Value,
    operation: &Declaration,
) -> Result<P, Refusal> {
    serde_path_to_error::deserialize(&given(params, operation)?)
        .map_err(|cause| refusal(&cause, operation))
}

fn given(params: &Value, operation: &Declaration) -> Result<Map<String, Value>, Refusal> {
    let mut fields = match params {
        Value::Null => Map::new(),
        Value::Object(fields) => fields.clone(),
        _ => {
            let cause = format!("{} takes a JSON object", operation.name);
            return Err(Refusal {
                error: Code::InvalidInput.because(cause).fix(usage(operation)),
                place: None,
            });
        }
    };
    // Callers write null for a parameter that they do not give.
    fields.retain(|_, value| !value.is_null());
    Ok(fields)
}

fn refusal(
    cause: &serde_path_to_error::Error<serde_json::Error>,
    operation: &Declaration,
) -> Refusal {
    let (problem, suggestion) = explain(&cause.inner().to_string(), "parameter");
    let place = match cause.path().iter().next() {
        Some(_) if !problem.starts_with("unknown parameter") => format!("{}: ", cause.path()),
        _ => String::new(),
    };
    let step = |segment: &Segment| match segment {
        Segment::Seq { index } => format!("/{index}"),
        other => format!("/{other}"),
    };
    Refusal {
        error: Code::InvalidInput
            .because(format!("{}: {place}{problem}", operation.name))
            .fix(suggestion.unwrap_or_else(|| usage(operation))),
        place: Some(cause.path().iter().map(step).collect()),
    }
}

fn usage(Declaration { name, example, .. }: &Declaration) -> String {
    format!(
        "for example {example}; `cleo call admin.help '{{\"operation\":\"{name}\"}}'` gives the schema"
    )
}

pub(super) fn to_json(result: &impl Serialize) -> Result<Value> {
    serde_json::to_value(result).map_err(unwritable)
}

fn unwritable(cause: serde_json::Error) -> Error {
    Code::GeneralError.because(cause.to_string())
}
