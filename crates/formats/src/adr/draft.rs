//! A draft for a person to fill in.

use cleo_model::Result;

use super::own::{check_title, globs_entry};
use super::sections::Sections;

/// A draft with a hint in each section that `filled` leaves open.
pub fn draft(title: &str, governs: &[String], filled: &Sections) -> Result<String> {
    check_title(title)?;
    let mut text = format!(
        "---\n\
         # cleo passes over this file until it is proposed.\n\
         draft: true\n\
         # The paths that this decision rules, as globs: [\"src/store/**\"]\n\
         {}\
         # Patterns that no line added under those paths may match.\n\
         forbid: []\n\
         ---\n\n# {}\n",
        globs_entry("governs", governs)?,
        title.trim()
    );

    let sections = [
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
            "Downstream Impact",
            &filled.impact,
            "Optional: the code, specifications and tasks that have to follow.",
        ),
    ];
    for (heading, given, hint) in sections {
        let given = given.as_deref().map(str::trim).filter(|t| !t.is_empty());
        let content = given.map_or_else(|| format!("<!-- {hint} -->"), str::to_owned);
        text.push_str(&format!("\n## {heading}\n\n{content}\n"));
    }
    Ok(text)
}
