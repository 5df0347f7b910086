//! Columns as the fields of a JSON object, and back.

use cleo_model::origin::Fields;
use cleo_model::{Code, Result};
use serde_json::Value as Json;

use crate::column::{Column, Shape};
use crate::engine::Value;

/// `key_findings_json` is `keyFindings`.
pub(crate) fn name_of(column: &str) -> String {
    let mut words = column.trim_end_matches("_json").split('_');
    let mut name = words.next().unwrap_or_default().to_owned();
    for (first, rest) in words.filter_map(|word| word.split_at_checked(1)) {
        name += &first.to_ascii_uppercase();
        name += rest;
    }
    name
}

pub fn put<T: Column>(fields: &mut Fields, column: &str, value: &T) {
    if let Some(json) = to_json(value.to_value(), T::SHAPE) {
        fields.insert(name_of(column), json);
    }
}

fn to_json(value: Value, shape: Shape) -> Option<Json> {
    match (value, shape) {
        (Value::Null, _) => None,
        (Value::Integer(flag), Shape::Flag) => Some((flag != 0).into()),
        (Value::Integer(integer), _) => Some(integer.into()),
        (Value::Real(real), _) => Some(real.into()),
        (Value::Text(json), Shape::Json) if json == "[]" => None,
        (Value::Text(json), Shape::Json) => serde_json::from_str(&json).ok(),
        (Value::Text(text), _) => Some(text.into_owned().into()),
    }
}

pub fn take<T: Column>(fields: &Fields, column: &str) -> Result<T> {
    let name = name_of(column);
    let Some(json) = fields.get(&name).filter(|json| !json.is_null()) else {
        let nothing = match T::SHAPE {
            Shape::Json => Value::Text("[]".into()),
            Shape::Flag => Value::Integer(0),
            Shape::Plain | Shape::Real => Value::Null,
        };
        return T::from_value(Value::Null)
            .or_else(|_| T::from_value(nothing))
            .map_err(|_| Code::InvalidInput.because(format!("\"{name}\" is missing")));
    };
    from_json(json, T::SHAPE)
        .and_then(|value| T::from_value(value).ok())
        .ok_or_else(|| {
            let json = json.to_string();
            Code::InvalidInput.because(format!("\"{name}\" cannot be {json:.80}"))
        })
}

fn from_json(json: &Json, shape: Shape) -> Option<Value<'_>> {
    match (json, shape) {
        (_, Shape::Json) => Some(Value::Text(json.to_string().into())),
        (Json::Bool(flag), Shape::Flag) => Some(Value::Integer((*flag).into())),
        (Json::Number(number), Shape::Real) => number.as_f64().map(Value::Real),
        (Json::Number(number), _) => number.as_i64().map(Value::Integer),
        (Json::String(text), _) => Some(Value::Text(text.into())),
        _ => None,
    }
}
