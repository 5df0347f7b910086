//! What differs between two texts.

use std::time::Duration;

/// After this long, a coarser diff will do.
const PATIENCE: Duration = Duration::from_millis(500);

/// The hunks of a unified diff, without the names of files.
pub fn unified(before: &str, after: &str) -> String {
    let diff = similar::TextDiff::configure()
        .algorithm(similar::Algorithm::Patience)
        .timeout(PATIENCE)
        .diff_lines(before, after);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

/// The share of their words that two texts have in common and in order, from 0 to 1.
pub fn likeness(one: &str, other: &str) -> f32 {
    let [one, other] = [one, other].map(|text| Vec::from_iter(text.split_whitespace()));
    let diff = similar::TextDiff::configure()
        .timeout(PATIENCE)
        .diff_slices(&one, &other);
    diff.ratio()
}
