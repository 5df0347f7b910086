//! Looking at a turn's own changes as the agent stops, which catches those made through its shell.

use cleo_core::calling::Cleo;
use cleo_core::prelude::*;
use cleo_core::system::{git, history};
use cleo_core::tasks::hand_in::live_try;
use cleo_model::paths::Governed;

use super::hook_session::{Baseline, Session};
use super::judge;
use super::work::{self, Activity};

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
            if governed.covers(&path) {
                let text = work::text_of(&root.join(&path));
                baseline.texts.insert(path, text);
            }
        }
    }
    session.keep_baseline(root, &baseline)
}

/// Why the agent should go on. The baseline then moves, so that no change is brought up twice.
pub fn refusal(cleo: &Cleo, session: &Session) -> Result<Option<String>> {
    let (root, baseline) = (cleo.start(), session.baseline(cleo.start()));
    let Some(baseline) = baseline else {
        return take_baseline(cleo, session).map(|()| None);
    };
    let (mut changes, mut has_worked) = (Vec::new(), false);
    if git::is_repository(root) {
        let work = Activity::in_worktree(root)?.since(baseline.at);
        let kept = |path: &str| baseline.texts.get(path).cloned();
        changes = work.changes(root, &cleo.read(|cx| judge::globs(cx.db))?, &kept)?;
        has_worked = !work.is_empty();
    }
    take_baseline(cleo, session)?;

    cleo.read(|cx| {
        let objections = judge::objections(cx, &changes)?;
        let mut reasons = Vec::from_iter((!objections.is_empty()).then(|| {
            let objections = judge::listed(&objections);
            format!("cleo found that your changes go against the project's decisions.\n{objections}")
        }));
        let since = (!has_worked).then_some(baseline.at);
        for task in claimed_without_a_note(cx, since)? {
            reasons.extend(session.is_news(&format!("note {task}")).then(|| {
                format!(
                    "You hold {task}, and have left no note on it. Finish it with `cleo done {task}`, or say how far you came with `cleo note {task} TEXT`."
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
        let is_own = task.claimed_by.as_ref() == Some(&name) && Some(task.updated_at) >= since;
        if is_own
            && live_try(cx.db, task.id)?.is_none()
            && !cx.db.notes(task.id)?.iter().any(|note| note.author == name)
        {
            found.push(task.id);
        }
    }
    Ok(found)
}
