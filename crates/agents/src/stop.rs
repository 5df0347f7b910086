//! Looking at a turn's own changes as the agent stops, which catches those made through its shell.

use std::path::Path;

use cleo_check::Extent;
use cleo_core::calling::Cleo;
use cleo_core::prelude::*;
use cleo_core::system::contents::{Change, Content};
use cleo_core::system::{git, history};
use cleo_core::tasks::hand_in::live_try;
use cleo_model::paths::Governed;

use super::hook_session::{Baseline, Session};
use super::judge;
use super::work::{self, Activity};

/// A larger file that was not committed when the turn began is left to `cleo done` and `cleo check`.
const MOST_KEPT_BYTES: u64 = 4 << 20;

/// What the worktree holds now will not be held against the agent.
pub fn take_baseline(cleo: &Cleo, session: &Session) -> Result<()> {
    let (at, globs) = cleo.read(|cx| Ok((cx.now(), judge::globs(cx.db)?)))?;
    let (root, governed) = (cleo.start(), Governed::new(&globs));
    let mut baseline = Baseline {
        at,
        texts: Default::default(),
    };
    if git::is_repository(root) {
        let head = history::resolve(root, "HEAD");
        for path in work::differing(root, head.as_ref())? {
            let text = governed.covers(&path).then(|| text_to_keep(root, &path));
            baseline.texts.insert(path, text.flatten());
        }
    }
    session.keep_baseline(root, &baseline)
}

fn text_to_keep(root: &Path, path: &str) -> Option<String> {
    let file = root.join(path);
    let size = file.metadata().map_or(0, |found| found.len());
    (size <= MOST_KEPT_BYTES).then(|| work::text_of(&file))
}

/// Without what the file held before the turn. None if that is all of it, or is not known.
fn since(baseline: &Baseline, root: &Path, change: Change) -> Option<Change> {
    let Some(kept) = baseline.texts.get(&change.path) else {
        return Some(change);
    };
    let (before, after) = (kept.clone()?, text_to_keep(root, &change.path));
    let after = match after {
        Some(text) if text == before => return None,
        Some(text) if change.after != Content::Absent => Content::Text(text),
        _ => change.after,
    };
    Some(Change {
        path: change.path,
        before: Content::Text(before),
        after,
    })
}

/// Why the agent should go on. The baseline then moves, so that no change is brought up twice.
pub fn refusal(cleo: &Cleo, session: &Session) -> Result<Option<String>> {
    let (root, baseline) = (cleo.start(), session.baseline(cleo.start()));
    let Some(baseline) = baseline else {
        return take_baseline(cleo, session).map(|()| None);
    };
    let work = git::is_repository(root).then(|| Activity::in_worktree(root));
    let work = work.transpose()?.map(|all| all.since(baseline.at));
    let work = work.filter(|work| !work.is_empty());
    take_baseline(cleo, session)?;

    cleo.read(|cx| {
        let mut objections = Vec::new();
        if let Some(work) = &work
            && cx.db.has_decisions()?
        {
            let changes = work.changes(root)?.into_iter();
            let changes = Vec::from_iter(changes.filter_map(|it| since(&baseline, root, it)));
            objections = judge::objections_to_work(cx, work.start(), &changes, Extent::Turn)?;
        }
        let mut reasons = Vec::from_iter((!objections.is_empty()).then(|| {
            let objections = judge::listed(&objections);
            format!("cleo found that your changes go against the project's decisions.\n{objections}")
        }));
        let since = work.is_none().then_some(baseline.at);
        for task in claimed_without_a_note(cx, since)? {
            reasons.extend(session.is_news(&format!("note {task}")).then(|| {
                format!(
                    "{task} is claimed in your name, and has no note of yours. If it is this session's work, finish it with `cleo done {task}`, or say how far you came with `cleo note {task} TEXT`."
                )
            }));
        }
        Ok((!reasons.is_empty()).then(|| reasons.join("\n")))
    })
}

/// A run tells the next try what happened, so its tasks need no note.
fn claimed_without_a_note(cx: &Query, since: Option<Timestamp>) -> Result<Vec<TaskId>> {
    let (name, mut found) = (cx.caller_name(), Vec::new());
    for task in cx.db.leased_tasks()? {
        let is_own = cx.db.is_claimed_by(&task, &name) && Some(task.updated_at) >= since;
        if is_own
            && live_try(cx.db, task.id)?.is_none()
            && !cx.db.notes(task.id)?.iter().any(|note| note.author == name)
        {
            found.push(task.id);
        }
    }
    Ok(found)
}
