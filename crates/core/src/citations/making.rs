//! From what a user names to a citation, and the limits of a memory's citations.

use std::path::Path;

use cleo_formats::text;
use cleo_model::citation::{Citation, Citations, CitedCode, CitedDecision, CitedLines};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::paths;

use crate::prelude::*;
use crate::project::locate;

const MOST_CITATIONS: usize = 20;
const MOST_LINES: usize = 500;

/// Each target is a decision's id, `path`, `path:line` or `path:first-last`.
pub(crate) fn make(cx: &Query, targets: &[String]) -> Result<Citations> {
    let targets = limits::lines("cites", targets)?;
    let made = targets.iter().map(|target| cite(cx, target));
    Ok(Citations(made.collect::<Result<_>>()?))
}

fn cite(cx: &Query, target: &str) -> Result<Citation> {
    let is_file = |path: &str| cx.project.root.join(path).is_file();
    if let Some(id) = target.parse().ok().filter(|_| !is_file(target)) {
        let decision = cx.db.decision(id)?;
        if !matches!(
            decision.status,
            DecisionStatus::Accepted | DecisionStatus::Proposed
        ) {
            let by = decision.superseded_by_id.map(|new| format!(" by {new}"));
            cx.warn(format!(
                "{id} is {}{} already, so the memory is not checked against a decision in force",
                decision.status,
                by.unwrap_or_default()
            ));
        }
        return Ok(of_decision(decision));
    }
    let with_lines = target.rsplit_once(':').filter(|_| !is_file(target));
    let with_lines = with_lines.and_then(|(path, lines)| {
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some((path, Some((first.parse().ok()?, last.parse().ok()?))))
    });
    let (path, range) = with_lines.unwrap_or((target, None));

    let path = locate::in_project(cx.project, path).filter(|path| is_file(path));
    let path = path.ok_or_else(|| {
        Code::NotFound
            .because(format!("\"{target:.200}\" is no file of the project, and no decision's id"))
            .fix("cite like src/pool.rs, src/pool.rs:10-14 or ADR-003; a folder or glob goes in --path")
    })?;
    let text = text::read(&cx.project.root.join(&path))?.text;
    let lines = range.map(|(first, last)| {
        CitedLines::of(&text, first, last).ok_or_else(|| {
            let count = counted(text.lines().count(), "line");
            Code::InvalidInput
                .because(format!(
                    "{target:.200} names no lines of {path}, which has {count}"
                ))
                .fix("give the first and the last line, counted from 1")
        })
    });
    Ok(Citation::Code(CitedCode {
        lines: lines.transpose()?,
        ..CitedCode::of(path, &text)
    }))
}

pub(super) fn of_decision(decision: Decision) -> Citation {
    Citation::Decision(CitedDecision {
        uid: decision.uid,
        id: Some(decision.id),
        title: decision.title,
        status: decision.status,
    })
}

/// Citations also arrive in files, and must not lead a check out of the project.
pub(crate) fn validate(cites: &Citations) -> Result<()> {
    let is_outside = |path: &&String| {
        **path != paths::normalised(path)
            || Path::new(path).has_root()
            || paths::is_under(path, "..")
    };
    let is_too_long = |code: &&CitedCode| {
        let mut cited = code.states().filter_map(|state| state.lines);
        cited.any(|lines| lines.last.saturating_sub(lines.first) >= MOST_LINES)
    };
    let (cause, fix) = if let Some(path) = cites.paths().find(is_outside) {
        let cause = format!("the cited \"{path:.200}\" is no path within the project");
        (cause, "write it from the project root")
    } else if let Some(code) = cites.code().find(is_too_long) {
        let cause = format!("{code} is more than {MOST_LINES} lines");
        (cause, "cite fewer, or the whole file")
    } else if cites.0.len() > MOST_CITATIONS {
        let cause = format!("the memory has more than {MOST_CITATIONS} citations");
        (cause, "cite only what it rests on")
    } else {
        return Ok(());
    };
    Err(Code::ValidationError.because(cause).fix(fix))
}
