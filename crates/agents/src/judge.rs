//! What the decisions hold against a change. The hooks and `cleo done` ask here and nowhere else.

use cleo_check::{Extent, Finding};
use cleo_core::code::Records;
use cleo_core::decisions::cascade;
use cleo_core::prelude::*;
use cleo_core::system::contents::Change;
use cleo_core::system::history::Revision;
use cleo_model::decision::Decision;
use cleo_model::paths::Governed;

const MOST_SHOWN: usize = 10;

/// The globs of all decisions that could object to a change.
pub fn globs(db: &Reader) -> Result<Vec<String>> {
    let mut globs = Vec::new();
    for (_, governed) in db.governed_paths()? {
        globs.extend(governed);
    }
    for (_, rules) in db.rules_in_force()? {
        globs.extend(rules.0.into_iter().flat_map(|rule| rule.files));
    }
    for decision in db.pausing_decisions()? {
        globs.extend(decision.governs);
    }
    Ok(globs)
}

pub fn objections_to_edit(cx: &Query, changes: &[Change]) -> Result<Vec<Error>> {
    with_pauses(cx.db, changes, cleo_check::in_edit(cx, changes)?)
}

pub fn objections_to_work(
    cx: &Query,
    start: Revision,
    changes: &[Change],
    extent: Extent,
) -> Result<Vec<Error>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let findings = cleo_check::in_work(cx, start, changes, extent)?;
    with_pauses(cx.db, changes, findings)
}

fn with_pauses(db: &Reader, changes: &[Change], findings: Vec<Finding>) -> Result<Vec<Error>> {
    let mut found = Vec::new();
    for decision in db.pausing_decisions()? {
        let governed = Governed::new(&decision.governs);
        let paths = changes.iter().map(|change| change.path.as_str());
        let paths = Vec::from_iter(paths.filter(|path| governed.covers(path)));
        if paths.is_empty() {
            continue;
        }
        let stubs = db.decision_stubs()?;
        let records = Records::new(stubs.iter().map(|stub| stub.file.as_str()));
        let code = paths.into_iter().filter(|path| records.is_code(path));
        for path in code.take(MOST_SHOWN) {
            found.push(paused(db, &decision, path)?);
        }
    }
    found.extend(findings.into_iter().map(Error::from));
    found.truncate(MOST_SHOWN);
    Ok(found)
}

fn paused(db: &Reader, decision: &Decision, path: &str) -> Result<Error> {
    let successors = cascade::successors(db, decision.id)?;
    let by = match &successors[..] {
        [] => String::new(),
        successors => format!(" by {}", joined(successors.iter().map(Decision::name))),
    };
    Ok(Code::CascadeFailed
        .because(format!(
            "{path} is paused: {}, which governs it, is superseded{by}",
            decision.name()
        ))
        .fix(format!(
            "leave the file as it was, and ask a person to run `cleo reconcile {}`",
            decision.id
        )))
}

/// For an agent to read.
pub fn listed(objections: &[Error]) -> String {
    let line = |error: &Error| match &error.fix {
        Some(fix) => format!(
            "- {}. To go on, {fix}.",
            error.message.trim_end_matches('.')
        ),
        None => format!("- {}", error.message),
    };
    Vec::from_iter(objections.iter().map(line)).join("\n")
}
