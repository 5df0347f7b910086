//! What the decisions hold against changed text. The hooks and `cleo done` ask here and nowhere else.

pub use cleo_check::FileChange;
use cleo_core::code::Records;
use cleo_core::decisions::cascade;
use cleo_core::prelude::*;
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

/// To an edit or a turn, after which more may come.
pub fn objections(cx: &Query, changes: &[FileChange]) -> Result<Vec<Error>> {
    judge(cx, changes, false)
}

/// To all of a task's change, in which files that belong together must have changed together.
pub fn objections_to_whole(cx: &Query, changes: &[FileChange]) -> Result<Vec<Error>> {
    judge(cx, changes, true)
}

fn judge(cx: &Query, changes: &[FileChange], is_whole: bool) -> Result<Vec<Error>> {
    let mut found = Vec::new();
    for decision in cx.db.pausing_decisions()? {
        let governed = Governed::new(&decision.governs);
        for change in changes.iter().filter(|it| governed.covers(&it.path)) {
            let files = cx.db.decision_files()?;
            let is_code = Records::new(files.iter().map(String::as_str)).is_code(&change.path);
            if is_code {
                found.push(paused(cx.db, &decision, &change.path)?);
            }
            if found.len() >= MOST_SHOWN {
                return Ok(found);
            }
        }
    }
    for finding in cleo_check::added_by(cx, changes, is_whole)? {
        found.push(
            Code::ValidationError
                .because(finding.located())
                .fix(finding.fix),
        );
    }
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
        Some(fix) => format!("- {}. Instead, {fix}.", error.message.trim_end_matches('.')),
        None => format!("- {}", error.message),
    };
    Vec::from_iter(objections.iter().map(line)).join("\n")
}
