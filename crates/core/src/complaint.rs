//! Saying why a file or a call could not be deserialised.

use cleo_model::nearest;

/// Serde's complaint in our words, and for an unknown name the known ones.
pub fn explain(complaint: &str, noun: &str) -> (String, Option<String>) {
    let mut names = complaint.split('`').skip(1).step_by(2);
    match (complaint.split(" `").next(), names.next()) {
        (Some("unknown field"), Some(unknown)) => {
            let known: Vec<_> = names.collect();
            let all = if known.is_empty() {
                "none".into()
            } else {
                known.join(", ")
            };
            match nearest(unknown, known) {
                Some(meant) => (
                    format!("unknown {noun} \"{unknown}\" (did you mean \"{meant}\"?)"),
                    Some(format!("use {meant}; known: {all}")),
                ),
                None => (
                    format!("unknown {noun} \"{unknown}\""),
                    Some(format!("known: {all}")),
                ),
            }
        }
        (Some("missing field"), Some(missing)) => {
            (format!("the {noun} \"{missing}\" is missing"), None)
        }
        _ => (cleo_model::prose::clipped(complaint, 400), None),
    }
}
