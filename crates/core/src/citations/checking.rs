//! Whether cited code and decisions still stand, and where the code has gone.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use cleo_formats::text;
use cleo_model::citation::{Citation, Citations, CitedCode};
use cleo_model::decision::DecisionStatus;
use cleo_model::memory::Memory;

use super::making::of_decision;
use crate::prelude::*;
use crate::system::renames;

/// Where git says that missing files have gone, asked once in a transaction.
#[derive(Default)]
struct Renames(RefCell<HashMap<String, Option<String>>>);

/// Calls [`look_for`] with the cited files that are missing.
pub(crate) fn look_ahead<'a>(
    cx: &Mutation,
    memories: impl IntoIterator<Item = &'a Memory>,
) -> Result<()> {
    let code = memories
        .into_iter()
        .flat_map(|memory| memory.cites().code());
    let missing = code.filter(|code| is_missing(cx, code));
    look_for(cx, missing.map(|code| code.path.clone()).collect())
}

/// Asks git, with the store unlocked, where these files have gone.
/// A batch or a rehearsal cannot wait for that, and takes them for gone.
pub(crate) fn look_for(cx: &Mutation, missing: BTreeSet<String>) -> Result<()> {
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

/// The name in this checkout of a file that is no longer at `path`.
pub(crate) fn new_name(cx: &Query, path: &str) -> Option<String> {
    let known = cx.db.memo::<Renames>();
    let mut known = known.0.borrow_mut();
    let ask = || renames::new_name(&cx.project.root, path);
    known.entry(path.to_owned()).or_insert_with(ask).clone()
}

/// Whether this checkout has the file under none of its known names.
pub(crate) fn is_missing(cx: &Query, code: &CitedCode) -> bool {
    known_name(cx, code).is_none()
}

fn known_name<'a>(cx: &Query, code: &'a CitedCode) -> Option<&'a String> {
    let mut names = code.paths();
    names.find(|path| cx.project.root.join(path).is_file())
}

fn file_here(cx: &Query, code: &CitedCode) -> Option<(String, Result<String>)> {
    let path = (known_name(cx, code).cloned()).or_else(|| new_name(cx, &code.path))?;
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
    let old = moved(code, path, &text);
    if (old.lines.as_ref()).is_some_and(|lines| lines.found_in(&text).is_some()) {
        return Ok(Some(Citation::Code(CitedCode {
            lines: old.lines,
            earlier_states: old.earlier_states,
            earlier_paths: old.earlier_paths,
            ..CitedCode::of(old.path, &text)
        })));
    }
    if old.is_in(&text) {
        return Ok(Some(Citation::Code(old)));
    }
    let mut code = CitedCode {
        earlier_states: old.states().collect(),
        earlier_paths: old.earlier_paths,
        ..CitedCode::of(old.path, &text)
    };
    if let Some(lines) = old.lines {
        let Some(lines) = lines.replaced_in(&text) else {
            return Ok(None);
        };
        let opening = text.lines().nth(lines.first - 1).unwrap_or_default();
        code.lines = Some(lines);
        cx.warn(format!(
            "it now cites {code}, which begins `{}`; if it rests on other lines, name them with --cite",
            clipped(opening, 100)
        ));
    }
    Ok(Some(Citation::Code(code)))
}
