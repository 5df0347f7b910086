//! Results laid out for reading. Each ends with the next step where there is one.

pub mod agents;
pub mod check;
pub mod decision;
pub mod exchange;
pub mod learning;
pub mod lint;
pub mod manifest;
pub mod memory;
pub mod nexus;
pub mod orchestrate;
pub mod pipeline;
pub mod project;
pub mod reason;
pub mod run;
pub mod search;
pub mod session;
pub mod spec;
pub mod task;
pub mod tasks;

use cleo_core::calling::Page;
use cleo_model::Timestamp;
use serde_json::Value;

use super::lines::Lines;

/// A page as a table, with a line for when it is empty and one for when it goes on.
fn page<T, const N: usize>(
    page: &Page<T>,
    when_empty: &str,
    row: impl Fn(&T) -> [String; N],
) -> Lines {
    let mut lines = Lines::new();
    lines.table("", page.items.iter().map(row));
    lines.add_if((page.total == 0).then_some(when_empty));
    lines.add_if(more(page));
    lines
}

fn more<T>(page: &Page<T>) -> Option<String> {
    page.next_offset.map(|offset| {
        format!(
            "… {} more, of {}: add --offset {offset}",
            page.total - offset,
            page.total
        )
    })
}

fn ago(then: Timestamp) -> String {
    format!("{} ago", Timestamp::now().since(then).roughly())
}

/// Any result as an outline, for the operations that have no layout of their own.
pub fn outline(result: &Value) -> Lines {
    let mut lines = Lines::new();
    branch(&mut lines, "", result);
    if lines.text().is_empty() {
        Lines::one("Nothing.")
    } else {
        lines
    }
}

fn branch(lines: &mut Lines, margin: &str, value: &Value) {
    let is_blank = |value: &Value| {
        value.is_null()
            || value == ""
            || value == false
            || value.as_array().is_some_and(Vec::is_empty)
    };
    let leaf = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let deeper = format!("{margin}  ");

    match value {
        Value::Object(fields) => {
            for (name, value) in fields
                .iter()
                .filter(|(name, value)| *name != "uid" && !is_blank(value))
            {
                if value.is_object() || value.is_array() {
                    lines.add(format!("{margin}{name}:"));
                    branch(lines, &deeper, value);
                } else {
                    lines.hanging(&format!("{margin}{name}: "), &leaf(value));
                }
            }
        }
        Value::Array(items) => {
            for (item, place) in items.iter().zip(0..) {
                if item.is_object() && place > 0 {
                    lines.blank();
                }
                branch(lines, margin, item);
            }
        }
        Value::Null => {}
        other => lines.indented(margin, &leaf(other)),
    }
}
