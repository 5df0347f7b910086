//! An operation's parameters as a typed list, for front ends that spell them out.

use schemars::Schema;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub help: String,
    pub is_required: bool,
    pub shape: Shape,
    /// Whether its value, or each item of its list, may be a string.
    pub takes_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Switch,
    List,
    Single,
}

impl Parameter {
    /// In the schema's order.
    pub fn all_in(schema: &Schema) -> Vec<Self> {
        let schema = schema.as_value();
        let properties = schema["properties"].as_object().into_iter().flatten();
        properties
            .map(|(name, property)| Self::new(name, property, names(&schema["required"], name)))
            .collect()
    }

    fn new(name: &str, schema: &Value, is_required: bool) -> Self {
        let (shape, one_value) = match &schema["type"] {
            kind if names(kind, "boolean") => (Shape::Switch, schema),
            kind if names(kind, "array") => (Shape::List, &schema["items"]),
            _ => (Shape::Single, schema),
        };
        Self {
            name: name.to_owned(),
            help: schema["description"].as_str().unwrap_or_default().into(),
            is_required,
            shape,
            takes_text: names(&one_value["type"], "string"),
        }
    }
}

/// A schema keyword holds one name or a list of them.
fn names(keyword: &Value, name: &str) -> bool {
    keyword == name
        || keyword
            .as_array()
            .is_some_and(|all| all.iter().any(|one| one == name))
}
