//! Making a memory's citations, and checking them against this checkout and the decisions.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use cleo_formats::text;
use cleo_model::citation::{self, Citation, Citations, CitedCode, CitedDecision, CitedLines};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::memory::Memory;
use cleo_model::paths;

use crate::prelude::*;
use crate::project::locate;
use crate::system::renames;

const MOST_CITATIONS: usize = 20;
const MOST_LINES: usize = 500;

/// Where git says that missing files have gone, asked once in a transaction.
#[derive(Default)]
struct Renames(RefCell<HashMap<String, Option<String>>>);

/// Each target is a decision's id, `path`, `path:line` or `path:first-last`.
pub fn make(cx: &Query, targets: &[String]) -> Result<Citations> {
    let targets = limits::lines("cites", targets)?;
    let made = targets.iter().map(|target| cite(cx, target));
    Ok(Citations(made.collect::<Result<_>>()?))
}

fn cite(cx: &Query, target: &str) -> Result<Citation> {
    let is_file = |path: &str| cx.project.root.join(path).is_file();
    if let Some(id) = target.parse().ok().filter(|_| !is_file(target)) {
        return Ok(of_decision(cx.db.decision(id)?));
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
        digest: citation::digest_of(text.lines()),
        earlier_paths: Vec::new(),
        path,
    }))
}

fn of_decision(decision: Decision) -> Citation {
    Citation::Decision(CitedDecision {
        uid: decision.uid,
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
        (code.lines.iter()).any(|lines| lines.last.saturating_sub(lines.first) >= MOST_LINES)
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

/// Asks git, with the store unlocked, where the cited files that are missing have gone.
/// A batch or a rehearsal cannot wait for that, and takes them for gone.
pub(crate) fn look_ahead<'a>(
    cx: &Mutation,
    memories: impl IntoIterator<Item = &'a Memory>,
) -> Result<()> {
    let code = memories
        .into_iter()
        .flat_map(|memory| memory.cites().code());
    let missing = code.filter(|code| present_name(cx, code).is_none());
    let missing: BTreeSet<_> = missing.map(|code| code.path.clone()).collect();

    let found: Vec<_> = if missing.is_empty() || !cx.can_wait() {
        missing.into_iter().map(|path| (path, None)).collect()
    } else {
        let root = cx.project.root.clone();
        cx.unlocked(format!("renames of {missing:?}"), move || {
            let followed = |path: String| (path.clone(), renames::new_name(&root, &path));
            Ok(missing.into_iter().map(followed).collect())
        })?
    };
    cx.db.memo::<Renames>().0.borrow_mut().extend(found);
    Ok(())
}

/// The one of its known names that a file has in this checkout.
pub(crate) fn present_name(cx: &Query, code: &CitedCode) -> Option<String> {
    let mut names = code.paths();
    names
        .find(|path| cx.project.root.join(path).is_file())
        .cloned()
}

/// The file's name in this checkout.
fn name_here(cx: &Query, code: &CitedCode) -> Option<String> {
    present_name(cx, code).or_else(|| {
        let known = cx.db.memo::<Renames>();
        let mut known = known.0.borrow_mut();
        let ask = || renames::new_name(&cx.project.root, &code.path);
        known.entry(code.path.clone()).or_insert_with(ask).clone()
    })
}

fn file_here(cx: &Query, code: &CitedCode) -> Option<(String, Result<String>)> {
    let path = name_here(cx, code)?;
    let text = text::read(&cx.project.root.join(&path)).map(|read| read.text);
    Some((path, text))
}

/// Why the memory may no longer hold. Empty if all that it cites stands.
pub fn doubts(cx: &Query, memory: &Memory) -> Result<Vec<String>> {
    let mut doubts = Vec::new();
    for citation in &memory.cites().0 {
        doubts.extend(match citation {
            Citation::Code(code) => match file_here(cx, code) {
                None => Some(format!("{} is gone", code.path)),
                Some((path, Err(_))) => Some(format!("{path} cannot be read")),
                Some((_, Ok(text))) if code.is_in(&text) => None,
                Some((path, _)) => Some(format!(
                    "{} has changed",
                    CitedCode {
                        path,
                        ..code.clone()
                    }
                )),
            },
            Citation::Decision(cited) => match cx.db.decision_by_uid(cited.uid)? {
                None => Some(format!("{citation} is not on record")),
                Some(now) if now.status == cited.status => None,
                Some(now) if now.status == DecisionStatus::Accepted => None,
                Some(now) => Some(format!("{} is {}", now.id, now.status)),
            },
        });
    }
    Ok(doubts)
}

/// The same citations, with the names and line numbers that they have here. No doubt is lifted.
pub(crate) fn followed(cx: &Query, cites: &Citations) -> Citations {
    let follow = |citation: &Citation| match citation {
        Citation::Code(code) => Citation::Code(match file_here(cx, code) {
            Some((path, Ok(text))) => moved(code, path, &text),
            _ => code.clone(),
        }),
        Citation::Decision(_) => citation.clone(),
    };
    Citations(cites.0.iter().map(follow).collect())
}

fn moved(code: &CitedCode, path: String, text: &str) -> CitedCode {
    let mut code = code.clone();
    // A branch that still has an earlier name does not undo the rename.
    if !code.paths().any(|known| *known == path) {
        let earlier = std::mem::replace(&mut code.path, path);
        code.earlier_paths.insert(0, earlier);
    }
    let found = code.lines.as_ref().and_then(|lines| lines.found_in(text));
    code.lines = found.or(code.lines);
    code
}

/// The citation as its target now stands. None if that is gone.
pub(crate) fn renewed(cx: &Query, citation: &Citation) -> Result<Option<Citation>> {
    let code = match citation {
        Citation::Code(code) => code,
        Citation::Decision(cited) => return Ok(cx.db.decision_by_uid(cited.uid)?.map(of_decision)),
    };
    let Some((path, text)) = file_here(cx, code) else {
        return Ok(None);
    };
    let text = text?;
    let mut code = moved(code, path, &text);
    code.digest = citation::digest_of(text.lines());
    if let Some(old) = code.lines.take() {
        code.lines = CitedLines::of(&text, old.first, old.last);
        if code.lines.is_none() {
            return Ok(None);
        }
    }
    Ok(Some(Citation::Code(code)))
}
