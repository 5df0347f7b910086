//! A draft for a person to fill in.

use cleo_model::{DecisionId, Result};

use super::own::{check_title, globs_entry};
use super::sections::Sections;
use crate::text::with_lf;

const OPTIONAL_HEADING: &str = "Downstream Impact";

/// A draft with a hint in each section that `filled` leaves open.
pub fn draft(
    title: &str,
    governs: &[String],
    supersedes: &[DecisionId],
    filled: &Sections,
) -> Result<String> {
    check_title(title)?;
    let mut text = format!(
        "---\n\
         # cleo passes over this file until it is proposed.\n\
         draft: true\n\
         # The paths that this decision rules, as globs: [\"src/store/**\"]\n\
         {}\
         # Patterns that no line added under those paths may match.\n\
         forbid: []\n\
         # The decisions that it replaces once it is accepted: [ADR-002]\n\
         supersedes: [{}]\n\
         ---\n\n# {}\n",
        globs_entry("governs", governs)?,
        Vec::from_iter(supersedes.iter().map(DecisionId::to_string)).join(", "),
        title.trim()
    );

    for (heading, given, hint) in sections_of(filled) {
        let given = given.as_deref().map(str::trim).filter(|t| !t.is_empty());
        let content = given.map_or_else(|| format!("<!-- {hint} -->"), str::to_owned);
        text.push_str(&format!("\n## {heading}\n\n{content}\n"));
    }
    Ok(text)
}

/// Each heading with its text and its hint.
fn sections_of(filled: &Sections) -> [(&'static str, &Option<String>, &'static str); 6] {
    [
        (
            "Context and Problem Statement",
            &filled.context,
            "What forces a choice now? Name the limits that any answer must respect.",
        ),
        (
            "Options Evaluated",
            &filled.options,
            "One list item for each option, the ones you turned down too.",
        ),
        (
            "Decision",
            &filled.decision,
            "Say what will be done, so plainly that a reviewer can tell when code breaks it.",
        ),
        (
            "Rationale",
            &filled.rationale,
            "What made this option beat the others?",
        ),
        (
            "Consequences",
            &filled.consequences,
            "What gets easier, and what gets harder? Start items with \"Good, because\" or \"Bad, because\".",
        ),
        (
            OPTIONAL_HEADING,
            &filled.impact,
            "Optional: the code, specifications and tasks that have to follow.",
        ),
    ]
}

/// Without the hints that were left in it, nor the optional heading if nothing follows that.
pub fn without_hints(draft: &str) -> String {
    let mut text = with_lf(draft).into_owned();
    for (.., hint) in sections_of(&Sections::default()) {
        let comment = format!("<!-- {hint} -->");
        text = text
            .replace(&format!("{comment}\n\n"), "")
            .replace(&comment, "");
    }
    let empty_end = format!("\n## {OPTIONAL_HEADING}");
    text.trim_end()
        .strip_suffix(&empty_end)
        .unwrap_or(&text)
        .to_owned()
}
