//! YAML in and out, within fixed limits.

use std::collections::BTreeMap;

use cleo_model::{Code, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_saphyr::{Budget, NonFiniteFloatPolicy, Options};

/// The error is one line, and names the place.
pub fn read<T: DeserializeOwned>(yaml: &str) -> Result<T, String> {
    serde_saphyr::from_str_with_options(yaml, options()).map_err(|error| {
        let message = error.to_string();
        let first_line = message.lines().next().unwrap_or_default();
        first_line.chars().take(300).collect()
    })
}

fn options() -> Options {
    let mut budget = Budget::default();
    budget.max_depth = 16;
    budget.max_nodes = 20_000;
    budget.max_aliases = 100;
    budget.max_anchors = 100;
    budget.max_recorded_anchor_bytes = 64 * 1024;

    let mut options = serde_saphyr::options! {
        budget: Some(budget),
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    options.alias_limits.max_total_replayed_events = 10_000;
    options
}

pub fn write(value: &impl Serialize) -> Result<String> {
    // Folding long lines would make a signed statement hard to compare by eye.
    let options = serde_saphyr::ser_options! {
        folded_wrap_chars: 1 << 30,
        compact_list_indent: false,
    };
    serde_saphyr::to_string_with_options(value, options)
        .map_err(|cause| Code::GeneralError.because(format!("cannot write YAML: {cause}")))
}

/// One top-level key with its value, ending in a line end.
pub fn entry(key: &str, value: impl Serialize) -> Result<String> {
    write(&BTreeMap::from([(key, value)]))
}
