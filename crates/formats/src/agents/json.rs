//! A settings file in JSON, perhaps with comments, edited in place.

use cleo_model::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::malformed;

/// Comments and trailing commas, which some agents allow, and nothing else beyond JSON.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The text after an edit of its top object; empty if the edit took out all there was.
pub fn edit(text: &str, edit: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let source = if text.trim().is_empty() { "{}\n" } else { text };
    let root = CstRootNode::parse(source, &DIALECT)
        .map_err(|cause| malformed(format!("it is not valid JSON: {cause}")))?;
    let top = root.object_value_or_create();
    edit(&top.ok_or_else(|| malformed("it is not a JSON object"))?)?;

    Ok(match root.to_string() {
        edited if edited == source => text.to_owned(),
        edited if is_hollow(&edited) => String::new(),
        edited => edited,
    })
}

/// Null for text that is not JSON.
pub fn value(text: &str) -> Value {
    let root = CstRootNode::parse(text, &DIALECT).ok();
    let value = root.and_then(|root| root.value()?.to_serde_value());
    value.unwrap_or_default()
}

/// Brackets with nothing in them, not even a comment.
pub fn is_hollow(node: &impl ToString) -> bool {
    let signs: String = node.to_string().split_whitespace().collect();
    signs == "{}" || signs == "[]"
}

pub fn object_in(parent: &CstObject, name: &str) -> Result<CstObject> {
    let object = parent.object_value_or_create(name);
    object.ok_or_else(|| malformed(format!("\"{name}\" is not an object")))
}

pub fn array_in(parent: &CstObject, name: &str) -> Result<CstArray> {
    let array = parent.array_value_or_create(name);
    array.ok_or_else(|| malformed(format!("\"{name}\" is not a list")))
}

/// Null when it is absent.
pub fn field(object: &CstObject, name: &str) -> Value {
    let value = object
        .get(name)
        .and_then(|property| property.value()?.to_serde_value());
    value.unwrap_or_default()
}

pub fn remove_if_hollow(parent: &CstObject, name: &str) {
    if let Some(property) = parent.get(name)
        && property.value().is_some_and(|value| is_hollow(&value))
    {
        property.remove();
    }
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, value)| (name.clone(), input(value)));
            CstInputValue::Object(fields.collect())
        }
    }
}
